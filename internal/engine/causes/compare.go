package causes

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// differences lists the smallest parts in which two values without marks differ.
func differences(before, after cty.Value, within part) []part {
	if same(before, after) {
		return nil
	}
	var found []part
	if hasElements(after) && !after.Type().IsSetType() {
		seen := map[step]bool{}
		for _, side := range []cty.Value{after, before} {
			if !hasElements(side) || side.Type().IsSetType() {
				continue
			}
			for key := range side.Elements() {
				if s, _ := stepOf(key); !seen[s] {
					seen[s] = true
					found = append(found, differences(part{s}.of(orNothing(before)), part{s}.of(after), append(slices.Clip(within), s))...)
				}
			}
		}
	}
	if found == nil {
		return []part{within}
	}
	return found
}

// orNothing makes a value that has no parts null.
func orNothing(v cty.Value) cty.Value {
	if !hasElements(v) || v.Type().IsSetType() {
		return nothing()
	}
	return v
}

func same(a, b cty.Value) bool {
	return a.IsNull() && b.IsNull() || a.IsWhollyKnown() && a.RawEquals(b)
}

// agrees is a lenient same. An unknown in a could be anything, and null is as good as empty, since providers turn one into the other.
func agrees(a, b cty.Value) bool {
	switch {
	case !a.IsKnown() || a.RawEquals(b):
		return true
	case a.IsNull() || b.IsNull():
		return isEmpty(a) && isEmpty(b)
	case !hasElements(a) || !hasElements(b) || a.LengthInt() != b.LengthInt():
		return false
	}
	var others []cty.Value
	if b.Type().IsSetType() {
		others = b.AsValueSlice()
	}
	for key, inner := range a.Elements() {
		s, _ := stepOf(key)
		other, found := element(b, s)
		if others != nil {
			i := slices.IndexFunc(others, func(other cty.Value) bool { return agrees(inner, other) })
			if i < 0 {
				return false
			}
			others[i], others = others[0], others[1:]
		} else if !found || !agrees(inner, other) {
			return false
		}
	}
	return true
}

func isEmpty(v cty.Value) bool {
	zeroes := []cty.Value{cty.StringVal(""), cty.Zero, cty.False}
	return v.IsNull() || hasElements(v) && v.LengthInt() == 0 || slices.ContainsFunc(zeroes, v.RawEquals)
}
