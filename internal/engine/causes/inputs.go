package causes

import (
	"slices"

	"loam/internal/addr"
	"loam/internal/engine/plan"
)

// input is something that a value was made from, and that is not made from anything else in the configuration.
type input struct {
	identity
	setBy    string
	line     plan.Line // of a literal, or where a variable is set
	declared plan.Line // of the declaration around a literal
	via      []plan.Line
	part     plan.Part // of an object's attribute
	text     string    // the value, where an unchanged object gives a string

	aside bool // it gave nothing to the value, but chose among others, or could have
	vague bool // it fed a larger value, and perhaps not the part in question
	asked bool // it went into a data source that gives something new
	mixed bool // beside what is unknown in it, something known has changed
}

type identity struct {
	kind   plan.CauseKind
	name   string
	object addr.Instance
}

// hasChanged reports whether the input is an object whose old value is known to be another.
func (in input) hasChanged() bool {
	return in.kind == plan.CauseUnknown || in.kind == plan.CauseUpstream || in.kind == plan.CauseSourceDrift || in.kind == plan.CauseData
}

// inputs is a set, in the order of reading. It is shared, so only its maker may add to it.
type inputs []input

func (all *inputs) add(more ...input) {
	for _, in := range more {
		ofKind, known := 0, -1
		for i := range *all {
			if (*all)[i].identity == in.identity {
				known = i
			} else if (*all)[i].kind == in.kind {
				ofKind++
			}
		}
		switch {
		case known >= 0:
			(*all)[known].absorb(in)
		case ofKind < plan.MostCauses:
			*all = append(*all, in)
		case in.kind != plan.CauseStored:
			all.add(input{identity: identity{kind: plan.CauseUnlisted}, aside: true})
		}
	}
}

func (in *input) absorb(other input) {
	switch {
	case in.aside && !other.aside:
		in.line = other.line
	case in.aside == other.aside && in.line != other.line:
		in.line = in.declared
	}
	in.aside, in.vague, in.asked = in.aside && other.aside, in.vague && other.vague, in.asked || other.asked
	in.mixed = in.mixed || other.mixed
	in.via, in.part = joined(in.via, other.via...), in.part.Around(other.part)
}

func joined(lines []plan.Line, more ...plan.Line) []plan.Line {
	for _, line := range more {
		if len(lines) < plan.MostCauses && !slices.Contains(lines, line) {
			lines = append(slices.Clip(lines), line)
		}
	}
	return lines
}

func union(sets ...inputs) inputs {
	var all inputs
	for _, set := range sets {
		all.add(set...)
	}
	return all
}

func (all inputs) edited(edit func(*input)) inputs {
	all = slices.Clone(all)
	for i := range all {
		edit(&all[i])
	}
	return all
}

func (all inputs) through(lines ...plan.Line) inputs {
	return all.edited(func(in *input) { in.via = joined(in.via, lines...) })
}

func (all inputs) asAside() inputs { return all.edited(func(in *input) { in.aside = true }) }

func (all inputs) asAsked() inputs { return all.edited(func(in *input) { in.asked = true }) }

func (all inputs) asVague() inputs { return all.edited(func(in *input) { in.vague = true }) }
