package store

import (
	"maps"
	"slices"

	"loam/internal/state"
)

// ledger is what the records add up to. A run and a replay go through the same steps.
type ledger struct {
	state  *state.State
	doubts map[doubtKey]Doubt // every open intent
}

func newLedger(s *state.State) ledger { return ledger{s, map[doubtKey]Doubt{}} }

// apply raises the serial with each change, so a replay gives a state the serial that it had in the run.
func (l *ledger) apply(r record) {
	if l.state.Lineage == "" {
		l.state.Lineage = r.Lineage
	}
	if len(r.Edits) > 0 {
		l.state.Serial++
	}
	for _, edit := range r.Edits {
		l.state.Set(edit.Addr, edit.Object)
	}
	for _, doubt := range r.Open {
		l.doubts[doubt.key()] = doubt
	}
	for _, doubt := range r.Close {
		delete(l.doubts, doubt.key())
	}
}

func (l *ledger) sortedDoubts() []Doubt {
	return slices.SortedFunc(maps.Values(l.doubts), Doubt.compare)
}

// settled returns the doubts that the state has come to answer.
func (l *ledger) settled() []Doubt {
	return slices.DeleteFunc(l.sortedDoubts(), func(d Doubt) bool { return !d.isSettledIn(l.state) })
}
