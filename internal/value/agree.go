package value

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// Agrees compares two values without marks, leniently: an unknown in a could be anything,
// and null is as good as empty, since providers turn one into the other.
func Agrees(a, b cty.Value) bool {
	switch {
	case !a.IsKnown() || a.RawEquals(b):
		return true
	case a.IsNull() || b.IsNull() || !b.IsKnown():
		return IsEmpty(a) && IsEmpty(b)
	case !a.CanIterateElements() || !b.CanIterateElements() || a.LengthInt() != b.LengthInt():
		return false
	case b.Type().IsSetType():
		others := b.AsValueSlice()
		for _, element := range a.Elements() {
			i := slices.IndexFunc(others, func(other cty.Value) bool { return Agrees(element, other) })
			if i < 0 {
				return false
			}
			others[i], others = others[0], others[1:]
		}
		return true
	}
	others := b.ElementIterator()
	for key, element := range a.Elements() {
		others.Next()
		if otherKey, other := others.Element(); !key.RawEquals(otherKey) || !Agrees(element, other) {
			return false
		}
	}
	return true
}

// IsEmpty reports whether a value without marks is null, has no elements, or is "", 0 or false.
func IsEmpty(v cty.Value) bool {
	zeroes := []cty.Value{cty.StringVal(""), cty.Zero, cty.False}
	return v.IsNull() || v.IsKnown() && v.CanIterateElements() && v.LengthInt() == 0 || slices.ContainsFunc(zeroes, v.RawEquals)
}
