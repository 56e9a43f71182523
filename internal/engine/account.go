package engine

import (
	"fmt"
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/diag"
)

// fate is where an instance or an object ends in a plan.
type fate string

const (
	changed   fate = "a change"
	unchanged fate = "a no-op"
	postponed fate = "a deferral"
	leftOut   fate = "left out"
)

// posting gives an instance or an object a fate.
type posting struct {
	at   addr.Object
	fate fate
}

// books holds the two sides of a plan's account: what there is, and what became of it.
type books struct {
	declared, stored []addr.Object // an address may be in both
	lost             []string      // what cannot be counted: blocks that were not evaluated, objects that a move dropped

	postings []posting
	// covered tells whether something without a posting shares the fate of a module around it.
	covered func(addr.Object) bool
	// failed tells that an error was reported. It is then the fate of all that has no other.
	failed bool
}

// discrepancies lists all that does not end in exactly one place, sorted. It is pure.
func (b books) discrepancies() []string {
	type tally struct {
		fate    fate
		counted bool
	}
	var found []string
	tallies, ofPosting := make(map[addr.Object]*tally, len(b.postings)), make([]*tally, len(b.postings))
	tallyOf := func(at addr.Object) *tally {
		t := tallies[at]
		if t == nil {
			t = &tally{}
			tallies[at] = t
		}
		return t
	}
	for index, p := range b.postings {
		t := tallyOf(p.at)
		if t.fate != "" {
			found = append(found, fmt.Sprintf("%s is both %s and %s", p.at, t.fate, p.fate))
		}
		t.fate, ofPosting[index] = p.fate, t
	}
	count := func(objects []addr.Object, what string) {
		for _, at := range objects {
			t := tallyOf(at)
			if t.fate == "" && !t.counted && !b.failed && !b.covered(at) {
				found = append(found, fmt.Sprintf("%s is %s, but the plan has no place for it", at, what))
			}
			t.counted = true
		}
	}
	count(b.declared, "declared")
	count(b.stored, "in the state")
	if !b.failed {
		found = append(found, b.lost...)
		for index, p := range b.postings {
			if !ofPosting[index].counted {
				found = append(found, fmt.Sprintf("%s is %s, but is neither declared nor in the state", p.at, p.fate))
			}
		}
	}
	slices.Sort(found)
	return found
}

// unaccounted is the error of a run that does not add up. It is nil where nothing was found.
func unaccounted(run string, found []string) diag.List {
	const shown = 50
	if len(found) == 0 {
		return nil
	} else if len(found) > shown {
		found = append(found[:shown:shown], fmt.Sprintf("and %d more", len(found)-shown))
	}
	return diag.Errorf("The "+run+" does not add up",
		"Loam counts all that a run should deal with, and cannot account for this:\n  %s\n\n"+
			"This is a fault in Loam, not in the configuration. Please report it with this message.", strings.Join(found, "\n  "))
}
