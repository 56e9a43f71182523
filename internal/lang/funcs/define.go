package funcs

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

type params = []function.Parameter

func param(name string, ty cty.Type) function.Parameter {
	return function.Parameter{Name: name, Type: ty}
}

// anything declares a parameter that sees its argument as it is: null, unknown or marked.
func anything(name string) function.Parameter {
	return function.Parameter{
		Name: name, Type: cty.DynamicPseudoType,
		AllowNull: true, AllowUnknown: true, AllowDynamicType: true, AllowMarked: true,
	}
}

func notNull(b *cty.RefinementBuilder) *cty.RefinementBuilder { return b.NotNull() }

// fixed specifies a function whose result has one type and is never null.
func fixed(description string, returns cty.Type, in params, impl func(args []cty.Value) (cty.Value, error)) *function.Spec {
	return &function.Spec{
		Description:  description,
		Params:       in,
		Type:         function.StaticReturnType(returns),
		RefineResult: notNull,
		Impl:         func(args []cty.Value, _ cty.Type) (cty.Value, error) { return impl(args) },
	}
}

// stringFunc defines a function from one string to another.
func stringFunc(description, name string, impl func(string) (string, error)) function.Function {
	return function.New(fixed(description, cty.String, params{param(name, cty.String)}, func(args []cty.Value) (cty.Value, error) {
		result, err := impl(args[0].AsString())
		return cty.StringVal(result), err
	}))
}

func infallible(f func(string) string) func(string) (string, error) {
	return func(s string) (string, error) { return f(s), nil }
}

// listOf is cty.ListVal that accepts no elements.
func listOf(element cty.Type, items []cty.Value) cty.Value {
	if len(items) == 0 {
		return cty.ListValEmpty(element)
	}
	return cty.ListVal(items)
}

func isSequence(ty cty.Type) bool { return ty.IsListType() || ty.IsSetType() || ty.IsTupleType() }
