package store

import (
	"fmt"
	"slices"

	"loam/internal/addr"
	"loam/internal/state"
)

// Move is a `state mv` that has been worked out, and not yet saved. An address that holds only a doubt moves as an object does.
type Move struct {
	Renames []state.Rename

	source, target *Store
	left, arrived  *state.State // the same, where the stores are
	doubts         handover
}

// PlanMove gives new addresses to what from selects, in a store that may be the source. Its error is a clause that follows "Loam".
func PlanMove(source, target *Store, from, to addr.Target) (*Move, error) {
	m := &Move{source: source, target: target, left: source.State()}
	m.arrived = m.left
	if target != source {
		m.arrived = target.State()
	}
	m.doubts.end = slices.DeleteFunc(source.Doubts(), func(d Doubt) bool { return !from.Contains(d.Addr.Instance) })
	standIn := &state.Object{}
	for _, d := range m.doubts.end {
		if m.left.Get(d.Addr) == nil {
			m.left.Set(d.Addr, standIn)
		}
	}
	renames, err := m.left.MoveInto(m.arrived, from, to)
	if err != nil {
		return nil, err
	}
	m.Renames = renames
	for _, d := range m.doubts.end {
		d.Addr.Instance = state.Destination(d.Addr.Instance, from, to)
		if target.HasDoubts(d) {
			return nil, fmt.Errorf("cannot move to %s, where another %s is in doubt. Settle one of them first", d.Addr, d.Operation)
		}
		if m.arrived.Get(d.Addr) == standIn {
			m.arrived.Set(d.Addr, nil)
		}
		m.doubts.begin = append(m.doubts.begin, d)
	}
	return m, nil
}

// Save writes the new place first: a failure between the two leaves a copy, not a loss.
func (m *Move) Save() error {
	if m.source == m.target {
		return m.source.replace(m.left, keepIdentity, m.doubts)
	}
	if err := m.source.takeOver(); err != nil {
		return err
	}
	if err := m.target.replace(m.arrived, keepIdentity, handover{begin: m.doubts.begin}); err != nil {
		return err
	}
	return m.source.replace(m.left, keepIdentity, handover{end: m.doubts.end})
}
