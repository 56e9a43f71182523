package jsonview

import (
	"cmp"

	"loam/internal/addr"
	"loam/internal/engine/plan"
)

type cause struct {
	Kind      plan.CauseKind `json:"kind"`
	Attribute string         `json:"attribute,omitempty"`
	Source    string         `json:"source,omitempty"`
	line
	Certainty string `json:"certainty"`
	Origin    origin `json:"origin,omitzero"`
	Via       []line `json:"via,omitempty"`
}

type origin struct {
	Name   string `json:"name,omitempty"`
	Object string `json:"object,omitempty"`
	SetBy  string `json:"set_by,omitempty"`
	line
}

type line struct {
	Filename string `json:"filename,omitempty"`
	Number   int    `json:"line,omitempty"`
}

// causesOf returns the causes of the action, and those of the arguments that change beside them.
func causesOf(c *plan.Change) (direct, incidental []cause) {
	certainties := map[plan.Certainty]string{plan.Certain: "certain", plan.OnlySource: "only_source"}
	for _, why := range c.Causes {
		described := cause{
			Kind: why.Kind, Attribute: why.Attribute, Source: addressOf(why.Source), line: line(plan.LineOf(why.Place)),
			Certainty: cmp.Or(certainties[why.Certainty], "candidate"),
			Origin:    origin{why.Origin.Name, addressOf(why.Origin.Object), why.Origin.SetBy, line(why.Origin.Line)},
		}
		for _, via := range why.Via {
			described.Via = append(described.Via, line(via))
		}
		if why.Incidental {
			incidental = append(incidental, described)
		} else {
			direct = append(direct, described)
		}
	}
	return direct, incidental
}

func addressOf(at addr.Instance) string {
	if at == (addr.Instance{}) {
		return ""
	}
	return at.String()
}
