package lifecycle

import (
	"github.com/zclconf/go-cty/cty"

	"loam/internal/provider/schema"
)

// normalize makes null collections of blocks empty, as a configuration's are: the legacy SDK
// does not tell the two apart. It rebuilds only what it changes, and reports whether it did.
func normalize(b *schema.Block, v cty.Value) (cty.Value, bool) {
	if len(b.Blocks) == 0 || v.IsNull() || !v.IsKnown() {
		return v, false
	}
	var attributes map[string]cty.Value
	for name, nested := range b.Blocks {
		if blocks, changed := normalizeBlocks(nested, v.GetAttr(name)); changed {
			if attributes == nil {
				attributes = v.AsValueMap()
			}
			attributes[name] = blocks
		}
	}
	if attributes == nil {
		return v, false
	}
	return cty.ObjectVal(attributes), true
}

func normalizeBlocks(n *schema.Nested, v cty.Value) (cty.Value, bool) {
	if v.IsNull() {
		return n.Empty(), n.Nesting != schema.NestingSingle
	}
	if len(n.Block.Blocks) == 0 {
		return v, false
	}
	for _, object := range n.Objects(nil, v) {
		if _, changed := normalize(n.Block, object); changed {
			return n.Map(v, func(_, object cty.Value) cty.Value {
				object, _ = normalize(n.Block, object)
				return object
			}), true
		}
	}
	return v, false
}
