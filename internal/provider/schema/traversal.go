package schema

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
)

// CheckTraversal reports the steps that no value of the block could follow, and warns of deprecated attributes.
func (b *Block) CheckTraversal(rest hcl.Traversal) diag.List {
	if len(rest) == 0 {
		return nil
	}
	place := rest[0].SourceRange()
	step, ok := rest[0].(hcl.TraverseAttr)
	if !ok {
		return diag.ErrorAt(place, "Invalid index operation", "Only attribute access is allowed here, using the dot operator.")
	}
	if attribute := b.Attributes[step.Name]; attribute != nil {
		diags := checkSteps(attribute.ValueType(), rest[1:])
		if attribute.Deprecated {
			diags = append(diags, diag.WarnAt(place, "Deprecated attribute", "The attribute %q is deprecated. %s", step.Name,
				cmp.Or(attribute.DeprecationMessage, "Refer to the provider documentation for details."))...)
		}
		return diags
	}
	if nested := b.Blocks[step.Name]; nested != nil {
		return nested.checkTraversal(step.Name, rest[1:])
	}
	return diag.ErrorAt(place, "Unsupported attribute", "This object has no argument, nested block, or exported attribute named %q.%s",
		step.Name, diag.Suggest(step.Name, slices.Collect(maps.Keys(b.facts().absent))))
}

func (n *Nested) checkTraversal(name string, rest hcl.Traversal) diag.List {
	if n.IsSingle() || len(rest) == 0 {
		return n.Block.CheckTraversal(rest)
	}
	if n.Nesting == NestingSet {
		return diag.ErrorAt(rest[0].SourceRange(), "Cannot index a set value",
			"Block type %q is represented by a set of objects, and set elements do not have addressable keys. "+
				"To find elements matching specific criteria, use a \"for\" expression with an \"if\" clause.", name)
	}
	if _, isIndex := rest[0].(hcl.TraverseIndex); !isIndex && n.Nesting == NestingList {
		return diag.ErrorAt(rest[0].SourceRange(), "Invalid operation",
			"Block type %q is represented by a list of objects, so it must be indexed using a numeric key, like .%s[0].", name, name)
	}
	return n.Block.CheckTraversal(rest[1:])
}

func checkSteps(ty cty.Type, rest hcl.Traversal) diag.List {
	if len(rest) == 0 {
		return nil
	}
	_, diags := rest.TraverseRel(cty.UnknownVal(ty))
	return diags
}
