package store

import (
	"errors"
	"testing"

	"loam/internal/state"
	"loam/internal/state/backend"
)

func (p *project) openUnlocked() *Store {
	p.Helper()
	s, diags := p.tryOpen(Options{})
	if diags.HasErrors() {
		p.Fatal(diags)
	}
	return s
}

func TestWithoutALockOpeningWritesNothing(t *testing.T) {
	for name, locks := range map[string][2]bool{"neither locks": {false, false}, "the first": {true, false}, "the second": {false, true}} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			running, _ := p.tryOpen(Options{Lock: locks[0]})
			p.create(running, "a", "1")
			p.ok(running.Begin(intent(state.Create, "b")))
			p.fault = func(call string) error {
				t.Errorf("the second run called %s", call)
				return nil
			}
			second, diags := p.tryOpen(Options{Lock: locks[1]})
			p.says(diags, "still at work", "create thing.b")
			p.says(second.Close())
			p.fault = nil
			p.ok(running.Finish(intent(state.Create, "b"), put("b", "2")))
			p.says(running.Close())
			p.has(p.open(), "a=1 b=2")
		})
	}
}

func TestASignOfLifeKeepsASecondWriterOut(t *testing.T) {
	for name, sign := range map[string]func(*Store){
		"a beat":     (*Store).beat,
		"a snapshot": (*Store).snapshotInBackground,
		"its end":    func(s *Store) { s.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			running := p.openUnlocked()
			p.create(running, "a", "1")
			second := p.openUnlocked()
			sign(running)
			for _, err := range []error{second.Save(state.New()), second.Begin(intent(state.Create, "b")), second.Record(put("b", "2"))} {
				if !errors.Is(err, errAnotherRun) {
					t.Errorf("got %v", err)
				}
			}
			p.says(append(second.Close(), running.Close()...))
			p.has(p.open(), "a=1")
		})
	}
}

func TestAJournalThatStandsStillIsTakenOver(t *testing.T) {
	p := newProject(t)
	s := p.openUnlocked()
	p.create(s, "a", "1")
	p.ok(s.Begin(intent(state.Create, "b")))
	crash(s)
	s = p.openUnlocked()
	p.ok(s.Accept(s.Doubts()))
	p.create(s, "b", "2")
	p.says(s.Close())
	p.hasNoJournal()
	p.has(p.open(), "a=1 b=2")
}

func TestARunThatIsOvertakenLeavesItsResults(t *testing.T) {
	p := newProject(t)
	slow := p.openUnlocked()
	p.ok(slow.Begin(intent(state.Create, "a")))
	second := p.openUnlocked()
	p.create(second, "b", "2")
	p.ok(second.Begin(intent(state.Create, "c")))
	second.Close()
	_ = slow.Finish(intent(state.Create, "a"), put("a", "1")) // its segment is gone, which it may or may not notice
	if err := slow.Save(slow.State()); !errors.Is(err, backend.ErrChanged) {
		t.Fatalf("got %v", err)
	}
	p.says(slow.Close(), "Do not push")
	s, diags := p.tryOpen(Options{Lock: true})
	p.says(diags, "Another tool", "create thing.a", `thing.a, with the id "1"`)
	p.says(diags[2:], "recovered.tfstate")
	p.push(s, "recovered.tfstate")
	p.has(s, "a=1 b=2 create?c")
}

func TestTwoRunsThatDieSideBySideBothCount(t *testing.T) {
	p := newProject(t)
	first, second := p.openUnlocked(), p.openUnlocked()
	p.ok(errors.Join(first.takeOver(), second.takeOver()))
	p.create(first, "a", "1")
	p.create(second, "a", "2")
	if got := summary(p.reopen()); got != "a=1 create?a2" && got != "a=2 create?a1" {
		t.Errorf("got %q", got)
	}
}
