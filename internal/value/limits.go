package value

import (
	"errors"
	"math/big"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// MaxText is the most bytes in a string that an expression builds. Go cannot recover from running out of memory.
const MaxText = 256 << 20

// MaxElements is the most elements in a collection that a function builds from few.
const MaxElements = 10_000_000

// maxExponent is the binary exponent of 1e10000. The time to write a number out grows with the square of its exponent.
const maxExponent = 33220

// The errors of values beyond the limits. They quote no value.
var (
	ErrTextTooLong = errors.New("the result would be larger than 256 MiB, which is Loam's limit for a string")
	ErrTooMany     = errors.New("the result would have more than 10,000,000 elements, which is Loam's limit")
	ErrNumberRange = errors.New("the number's magnitude is outside Loam's range of 1e-10000 to 1e10000; " +
		"if it is meant as text, keep it a string")
)

// LimitIn returns the error above that a message tells of, or nil. HCL hands errors on only as text.
func LimitIn(message string) error {
	for _, limit := range []error{ErrTextTooLong, ErrTooMany, ErrNumberRange} {
		if strings.Contains(message, limit.Error()) {
			return limit
		}
	}
	return nil
}

// Text returns a string's content, whatever its marks, or "" for any other value.
func Text(v cty.Value) string {
	if v.Type() != cty.String || !v.IsKnown() || v.IsNull() {
		return ""
	}
	v, _ = v.Unmark()
	return v.AsString()
}

// OutOfRange reports whether v is a number beyond the limit, or a string that converts to one.
func OutOfRange(v cty.Value) bool {
	if v.Type() != cty.Number || !v.IsKnown() || v.IsNull() {
		return TextOutOfRange(Text(v))
	}
	v, _ = v.Unmark()
	return isExtreme(v.AsBigFloat())
}

// TextOutOfRange reports whether the text spells a number beyond the limit.
func TextOutOfRange(text string) bool {
	if len(text) < maxExponent/4 && !strings.ContainsAny(text, "eEpP") {
		return false
	}
	n, _, err := big.ParseFloat(text, 10, 64, big.ToNearestEven)
	return err == nil && isExtreme(n)
}

func isExtreme(n *big.Float) bool {
	exponent := n.MantExp(nil)
	return exponent > maxExponent || exponent < -maxExponent
}

// HasOutOfRange reports whether v holds a number beyond the limit at any depth.
func HasOutOfRange(v cty.Value) bool { return becomesOutOfRange(v, v.Type()) }

// becomesOutOfRange reports whether v would hold a number beyond the limit, once converted to the type.
func becomesOutOfRange(v cty.Value, ty cty.Type) bool {
	if ty == cty.Number {
		return OutOfRange(v)
	}
	v, _ = v.Unmark()
	if !hasNumbers(ty) || !v.IsKnown() || v.IsNull() || !v.CanIterateElements() {
		return false
	}
	position := 0
	for key, part := range v.Elements() {
		want := cty.DynamicPseudoType
		switch {
		case ty.IsCollectionType():
			want = ty.ElementType()
		case ty.IsTupleType() && position < ty.Length():
			want = ty.TupleElementType(position)
		case ty.IsObjectType() && ty.HasAttribute(Text(key)):
			want = ty.AttributeType(Text(key))
		}
		position++
		if becomesOutOfRange(part, want) {
			return true
		}
	}
	return false
}

// hasNumbers is false only where the type is sure to hold none, which spares the walk of a large collection.
func hasNumbers(ty cty.Type) bool {
	for ty.IsCollectionType() {
		ty = ty.ElementType()
	}
	return ty == cty.Number || ty.IsObjectType() || ty.IsTupleType()
}
