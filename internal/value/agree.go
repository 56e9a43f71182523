package value

import (
	"slices"
	"sync"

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
		return setAgrees(a, b)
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

// setAgrees gives each element of a the first of b's that agrees and is still free. That one changes places with the first free one.
func setAgrees(a, b cty.Value) bool {
	elements, others := a.AsValueSlice(), b.AsValueSlice()
	order, places := make([]int, len(others)), make([]int, len(others)) // each is the other's inverse
	for i := range others {
		order[i], places[i] = i, i
	}
	groups := sync.OnceValue(func() []*Lookalikes { return FindLookalikes(elements, others) })
	for i, element := range elements {
		if Agrees(element, others[order[i]]) {
			continue
		}
		candidates, found := order, len(others)
		if a.Type().Equals(b.Type()) {
			candidates = groups()[i].Values
		}
		for _, other := range candidates {
			if place := places[other]; i < place && place < found && Agrees(element, others[other]) {
				found = place
			}
		}
		if found == len(others) {
			return false
		}
		order[i], order[found] = order[found], order[i]
		places[order[i]], places[order[found]] = i, found
	}
	return true
}

// IsEmpty reports whether a value without marks is null, has no elements, or is "", 0 or false.
func IsEmpty(v cty.Value) bool {
	zeroes := []cty.Value{cty.StringVal(""), cty.Zero, cty.False}
	return v.IsNull() || v.IsKnown() && v.CanIterateElements() && v.LengthInt() == 0 || slices.ContainsFunc(zeroes, v.RawEquals)
}
