package encryption

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/gocty"

	"loam/internal/diag"
	"loam/internal/lang/expr"
	"loam/internal/value"
)

func (l *loader) content(block *hcl.Block, arguments []string, blocks ...string) *hcl.BodyContent {
	schema := &hcl.BodySchema{}
	for _, name := range arguments {
		schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: name})
	}
	for _, name := range blocks {
		schema.Blocks = append(schema.Blocks, hcl.BlockHeaderSchema{Type: name})
	}
	content, diags := block.Body.Content(schema)
	l.ok(diags)
	content.MissingItemRange = block.DefRange
	return content
}

func (l *loader) require(content *hcl.BodyContent, name string) bool {
	return content.Attributes[name] != nil ||
		l.ok(diag.ErrorAt(content.MissingItemRange, "Missing required argument", "Set %q in this block.", name))
}

// insist reports an argument that is missing, or that does not meet a rule. It adds nothing to an earlier error.
func (l *loader) insist(content *hcl.BodyContent, name string, isMet bool, rule string) {
	if !isMet && !l.diags.HasErrors() && l.require(content, name) {
		l.ok(diag.ErrorAt(content.Attributes[name].NameRange, "Invalid encryption setting", "The value of %s must be %s.", name, rule))
	}
}

// keyLength is the length of a key that Loam draws, and a service wraps.
func (l *loader) keyLength(content *hcl.BodyContent) int {
	length := argument(l, content, "key_length", 0)
	l.insist(content, "key_length", length >= 1 && length <= maxLength, "from 1 to 1024")
	return length
}

func (l *loader) base64(content *hcl.BodyContent, name string) []byte {
	decoded, err := base64.StdEncoding.DecodeString(argument(l, content, name, ""))
	l.insist(content, name, err == nil, "in base64, as base64encode gives it")
	return decoded
}

// value evaluates an expression in which each key provider and method stands for its own address.
// It is null after an error.
func (l *loader) value(e hcl.Expression) cty.Value {
	outer, diags := l.scope([]hcl.Expression{e}, "key_provider", "method")
	if !l.ok(diags) {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	ctx := outer.NewChild()
	ctx.Variables = map[string]cty.Value{"key_provider": l.addresses("key_provider"), "method": l.addresses("method")}
	v, diags := expr.Guard(e).Value(ctx)
	if !l.ok(diags) {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	l.secrets = append(l.secrets, value.Strings(value.Marked(v))...)
	v, _ = v.UnmarkDeep()
	return v
}

// values evaluates those of the named arguments that are set.
func (l *loader) values(content *hcl.BodyContent, names []string) map[string]cty.Value {
	values := map[string]cty.Value{}
	for name, attribute := range content.Attributes {
		if !slices.Contains(names, name) {
			continue
		}
		values[name] = l.value(attribute.Expr)
		if !values[name].IsWhollyKnown() {
			l.ok(diag.ErrorAt(attribute.Expr.Range(), "Invalid encryption setting",
				"The value of %s must be known before anything is planned.", name))
		}
	}
	return values
}

func (l *loader) addresses(kind string) cty.Value {
	types := map[string]cty.Value{}
	for address, block := range l.blocks {
		if block.Type == kind {
			names := map[string]cty.Value{block.Labels[1]: cty.StringVal(address)}
			if others, ok := types[block.Labels[0]]; ok {
				maps.Copy(names, others.AsValueMap())
			}
			types[block.Labels[0]] = cty.ObjectVal(names)
		}
	}
	return cty.ObjectVal(types)
}

// argument returns an argument's value, or otherwise where it is unset or wrong.
func argument[T string | int | bool | []byte | []string | map[string]string](
	l *loader, content *hcl.BodyContent, name string, otherwise T,
) T {
	attribute := content.Attributes[name]
	if attribute == nil {
		return otherwise
	}
	v := l.value(attribute.Expr)
	if v.IsNull() {
		return otherwise
	}
	var result T
	ty, _ := gocty.ImpliedType(result) // each T has one
	if v, err := convert.Convert(v, ty); err != nil || gocty.FromCtyValue(v, &result) != nil {
		l.ok(diag.ErrorAt(attribute.Expr.Range(), "Invalid encryption setting",
			"The value of %s must be a known %s.", name, ty.FriendlyName()))
		return otherwise
	}
	return result
}

// referent returns the block that an argument names, or nil.
func (l *loader) referent(attribute *hcl.Attribute, kind string) (string, *hcl.Block) {
	problems := len(l.diags)
	name := argument(l, &hcl.BodyContent{Attributes: hcl.Attributes{attribute.Name: attribute}}, attribute.Name, "")
	if block := l.blocks[name]; block != nil && strings.HasPrefix(name, kind+".") {
		return name, block
	}
	if !l.diags[problems:].HasErrors() {
		l.ok(diag.ErrorAt(attribute.Expr.Range(), "Invalid encryption setting",
			"The value of %s must be a reference of the form %s.TYPE.NAME.", attribute.Name, kind))
	}
	return "", nil
}
