package builtin

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/lang/nesting"
	"loam/internal/provider/schema"
)

func functionSchemas() map[string]*schema.Function {
	anything := []schema.Param{{Name: "value", Type: cty.DynamicPseudoType}}
	return map[string]*schema.Function{
		"encode_expr":   {Params: anything, Returns: cty.String, Summary: "Write a value as an expression"},
		"encode_tfvars": {Params: anything, Returns: cty.String, Summary: "Write an object in the syntax of `.tfvars` files"},
		"decode_tfvars": {
			Params: []schema.Param{{Name: "src", Type: cty.String}}, Returns: cty.DynamicPseudoType,
			Summary: "Turn `.tfvars` text into an object",
		},
	}
}

func (c *client) Call(_ context.Context, name string, args []cty.Value) (cty.Value, error) {
	declared := c.schema.Functions[name]
	switch {
	case declared == nil:
		return cty.NilVal, fmt.Errorf("the built-in provider has no function %q", name)
	case len(args) != 1 || args[0].IsNull():
		return cty.NilVal, errors.New("exactly one argument is required, and it must not be null")
	case !args[0].IsWhollyKnown():
		return cty.UnknownVal(declared.Returns).RefineNotNull(), nil
	case name == "decode_tfvars":
		return decodeTFVars(args[0].AsString())
	case hasInfinity(args[0]):
		return cty.NilVal, errors.New("an infinite number cannot be written as an expression")
	case name == "encode_tfvars":
		return encodeTFVars(args[0])
	default:
		return cty.StringVal(string(hclwrite.TokensForValue(args[0]).Bytes())), nil
	}
}

func hasInfinity(v cty.Value) bool {
	for _, part := range cty.DeepValues(v) {
		if part.Type() == cty.Number && !part.IsNull() && part.AsBigFloat().IsInf() {
			return true
		}
	}
	return false
}

func encodeTFVars(object cty.Value) (cty.Value, error) {
	if !isObjectLike(object) {
		return cty.NilVal, errors.New("it takes an object, and writes a variable for each attribute")
	}
	file := hclwrite.NewEmptyFile()
	for name, v := range object.Elements() {
		if !hclsyntax.ValidIdentifier(name.AsString()) {
			return cty.NilVal, fmt.Errorf("%q cannot name a variable; use letters, digits, _ and -", name.AsString())
		}
		file.Body().SetAttributeValue(name.AsString(), v)
	}
	return cty.StringVal(string(file.Bytes())), nil
}

func decodeTFVars(source string) (cty.Value, error) {
	if diags := nesting.Config([]byte(source), "<decode_tfvars argument>"); diags.HasErrors() {
		return cty.NilVal, fmt.Errorf("invalid tfvars syntax: %w", diags)
	}
	file, diags := hclsyntax.ParseConfig([]byte(source), "<decode_tfvars argument>", hcl.InitialPos)
	if diags.HasErrors() {
		return cty.NilVal, fmt.Errorf("invalid tfvars syntax: %w", diags)
	}
	attributes, diags := file.Body.JustAttributes()
	if diags.HasErrors() {
		return cty.NilVal, fmt.Errorf("invalid tfvars content: %w", diags)
	}
	values := map[string]cty.Value{}
	for name, attribute := range attributes {
		values[name], diags = attribute.Expr.Value(nil)
		if diags.HasErrors() {
			return cty.NilVal, fmt.Errorf("invalid expression for variable %q: %w", name, diags)
		}
	}
	return cty.ObjectVal(values), nil
}
