package funcs

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/gocty"

	"loam/internal/value"
)

// floatFunc defines a function of two numbers that works at float64's precision.
func floatFunc(description, second string, impl func(a, b float64) float64) function.Function {
	in := params{param("num", cty.Number), param(second, cty.Number)}
	return function.New(fixed(description, cty.Number, in, func(args []cty.Value) (cty.Value, error) {
		var operands [2]float64
		for i, arg := range args {
			if err := gocty.FromCtyValue(arg, &operands[i]); err != nil {
				return cty.NilVal, function.NewArgError(i, err)
			}
		}
		switch result := impl(operands[0], operands[1]); {
		case math.IsNaN(result):
			return cty.NilVal, errors.New("the result is not a number")
		case math.Abs(result) >= 1<<53 && !math.IsInf(result, 0):
			// Encoders write a float's shortest decimal form, which up here is another integer.
			// Taking that integer now keeps the value the same through plan and state.
			return cty.ParseNumberVal(strconv.FormatFloat(result, 'f', -1, 64))
		default:
			return cty.NumberFloatVal(result), nil
		}
	}))
}

func logarithm(n, base float64) float64 { return math.Log(n) / math.Log(base) }

func sumFunc() function.Function {
	in := params{param("list", cty.DynamicPseudoType)}
	return function.New(fixed("Adds up the numbers in a collection.", cty.Number, in, func(args []cty.Value) (cty.Value, error) {
		const needed = "only numbers can be added, from a list, a set or a tuple"
		switch list := args[0]; {
		case !isSequence(list.Type()):
			return cty.NilVal, function.NewArgErrorf(0, needed)
		case slices.ContainsFunc(parts(list), value.OutOfRange):
			return cty.NilVal, function.NewArgError(0, value.ErrNumberRange)
		case list.LengthInt() == 0:
			return cty.NilVal, function.NewArgErrorf(0, "there is nothing to add; give at least one number")
		case !list.IsWhollyKnown():
			return cty.UnknownVal(cty.Number), nil
		}
		var total cty.Value
		for i, item := range args[0].AsValueSlice() {
			number, err := value.Convert(item, cty.Number)
			switch {
			case err != nil || number.IsNull():
				return cty.NilVal, function.NewArgErrorf(0, needed)
			case i == 0:
				total = number
			case number.AsBigFloat().IsInf() && total.Equals(number.Negate()).True():
				return cty.NilVal, errors.New("the sum of opposite infinities is not a number")
			default:
				total = total.Add(number)
			}
		}
		return total, nil
	}))
}
