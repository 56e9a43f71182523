package expr

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/value"
)

// EmbeddedAddress reads an address such as a.b[each.key].c, evaluating its keys in ctx.
// In JSON the address is a string. Keys must be known, and neither sensitive nor ephemeral.
func EmbeddedAddress(e hcl.Expression, ctx *hcl.EvalContext) (hcl.Traversal, diag.List) {
	e = hcl.UnwrapExpression(e)
	if text, start, ok := jsonText(e); ok {
		parsed, diags := hclsyntax.ParseExpression(text, e.Range().Filename, start)
		if diags.HasErrors() {
			return nil, diags
		}
		e = parsed
	}
	switch e := e.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return e.Traversal, nil
	case *hclsyntax.ParenthesesExpr:
		return EmbeddedAddress(e.Expression, ctx)
	case *hclsyntax.RelativeTraversalExpr:
		head, diags := EmbeddedAddress(e.Source, ctx)
		if diags.HasErrors() {
			return nil, diags
		}
		return slices.Concat(head, e.Traversal), diags
	case *hclsyntax.IndexExpr:
		head, diags := EmbeddedAddress(e.Collection, ctx)
		key, more := addressKey(e.Key, ctx)
		diags = slices.Concat(diags, more)
		if diags.HasErrors() {
			return nil, diags
		}
		return append(slices.Clip(head), hcl.TraverseIndex{Key: key, SrcRange: e.BracketRange}), diags
	}
	return nil, diag.ErrorAt(e.Range(), "Invalid address",
		"An address is required here, such as aws_instance.web[each.key]. Only its keys may be computed.")
}

func addressKey(e hcl.Expression, ctx *hcl.EvalContext) (cty.Value, diag.List) {
	key, diags := e.Value(ctx)
	var problem string
	switch {
	case diags.HasErrors():
		return cty.NilVal, diags
	case key.HasMark(value.Sensitive):
		problem = "is sensitive, and addresses are shown openly. If it is safe to show, wrap it in nonsensitive()"
	case key.HasMark(value.Ephemeral):
		problem = "is ephemeral, and addresses are stored. Use a value that lasts"
	case !key.IsKnown():
		problem = "is not known until apply. Use a value that is known when planning"
	case key.IsNull() || key.Type() != cty.String && key.Type() != cty.Number:
		problem = "must be a string or a number"
	default:
		key, _ = key.Unmark()
		return key, diags
	}
	return cty.NilVal, slices.Concat(diags, diag.ErrorAt(e.Range(), "Invalid index value", "The key in this address %s.", problem))
}
