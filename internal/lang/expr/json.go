package expr

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
)

// jsonValue is a value in a JSON file, whose strings are parsed once where HCL parses them at each evaluation.
type jsonValue struct {
	hcl.Expression
	native hcl.Expression
}

func (j *jsonValue) UnwrapExpression() hcl.Expression { return j.Expression }

func (j *jsonValue) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if ctx == nil { // which makes its strings literal text
		return j.Expression.Value(nil)
	}
	return j.native.Value(ctx)
}

// jsonText returns the content of a JSON string, and the place where it starts.
func jsonText(e hcl.Expression) (text []byte, start hcl.Pos, ok bool) {
	if !hcljson.IsJSONExpression(e) {
		return nil, start, false
	}
	literal, _ := e.Value(nil)
	if literal.Type() != cty.String {
		return nil, start, false
	}
	start = e.Range().Start
	start.Byte, start.Column = start.Byte+1, start.Column+1 // past the quote
	return []byte(literal.AsString()), start, true
}

// Native returns the expression in native syntax, or e itself where it has no such form.
func Native(e hcl.Expression) hcl.Expression {
	if native, ok := fromJSON(e); ok {
		return native
	}
	return e
}

// fromJSON returns the native expression that means the same as a JSON one, if there is one.
func fromJSON(e hcl.Expression) (hclsyntax.Expression, bool) {
	if !hcljson.IsJSONExpression(e) {
		return nil, false
	}
	if items, diags := hcl.ExprList(e); !diags.HasErrors() {
		return tupleFromJSON(items, e.Range())
	}
	if members, diags := hcl.ExprMap(e); !diags.HasErrors() {
		return objectFromJSON(members, e.Range())
	}
	if text, start, ok := jsonText(e); ok {
		template, diags := hclsyntax.ParseTemplate(text, e.Range().Filename, start)
		return template, len(diags) == 0
	}
	literal, diags := e.Value(nil)
	return &hclsyntax.LiteralValueExpr{Val: literal, SrcRange: e.Range()}, len(diags) == 0
}

func tupleFromJSON(items []hcl.Expression, place hcl.Range) (hclsyntax.Expression, bool) {
	tuple := &hclsyntax.TupleConsExpr{SrcRange: place, OpenRange: place}
	for _, item := range items {
		native, ok := fromJSON(item)
		if !ok {
			return nil, false
		}
		tuple.Exprs = append(tuple.Exprs, native)
	}
	return tuple, true
}

// objectFromJSON declines where two names could be the same, which is an error only in JSON.
func objectFromJSON(members []hcl.KeyValuePair, place hcl.Range) (hclsyntax.Expression, bool) {
	object, seen := &hclsyntax.ObjectConsExpr{SrcRange: place, OpenRange: place}, map[string]bool{}
	for _, member := range members {
		name, _ := member.Key.Value(nil) // a string
		native, ok := fromJSON(member.Value)
		if !ok || seen[name.AsString()] || strings.Contains(name.AsString(), "{") {
			return nil, false
		}
		seen[name.AsString()] = true
		key := &hclsyntax.LiteralValueExpr{Val: name, SrcRange: member.Key.Range()}
		object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: key, ValueExpr: native})
	}
	return object, true
}
