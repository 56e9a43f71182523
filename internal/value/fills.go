package value

import "github.com/zclconf/go-cty/cty"

// OnlyFills reports whether b is a, but for empty values in the place of nulls. Both are known and have no marks.
// A provider's first read of an object that it has just made often differs in no more than that.
func OnlyFills(a, b cty.Value) bool {
	switch {
	case a.RawEquals(b):
		return true
	case a.IsNull():
		return IsEmpty(b)
	case b.IsNull() || !a.CanIterateElements() || !b.CanIterateElements() || a.LengthInt() != b.LengthInt():
		return false
	}
	others := b.ElementIterator()
	for key, element := range a.Elements() {
		others.Next()
		if otherKey, other := others.Element(); !key.RawEquals(otherKey) || !OnlyFills(element, other) {
			return false
		}
	}
	return true
}
