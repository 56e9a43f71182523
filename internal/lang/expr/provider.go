package expr

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"loam/internal/provider/schema"
)

// ProviderFunction offers a provider's function to expressions. The arguments reach call
// unmarked, and their marks pass to the result.
func ProviderFunction(decl *schema.Function, call func([]cty.Value) (cty.Value, error)) function.Function {
	spec := &function.Spec{Description: decl.Summary, Type: function.StaticReturnType(decl.Returns)}
	for _, param := range decl.Params {
		spec.Params = append(spec.Params, parameter(param))
	}
	if decl.Variadic != nil {
		spec.VarParam = new(parameter(*decl.Variadic))
	}
	spec.Impl = func(args []cty.Value, returns cty.Type) (cty.Value, error) {
		for i, arg := range args {
			param := spec.VarParam
			if i < len(spec.Params) {
				param = &spec.Params[i]
			}
			// cty looks only at the top of a value, but the protocol's promise covers all of it.
			if !param.AllowUnknown && !arg.IsWhollyKnown() {
				return cty.UnknownVal(returns), nil
			}
		}
		return call(args)
	}
	return function.New(spec)
}

func parameter(param schema.Param) function.Parameter {
	return function.Parameter{
		Name:             param.Name,
		Type:             param.Type,
		AllowNull:        param.AllowNull,
		AllowUnknown:     param.AllowUnknown,
		AllowDynamicType: param.AllowNull || param.AllowUnknown,
	}
}
