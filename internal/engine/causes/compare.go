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
	return a.IsNull() && b.IsNull() || a.RawEquals(b) && a.IsWhollyKnown()
}
