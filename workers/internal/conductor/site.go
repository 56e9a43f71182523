package conductor

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/estate"
	"loam/internal/estate/layout"
	"loam/internal/graph"
	"loam/internal/project"
	"loam/workers/internal/flow"
	"loam/workers/internal/wire"
)

// site is the estate.Site of a run.
type site struct {
	*conductor
	layout *layout.Layout // nil for a saved plan
}

// Survey asks a worker of each queue, since a root may need variables that only those have.
func (s *site) Survey(ctx context.Context, found *layout.Layout, since *string) (*layout.Layout, layout.Sieve, diag.List) {
	byQueue := map[string][]string{}
	for _, r := range found.Roots {
		queue := cmp.Or(r.Queue, flow.DefaultQueue)
		byQueue[queue] = append(byQueue[queue], r.Name)
	}
	queues := slices.Sorted(maps.Keys(byQueue))
	answers := make([]answer, len(queues))
	var asking graph.Group
	for i, queue := range queues {
		asking.Go(func() {
			answers[i] = s.call("@"+queue, wire.Request{Queue: queue, Survey: &wire.Survey{Roots: byQueue[queue]}}, func(wire.Message) {})
		})
	}
	asking.Wait()
	surveys, changed := map[string]project.Survey{}, map[string]bool{}
	for i, a := range answers {
		if diags := a.orInterrupted(); diags.HasErrors() {
			return nil, nil, diags
		}
		for at, name := range byQueue[queues[i]] {
			surveys[name] = a.Surveys[at]
		}
		for _, name := range a.Changed {
			changed[name] = true
		}
	}
	var ordered []project.Survey
	for _, r := range found.Roots {
		ordered = append(ordered, surveys[r.Name])
	}
	var diags diag.List
	s.layout, diags = found.Surveyed(ctx, ordered)
	return s.layout, func(_ context.Context, roots []*layout.Root) ([]*layout.Root, diag.List) {
		return slices.DeleteFunc(slices.Clone(roots), func(r *layout.Root) bool { return since != nil && !changed[r.Name] }), nil
	}, diags
}

func (s *site) IsBehind(ctx context.Context, seat estate.Seat, counts func(root string, moved []string) bool) bool {
	a := s.newMember(seat).callKnowing(ctx, func(heard wire.Heard) wire.Request {
		return wire.Request{Behind: &wire.Heard{Places: heard.Places}}
	})
	isBehind := a.IsBehind || a.orInterrupted().HasErrors()
	for root, moved := range a.Moved {
		isBehind = isBehind || counts(root, moved)
	}
	return isBehind
}

// Join leaves all to the root's first plan.
func (s *site) Join(_ context.Context, seat estate.Seat, _ plan.Mode) (estate.Member, diag.List) {
	return s.newMember(seat), nil
}

func (s *site) Rejoin(ctx context.Context, seat estate.Seat, part estate.SavedPart) (estate.Member, diag.List) {
	m := s.newMember(seat)
	diags := m.beginRound(ctx, m.call(wire.Request{Rejoin: &part}))
	if diags.HasErrors() {
		return nil, diags
	}
	return m, diags
}
