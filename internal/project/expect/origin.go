package expect

import (
	"cmp"
	"slices"

	"loam/internal/addr"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/provider/schema"
)

// Origin is a plan with what it was made from.
type Origin struct {
	Plan          *plan.Plan
	Graph         *config.Graph
	Versions      map[addr.Provider]string
	LacksReadings bool // see plan.File
}

// CompareOrigins returns each difference in what the changes rest on, which unknown values and provisioners can hide:
// the configuration of each changing resource, of all that it reads and of its provider, and the values that enter there.
func CompareOrigins(expected, planned Origin, schemas schema.Set) []Difference {
	then, now := basisOf(expected, schemas), basisOf(planned, schemas)
	var found []Difference
	for topic, fact := range now.facts {
		earlier, known := then.facts[topic]
		switch {
		case topic.kind == reading && expected.LacksReadings:
		case known && earlier.content == fact.content, !known && fact.optional:
		case earlier.secret:
			found = append(found, Difference{topic.subject, earlier.complaint})
		default:
			found = append(found, Difference{topic.subject, fact.complaint})
		}
	}
	for topic, fact := range then.facts {
		if _, known := now.facts[topic]; !known && !fact.optional {
			found = append(found, Difference{topic.subject, fact.complaint})
		}
	}
	if expected.LacksReadings {
		for subject, deed := range now.callers {
			found = append(found, Difference{subject, "it " + deed + `, and the format "loam plan 1" does not record what that gave`})
		}
	}
	slices.SortFunc(found, func(a, b Difference) int {
		return cmp.Or(cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Detail, b.Detail))
	})
	return slices.Compact(found)
}
