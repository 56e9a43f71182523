package funcs

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"loam/internal/value"
)

// markFunc defines a function that keeps its argument's type.
func markFunc(description string, impl func(cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		Description: description,
		Params:      params{anything("value")},
		Type:        typeOfFirst,
		Impl:        func(args []cty.Value, _ cty.Type) (cty.Value, error) { return impl(args[0]) },
	})
}

func sensitiveFunc() function.Function {
	return markFunc("Marks a value as sensitive.", func(v cty.Value) (cty.Value, error) { return v.Mark(value.Sensitive), nil })
}

func nonsensitiveFunc() function.Function {
	return markFunc("Declares that a sensitive value may be shown.", func(v cty.Value) (cty.Value, error) {
		v, marks := v.Unmark()
		delete(marks, value.Sensitive)
		delete(marks, value.Hidden)
		return v.WithMarks(marks), nil
	})
}

func ephemeralAsNullFunc() function.Function {
	return markFunc("Replaces each ephemeral part of a value with null.", func(v cty.Value) (cty.Value, error) {
		return cty.Transform(v, func(_ cty.Path, part cty.Value) (cty.Value, error) {
			if !part.HasMark(value.Ephemeral) {
				return part, nil
			}
			part, marks := part.Unmark()
			delete(marks, value.Ephemeral)
			if !part.IsKnown() {
				return cty.UnknownVal(part.Type()).WithMarks(marks), nil
			}
			return cty.NullVal(part.Type()).WithMarks(marks), nil
		})
	})
}

func isSensitiveFunc() function.Function {
	const description = "Tells whether a value is sensitive."
	return function.New(fixed(description, cty.Bool, params{anything("value")}, func(args []cty.Value) (cty.Value, error) {
		if sensitive := args[0].HasMark(value.Sensitive); sensitive || args[0].IsKnown() {
			return cty.BoolVal(sensitive), nil
		}
		return cty.UnknownVal(cty.Bool), nil
	}))
}
