package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"loam/internal/state"
)

func onRemote(t *testing.T, test func(p *project)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		p := newProject(t)
		p.remote = true
		test(p)
	})
}

// afterACrash is what the next run would find, were this one to end now.
func (p *project) afterACrash() *Store {
	s, _ := (&project{TB: p.TB, dir: p.dir}).tryOpen(Options{ReadOnly: true})
	return s
}

// postInParallel makes n objects as an apply does. It calls called for each, in place of the provider.
func postInParallel(p *project, s *Store, workers, n int, called func(state.Intent)) {
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := worker; i < n; i += workers {
				name := fmt.Sprint("a", i)
				create := intent(state.Create, name)
				if err := s.Begin(create); err != nil {
					p.Error(err)
				}
				called(create)
				deliver := s.Post(create, put(name, name))
				group.Go(func() {
					if err := deliver(); err != nil {
						p.Error(err)
					}
				})
			}
		})
	}
	group.Wait()
}

func TestQuickOperationsShareRequests(t *testing.T) {
	onRemote(t, func(p *project) {
		calls := map[string]int{}
		p.fault = func(call string) error { calls[call]++; return nil }
		s := p.open()
		postInParallel(p, s, 10, 200, func(state.Intent) { time.Sleep(rand.N(roundTrip / 2)) })
		p.ok(s.Save(s.State()))
		p.says(s.Close())
		if calls["append"] != 200/10+1 || calls["write"] != 1 || calls["remove"] != 1 {
			p.Errorf("the calls were %v", calls)
		}
		p.hasNoJournal()
	})
}

func TestNoMoreAreInDoubtThanThereAreWorkers(t *testing.T) {
	const workers = 3
	onRemote(t, func(p *project) {
		s := p.open()
		random := rand.New(rand.NewPCG(1, 0))
		var mu sync.Mutex
		pause := func() time.Duration {
			mu.Lock()
			defer mu.Unlock()
			return time.Duration(random.Int64N(int64(3 * roundTrip)))
		}
		var snapshots sync.WaitGroup
		snapshots.Go(func() {
			for range 4 {
				time.Sleep(3 * pause())
				s.snapshotInBackground()
			}
		})
		postInParallel(p, s, workers, 40, func(create state.Intent) {
			time.Sleep(pause())
			if found := p.afterACrash(); !found.HasDoubts(Doubt{Intent: create}) || len(found.Doubts()) > workers {
				p.Errorf("during the create of %s, a crash leaves %s", create.Addr, summary(found))
			}
		})
		snapshots.Wait()
		if found := p.afterACrash(); len(found.State().All()) != 40 || len(found.Doubts()) > 0 {
			p.Errorf("a crash leaves %s", summary(found))
		}
		crash(s)
	})
}

func TestAResultWaitsForNoOtherOperation(t *testing.T) {
	for took, allowed := range map[time.Duration]time.Duration{0: longestGathering, time.Minute: longestGathering / 5} {
		onRemote(t, func(p *project) {
			s := p.open()
			var both sync.WaitGroup
			for _, name := range []string{"a", "b"} {
				both.Go(func() { _ = s.Begin(intent(state.Create, name)) })
			}
			both.Wait()
			time.Sleep(took)
			began := time.Now()
			p.ok(s.Post(intent(state.Create, "a"), put("a", "1"))())
			if held := time.Since(began) - roundTrip; held > allowed {
				p.Errorf("the result of a call of %s was held for %s", took, held)
			}
			p.has(p.afterACrash(), "a=1 create?b")
			crash(s)
		})
	}
}

func TestNothingBeginsAfterAResultThatDidNotArrive(t *testing.T) {
	for _, newSegment := range []bool{false, true} {
		onRemote(t, func(p *project) {
			var failure error
			p.fault = func(string) (err error) { err, failure = failure, nil; return err }
			s := p.open()
			p.ok(s.Begin(intent(state.Create, "a")))
			failure = errors.New("down for one request")
			deliver := s.Post(intent(state.Create, "a"), put("a", "1"))
			if newSegment {
				s.rotate()
			}
			if s.Begin(intent(state.Create, "b")) == nil || deliver() == nil {
				p.Error("the failure went unnoticed")
			}
			p.has(p.afterACrash(), "create?a")
			p.ok(s.Save(s.State()))
			p.has(s, "a=1")
			crash(s)
		})
	}
}

// The last snapshot goes unnamed only where the journal would then raise no alarm.
func TestACrashBeforeTheJournalIsRemoved(t *testing.T) {
	for _, c := range []struct {
		last     func(s *Store, next *state.State)
		want     string
		warnings []string
	}{
		{func(*Store, *state.State) {}, "a=1", nil},
		{func(_ *Store, next *state.State) { next.Set(at("b"), next.Get(at("a"))); next.Set(at("a"), nil) }, "b=1", nil},
		{func(s *Store, _ *state.State) { _ = s.Begin(intent(state.Create, "b")) }, "a=1 create?b", []string{"create thing.b"}},
	} {
		onRemote(t, func(p *project) {
			var calls []string
			p.fault = func(call string) error {
				calls = append(calls, call)
				return map[string]error{"remove": errors.New("dead")}[call]
			}
			s := p.open()
			p.create(s, "a", "1")
			next := s.State()
			c.last(s, next)
			p.ok(s.Save(next))
			crash(s)
			if !slices.Contains(calls, "remove") {
				p.Fatalf("the calls were %v", calls)
			}
			p.fault = nil
			s = p.open(c.warnings...)
			p.has(s, c.want)
			s.Close()
		})
	}
}
