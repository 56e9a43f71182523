package value

import (
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
)

// Lookalikes is some patterns and the values that they may stand for, each by its position, ascending.
type Lookalikes struct{ Patterns, Values []int }

// FindLookalikes spares a search among the elements of two sets from trying all pairs. It returns each pattern's group,
// which has every value that agrees with the pattern where that is known, and seldom another. All have one type, and no marks.
func FindLookalikes(patterns, values []cty.Value) []*Lookalikes {
	seed := maphash.MakeSeed()
	byGaps, groups := map[string]map[uint64]*Lookalikes{}, make([]*Lookalikes, len(patterns))
	for i, pattern := range patterns {
		s := sketcher{seed, map[string]bool{}}
		s.findGaps(pattern, "")
		gaps := fmt.Sprintf("%q", slices.Sorted(maps.Keys(s.gaps)))
		if byGaps[gaps] == nil {
			byGaps[gaps] = map[uint64]*Lookalikes{}
			for j, v := range values {
				group := groupAt(byGaps[gaps], s.sketch(v, ""))
				group.Values = append(group.Values, j)
			}
		}
		groups[i] = groupAt(byGaps[gaps], s.sketch(pattern, ""))
		groups[i].Patterns = append(groups[i].Patterns, i)
	}
	return groups
}

func groupAt(groups map[uint64]*Lookalikes, sketch uint64) *Lookalikes {
	if groups[sketch] == nil {
		groups[sketch] = &Lookalikes{}
	}
	return groups[sketch]
}

// sketcher hashes values without their gaps: the places where a pattern is unknown.
// All elements of a collection share one place, and neither their order nor a repetition counts.
type sketcher struct {
	seed maphash.Seed
	gaps map[string]bool
}

func placeOf(container, key cty.Value, outer string) string {
	if container.Type().IsObjectType() {
		return outer + "." + strconv.Quote(key.AsString())
	}
	return outer + "*"
}

func (s sketcher) findGaps(pattern cty.Value, place string) {
	if !pattern.IsKnown() {
		s.gaps[place] = true
	} else if hasElements(pattern) {
		for key, part := range pattern.Elements() {
			s.findGaps(part, placeOf(pattern, key, place))
		}
	}
}

func (s sketcher) sketch(v cty.Value, place string) (sum uint64) {
	switch ty := v.Type(); {
	case s.gaps[place] || !v.IsKnown() || IsEmpty(v):
		return 0
	case ty == cty.String:
		return maphash.String(s.seed, v.AsString())
	case ty == cty.Number:
		return maphash.String(s.seed, numberKey(v))
	case !v.CanIterateElements():
		return 1
	}
	type part struct {
		name   string
		sketch uint64
	}
	parts := map[part]bool{}
	for key, inner := range v.Elements() {
		p := part{sketch: s.sketch(inner, placeOf(v, key, place))}
		if !v.Type().IsSetType() {
			p.name = Text(key)
		}
		if !parts[p] {
			parts[p], sum = true, sum+maphash.Comparable(s.seed, p)
		}
	}
	return sum
}
