package conductor

import (
	"context"
	"slices"

	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/engine/order"
	"loam/internal/project"
	"loam/internal/state/history"
	"loam/workers/internal/wire"
)

func (m *member) Border(neighbours order.Neighbours) (*order.Border, diag.List) {
	border, diags := m.Mirror.Border(neighbours)
	if m.neighbours = neighbours; border != nil {
		m.schedule = border.Digest()
	}
	return border, diags
}

// Lock does nothing: each unit takes the lock for itself, and CheckFresh tries it.
func (m *member) Lock(context.Context) diag.List { return nil }

func (m *member) CheckFresh(_ context.Context, checksItself func(root string) bool) diag.List {
	m.inRun = nil
	for _, link := range m.Planned().Links {
		if checksItself(link.Root) && !slices.Contains(m.inRun, link.Root) {
			m.inRun = append(m.inRun, link.Root)
		}
	}
	a := m.call(wire.Request{Check: &wire.Check{InRun: m.inRun}})
	m.hasDoubts = a.HasDoubts
	return a.orInterrupted()
}

// AcceptDoubts deals with those that stand before the first step. So no option or answer covers one that the run itself leaves.
func (m *member) AcceptDoubts(ctx context.Context, duplicates project.Duplicates) diag.List {
	for accept := (wire.Accept{Duplicates: duplicates}); m.hasDoubts; {
		a := m.call(wire.Request{Accept: &accept})
		if a.Question == nil {
			return a.orInterrupted()
		}
		var err error
		accept.Asked = *a.Question
		if accept.Answer, err = m.seat.Project.Console.Ask(ctx, accept.Asked); err != nil {
			return a.Diagnostics
		}
	}
	return nil
}

func (m *member) Step(_ context.Context, step engine.Step) (engine.Applied, diag.List) {
	a := m.call(wire.Request{Step: &project.LoneStep{
		Step: step, Schedule: m.schedule, Upstream: m.upstream(), InRun: m.inRun,
		Signer: history.Signer{ID: m.record, User: m.site.settings.User},
	}})
	if m.setStored(nil); a.Progress != nil {
		m.rounds[len(m.rounds)-1].Progress = a.item
		if a.Progress.Applied.Stored {
			m.setStored(&a.Progress.Stored)
		}
	}
	if a.item == "" && a.Diagnostics == nil && m.hadBegun(a.unit) {
		a.Diagnostics = diag.Errorf("A step was cut off", "The run was cancelled after this root's worker was lost. "+
			"Every result that it had received is in the root's journal, and the next run names what is in doubt.")
	}
	return m.SeeStep(a.Progress), a.Diagnostics
}

func (m *member) hadBegun(unit wire.UnitID) bool {
	footprints, err := m.site.Depot.List(m.site.life, unit.Trail())
	return err != nil || len(footprints) > 0
}

func (m *member) setStored(version *project.Version) {
	m.site.mu.Lock()
	defer m.site.mu.Unlock()
	m.stored = version
}

// upstream returns the states of this round's roots that this one comes after. The order of the stages keeps those still during a step.
func (m *member) upstream() map[string]project.Version {
	m.site.mu.Lock()
	defer m.site.mu.Unlock()
	versions := map[string]project.Version{}
	for _, name := range m.neighbours.Upstream {
		if up := m.site.members[name]; slices.Contains(m.inRun, name) && up != nil && up.stored != nil {
			versions[name] = *up.stored
		}
	}
	return versions
}
