package funcs

import (
	"errors"
	"reflect"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"loam/internal/value"
)

// toFunc defines tostring and its kin. They keep marks where they are.
func toFunc(want cty.Type) function.Function {
	return function.New(&function.Spec{
		Description: "Converts a value to " + want.FriendlyNameForConstraint() + ".",
		Params:      params{anything("v")},
		Type:        function.StaticReturnType(want),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			plain, marks := args[0].Unmark()
			converted, err := value.Convert(args[0], want)
			switch {
			case err == nil && !plain.IsKnown():
				return cty.UnknownVal(want).WithMarks(marks), nil
			case err == nil:
				return converted, nil
			case errors.Is(err, value.ErrNumberRange):
				return cty.NilVal, function.NewArgError(0, err)
			case plain.Type() != cty.String || !want.IsPrimitiveType():
				return cty.NilVal, function.NewArgErrorf(0,
					"cannot convert %s to %s", plain.Type().FriendlyName(), want.FriendlyNameForConstraint())
			case len(marks) > 0:
				return cty.NilVal, function.NewArgErrorf(0, "this sensitive string is no %s", want.FriendlyName())
			case want == cty.Bool:
				return cty.NilVal, function.NewArgErrorf(0, `%q is no bool; write "true" or "false"`, plain.AsString())
			}
			return cty.NilVal, function.NewArgErrorf(0, "%q is no number; write it in decimal", plain.AsString())
		},
	})
}

// constraint is the second argument of convert, which is written as a variable's type is.
type constraint struct {
	ty       cty.Type
	defaults *typeexpr.Defaults
}

func constraintType() cty.Type {
	var capsule cty.Type
	decode := customdecode.CustomExpressionDecoderFunc(func(e hcl.Expression, _ *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
		ty, defaults, diags := typeexpr.TypeConstraintWithDefaults(e)
		return cty.CapsuleVal(capsule, &constraint{ty, defaults}), diags
	})
	capsule = cty.CapsuleWithOps("type constraint", reflect.TypeFor[constraint](), &cty.CapsuleOps{
		ExtensionData: func(key any) any {
			if key == customdecode.CustomExpressionDecoder {
				return decode
			}
			return nil
		},
	})
	return capsule
}

func convertFunc() function.Function {
	subject := anything("value")
	subject.AllowMarked = false
	return function.New(&function.Spec{
		Description: "Converts a value to a type, written as in a variable block.",
		Params:      params{subject, param("type", constraintType())},
		Type:        function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			v, want := args[0], args[1].EncapsulatedValue().(*constraint)
			if want.defaults != nil && !v.IsNull() {
				v = want.defaults.Apply(v)
			}
			converted, err := value.Convert(v, want.ty)
			switch {
			case err != nil:
				return cty.NilVal, function.NewArgErrorf(0, "%s", value.ErrorText(err))
			case !v.IsKnown():
				return cty.UnknownVal(want.ty.WithoutOptionalAttributesDeep()), nil
			}
			return converted, nil
		},
	})
}

func typeFunc() function.Function {
	capsule := cty.Capsule("type", reflect.TypeFor[cty.Type]())
	const description = "Shows a value's type, in the console."
	return function.New(fixed(description, capsule, params{anything("value")}, func(args []cty.Value) (cty.Value, error) {
		return cty.CapsuleVal(capsule, new(args[0].Type())), nil
	}))
}

// TypeResult unwraps a result of the console's type function.
func TypeResult(v cty.Value) (cty.Type, bool) {
	v, _ = v.Unmark()
	if !v.Type().IsCapsuleType() || !v.IsKnown() || v.IsNull() {
		return cty.NilType, false
	}
	ty, ok := v.EncapsulatedValue().(*cty.Type)
	if !ok {
		return cty.NilType, false
	}
	return *ty, true
}
