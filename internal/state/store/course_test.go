package store

import (
	"errors"
	"strings"
	"testing"

	"loam/internal/addr"
	"loam/internal/state"
)

// moving is a course that renames as the pairs say.
func moving(pairs ...string) Course {
	rename := strings.NewReplacer(pairs...)
	return Course{Destination: func(from addr.Instance, beside *state.State) addr.Instance {
		if to := at(rename.Replace(from.Name)); beside.Get(to) == nil || to.Name != rename.Replace(to.Name) {
			return to.Instance
		}
		return from
	}}
}

func stateOf(entries ...state.Entry) *state.State {
	s := state.New()
	for _, entry := range entries {
		s.Set(entry.Addr, entry.Object)
	}
	return s
}

// inDoubt leaves a state with the object k, whose update is in doubt, and with the named creates in doubt.
func (p *project) inDoubt(names ...string) *Store {
	s := p.open()
	p.create(s, "k", "1")
	p.ok(s.Begin(intent(state.Update, "k")))
	for _, name := range names {
		p.ok(s.Begin(intent(state.Create, name)))
	}
	s.Close()
	return p.reopen()
}

func (p *project) reopen() *Store {
	p.Helper()
	s, diags := p.tryOpen(Options{Lock: true})
	if diags.HasErrors() {
		p.Fatal(diags)
	}
	return s
}

func TestDoubtsFollowAPlan(t *testing.T) {
	importing := func(c Course, entries ...state.Entry) Course { return Course{c.Destination, entries} }
	for name, test := range map[string]struct {
		doubts string
		course Course
		prior  *state.State
		want   string
	}{
		"moved":                 {"a", moving("a", "b", "k", "l"), stateOf(put("l", "1")), "l=1 create?b update?l"},
		"its object stays":      {"", moving("k", "l"), stateOf(put("k", "1")), "k=1 update?k"},
		"another moves in":      {"a", moving("k", "a"), stateOf(put("a", "1")), "a=1 create?a update?a"},
		"its way is blocked":    {"a", moving("a", "k"), stateOf(put("k", "1")), "k=1 create?a update?k"},
		"with the one replaced": {"k", moving("k", "l"), stateOf(put("l", "1")), "l=1 create?l update?l"},
		"two bound for one":     {"a b", moving("a", "b"), stateOf(), "create?a create?b"},
		"moved and imported":    {"a", importing(moving("a", "b"), put("b", "2")), stateOf(put("b", "2")), "b=2"},
		"one import for two":    {"a b", importing(moving("a", "b"), put("b", "2")), stateOf(put("b", "2")), "b=2 create?b"},
		"imported elsewhere":    {"a", importing(moving(), put("b", "2")), stateOf(put("b", "2")), "b=2 create?a"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			s := p.inDoubt(strings.Fields(test.doubts)...)
			p.ok(s.Following(test.course).Save(test.prior))
			p.says(s.Close())
			p.has(p.reopen(), test.want)
		})
	}
}

func TestAMovedDoubtGuardsItsDestinationAndMakesPlansStale(t *testing.T) {
	p := newProject(t)
	s := p.inDoubt("a")
	before, course := s.State(), moving("a", "b")
	for name, want := range map[string]int{"a": 1, "b": 1, "b[0]": 1, "b[1]": 0, "c": 0, "k": 0} {
		got, _ := s.Repeated(course, []addr.Instance{at(name).Instance})
		if len(got) != want {
			t.Errorf("creating %s repeats %v", name, got)
		}
	}
	p.ok(s.Following(course).Save(before))
	p.says(s.CheckFresh(before.Lineage, before.Serial), "stale")
}

func TestOnlyAPersonEndsTheDoubtOfACreate(t *testing.T) {
	push := func(entries ...state.Entry) func(*project, *Store) {
		return func(p *project, s *Store) {
			next := stateOf(entries...)
			next.Lineage, next.Serial = s.State().Lineage, s.State().Serial+1
			p.ok(s.Replace(next))
		}
	}
	for name, test := range map[string]struct {
		event func(*project, *Store)
		want  string
	}{
		"a push brings it":        {push(put("a", "2")), "a=2"},
		"a push moves another in": {push(put("a", "1")), "a=1 create?a"},
		"an unrelated push":       {func(p *project, s *Store) { p.ok(s.Replace(stateOf(put("a", "2")))) }, "a=2 create?a"},
		"another tool creates it": {func(p *project, s *Store) { s.Close(); p.writeAsAnotherTool(put("a", "2")) }, "a=2 create?a"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			s := p.inDoubt("a")
			test.event(p, s)
			s.Close()
			p.has(p.reopen(), test.want)
		})
	}
}

func TestImportingTheReplacedObjectAnswersNothing(t *testing.T) {
	p := newProject(t)
	s := p.open()
	p.create(s, "a", "1")
	p.ok(s.Begin(intent(state.Create, "a"), state.Entry{Addr: at("a")}))
	crash(s)
	s = p.reopen()
	p.ok(s.SaveImported(stateOf(put("a", "1")), Course{moving().Destination, []state.Entry{put("a", "1")}}))
	p.has(s, "a=1 create?a")
}

func planMove(source, target *Store, from, to string) (*Move, error) {
	return PlanMove(source, target, at(from).Target(), at(to).Target())
}

func TestMovingByHand(t *testing.T) {
	p, other := newProject(t), newProject(t)
	s, target := p.inDoubt("a", "b"), other.open()
	for to, refusal := range map[string]string{"b": "in doubt", "k": "already has something"} {
		_, err := planMove(s, s, "a", to)
		if err == nil || !strings.Contains(err.Error(), refusal) {
			t.Errorf("a move to %s gave %v", to, err)
		}
	}
	p.ok(must(planMove(s, s, "a", "c")).Save())
	p.ok(must(planMove(s, s, "k", "b")).Save())
	p.has(s, "b=1 create?b update?b create?c")
	p.ok(must(planMove(s, target, "b", "d")).Save())
	p.says(append(s.Close(), target.Close()...))
	p.has(p.reopen(), "create?b create?c")
	other.has(other.reopen(), "d=1 create?d update?d")
}

func TestACrashDuringAMoveKeepsTheDoubtBesideItsObject(t *testing.T) {
	for fatal, finished := 0, false; !finished; fatal++ {
		p, calls := newProject(t), 0
		p.inDoubt().Close()
		p.fault = func(string) error {
			calls++
			return map[bool]error{true: errors.New("dead")}[calls > fatal]
		}
		s := p.reopen()
		finished = must(planMove(s, s, "k", "l")).Save() == nil
		crash(s)
		p.fault = nil
		got := summary(p.reopen())
		if got != "l=1 update?l" && (finished || got != "k=1 update?k") {
			t.Errorf("a crash at call %d leaves %q", fatal, got)
		}
	}
}
