package project

import (
	"context"
	"slices"

	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/engine/order"
	"loam/internal/engine/plan"
	"loam/internal/provider/builtin"
	"loam/internal/state"
	"loam/internal/state/store"
)

// Writes reports whether applying the plan would change the stored state, if only by a refresh.
func (m *Member) Writes() bool {
	p := m.planned
	if p.Mode == plan.Destroy {
		return m.isBehind || p.HasChanges() || !p.Previous.IsEmpty()
	}
	after := p.Prior.Clone()
	after.Checks = p.Checks
	rereads := slices.ContainsFunc(p.Links, func(link plan.Link) bool { return len(link.Changed) > 0 })
	return m.isLocked || m.earlier != nil || m.isBehind || p.HasChanges() || rereads || !state.Equal(p.Previous, after)
}

// Lock takes the lock, unless it is held, and checks that the state is the one that was planned from.
func (m *Member) Lock(ctx context.Context) diag.List {
	if m.isLocked {
		return nil
	}
	stored, diags := m.run.openPlannedState(ctx, m.planned, toApply)
	if m.run.fails(diags) {
		return diags
	}
	m.run.store, m.isLocked = stored, true
	return nil
}

// CheckFresh makes sure that no state which the plan has read has moved on. It leaves out those of roots that check their own.
func (m *Member) CheckFresh(ctx context.Context, checksItself func(root string) bool) diag.List {
	r := m.run
	if !m.isLocked {
		_, diags := r.peek(func() (*store.Store, diag.List) { return r.openPlannedState(ctx, m.planned, toRead) })
		if r.fails(diags) {
			return diags
		}
	}
	return m.checkLinks(ctx, func(link plan.Link) bool { return checksItself(link.Root) })
}

// checkLinks makes sure that the outputs which the plan took as they were stored still are, but for the links to pass over.
func (m *Member) checkLinks(ctx context.Context, passesOver func(plan.Link) bool) diag.List {
	r := m.run
	for _, link := range m.planned.Links {
		if link.Kind != plan.AsStored || passesOver(link) {
			continue
		}
		moved, diags := builtin.MovedOutputs(ctx, r.readRemoteState, m.planned.Prior.Get(link.Addr.Current()))
		if len(moved) > 0 {
			diags = diag.Errorf("Saved plan is stale",
				"The state that %s reads has other outputs than when this plan was made. Make a new plan.", r.Mask.Instance(link.Addr))
		}
		if r.fails(diags) {
			return diag.About(link.Addr.String(), diags)
		}
	}
	return nil
}

// AcceptDoubts lets a locked root's plan repeat a create that is in doubt only if a person accepts the risk.
func (m *Member) AcceptDoubts(ctx context.Context, duplicates Duplicates) diag.List {
	var diags diag.List
	if m.course, diags = m.run.courseOf(ctx, m.planned); diags.HasErrors() {
		return diags
	}
	return m.run.acceptDoubts(ctx, m.planned, m.course, duplicates)
}

// Border returns the plan's schedule.
func (m *Member) Border(neighbours order.Neighbours) (*order.Border, diag.List) {
	return m.run.engine.Border(m.planned, neighbours)
}

// Step carries out a step in a locked root, after those before it, and returns the outcome of them all.
func (m *Member) Step(ctx context.Context, step engine.Step) (engine.Applied, diag.List) {
	r := m.run
	defer r.rest()
	var recorder state.Recorder = r.store
	if step.Before = m.applied; step.Before.State == nil && (step.Takeover == nil || step.Takeover.Stored == nil) {
		recorder = r.store.Following(m.course)
	}
	r.beginRecord(ctx, m.planned)
	r.chronicle.isCutShort = !step.Final
	var diags diag.List
	m.applied, diags = r.engine.ApplyStep(ctx, m.planned, r.ephemeralInputs(), recorder, step)
	if m.applied.Release != nil {
		r.onClose(m.applied.Release)
	}
	r.state = m.applied.State
	return m.applied, r.errorsOf(diags)
}

// EndRound adds the steps so far to the rounds.
func (m *Member) EndRound() diag.List {
	r := m.run
	if m.applied.State == nil {
		return nil
	}
	r.addRound(m.planned, m.applied)
	if !m.applied.Succeeded {
		return nil
	}
	return endRefreshedDoubts(r.store, m.planned)
}

// Finish ends the rounds, and stores and unlocks the state. The outcome holds beside errors too.
func (m *Member) Finish() (Outcome, diag.List) {
	r := m.run
	outcome := Outcome{Totals: r.rounds.Totals(), Outputs: r.state.Outputs}
	_, diags := r.finish(nil)
	m.isLocked = false
	return outcome, diags
}
