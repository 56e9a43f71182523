package conductor

import (
	"cmp"
	"context"
	"path"
	"slices"

	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/engine/event"
	"loam/internal/engine/order"
	"loam/internal/estate"
	"loam/internal/project"
	"loam/internal/state/backend"
	"loam/internal/view/style"
	"loam/workers/internal/wire"
)

// member is an estate.Member whose work is done by units. Its mirror answers the rest.
type member struct {
	*project.Mirror
	site   *site
	seat   estate.Seat
	events event.Sink

	rounds  []wire.Round
	carried []wire.Item[wire.Result]
	written []string        // the files that those hold
	places  []backend.Place // those that it has been found to name
	needs   []wire.Need     // the plans that it has been found to read
	outlook *engine.Outlook

	neighbours order.Neighbours
	schedule   []byte
	inRun      []string
	hasDoubts  bool
	record     string           // the ID of its record in the history
	stored     *project.Version // nil where a step has left that unknown; guarded by the conductor's lock
}

func (s *site) newMember(seat estate.Seat) *member {
	m := &member{Mirror: seat.Project.Mirror(), site: s, seat: seat, events: seat.Project.Console.Events()}
	for _, edge := range seat.Edges {
		if edge.Reads {
			m.places = append(m.places, s.layout.Root(edge.Upstream).Place)
			m.needs = append(m.needs, wire.Need{Root: edge.Upstream, Reader: edge.Range})
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.members[seat.Name] = m
	return m
}

// call adds the root's memory to a request, and takes in what any result may have.
func (m *member) call(request wire.Request) answer {
	p := m.seat.Project
	request.Queue, request.Rounds, request.Carried, request.Hidden = m.seat.Queue, m.rounds, m.carried, p.Mask.Hidden()
	a := m.site.call(m.seat.Name, request, func(message wire.Message) { message.Repeat(p.Console, m.events) })
	if p.Mask.Hide(a.Hidden...); a.Files != nil {
		m.carried = append(m.carried, a.item)
	}
	for _, file := range a.Files {
		if path.Base(file.Path) != ".terraform.lock.hcl" && !slices.Contains(m.written, file.Path) {
			m.written = append(m.written, file.Path)
		}
	}
	return a
}

// callKnowing tells a unit what the files show of the other roots. If that was not all that it had to know, it asks again with more.
func (m *member) callKnowing(ctx context.Context, request func(wire.Heard) wire.Request) answer {
	heard := wire.Heard{Places: map[backend.Place]wire.Neighbour{}, Outlooks: map[string]wire.Awaited{}}
	for {
		for _, need := range m.needs {
			if _, isHeard := heard.Outlooks[need.Root]; !isHeard {
				outlook, diags := m.seat.Estate.Await(ctx, need.Root, need.Reader)
				heard.Outlooks[need.Root] = wire.Awaited{Outlook: outlook, Diagnostics: diags}
			}
		}
		for _, place := range m.places {
			name, isPlanned := m.seat.Estate.RootAt(place)
			heard.Places[place] = wire.Neighbour{Name: name, IsPlanned: isPlanned}
		}
		a := m.call(request(heard))
		mistaken := slices.DeleteFunc(a.Places, func(place backend.Place) bool {
			name, _ := m.seat.Estate.RootAt(place)
			return name == ""
		})
		if len(mistaken)+len(a.Needs) == 0 {
			return a
		}
		m.places, m.needs = append(m.places, mistaken...), append(m.needs, a.Needs...)
	}
}

func (m *member) Plan(ctx context.Context, request engine.PlanRequest) diag.List {
	return m.beginRound(ctx, m.callKnowing(ctx, func(heard wire.Heard) wire.Request {
		return wire.Request{Plan: &wire.Plan{Options: request.Options, Unreviewed: request.Unreviewed, After: request.After, Heard: heard}}
	}))
}

func (m *member) beginRound(ctx context.Context, a answer) diag.List {
	if m.outlook, m.record = a.Outlook, cmp.Or(m.record, string(a.unit.Run)+"-"+a.unit.Key()); a.Draft != nil {
		m.rounds = append(m.rounds, wire.Round{Draft: a.item})
		m.setStored(new(project.Memory{{Draft: a.Draft}}.Stored()))
	}
	return append(a.orInterrupted(), m.SeePlan(ctx, a.Draft)...)
}

func (m *member) Outlook() (*engine.Outlook, diag.List) { return m.outlook, nil }

func (m *member) Judge(_ context.Context, gates project.Gates) diag.List {
	if gates.IsEmpty() {
		return nil
	}
	return m.judged(m.call(wire.Request{Judge: &gates}))
}

func (m *member) Expect(_ context.Context, path string, part []byte, approves bool) diag.List {
	return m.judged(m.call(wire.Request{Expect: &wire.Expect{Path: path, Part: part, Approves: approves}}))
}

func (m *member) judged(a answer) diag.List {
	m.SeeRefusal(cmp.Or(m.Planned().Refused, a.Refused))
	return a.orInterrupted()
}

func (m *member) Seal(_ context.Context, environment []byte) ([]byte, diag.List) {
	if m.written != nil {
		m.seat.Project.Console.Diagnostics(diag.Warnf("The plan file lacks what planning wrote",
			"Planning wrote %s, and a later run starts from a clean checkout. If the apply needs that, approve it with "+
				"\"loam-worker apply -expect=FILE\", which plans afresh.", style.List(m.written)))
	}
	told, err := m.seat.Project.Console.Record(nil)
	if err != nil {
		return nil, diag.FromError("Failed to write plan file", err)
	}
	a := m.call(wire.Request{Seal: &wire.Seal{Refused: m.Planned().Refused, Diagnostics: told, Environment: environment}})
	return a.Sealed, diag.Errors(a.orInterrupted())
}
