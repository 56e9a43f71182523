package window

import (
	"slices"
	"sync/atomic"
	"time"

	"loam/internal/graph"
)

// longestCalm bounds the wait for a quota to come back. Most are counted by the second or by the minute.
const longestCalm = 90 * time.Second

// witnessesFor returns reads that confirmed before, of the kind if there are any: a quota may be for one kind alone.
func (w *Window) witnessesFor(kind string) []Read {
	w.mu.Lock()
	defer w.mu.Unlock()
	if k := w.kinds[kind]; k != nil && len(k.witnesses) > 0 {
		return slices.Clone(k.witnesses)
	}
	return slices.Clone(w.witnesses)
}

// awaitCalm repeats witnesses, one at a time and ever more slowly, until one does not fail.
// That takes at least one read's time, in which a rate limit makes room for the default width again.
func (w *Window) awaitCalm(kind string) {
	witnesses, start, pause := w.witnessesFor(kind), time.Now(), leastLatency
	for try := 0; !w.isStopped() && w.make(witnesses[try%len(witnesses)]).Outcome == Fails; try++ {
		if time.Since(start) > longestCalm {
			if !w.gaveUp.Swap(true) {
				w.Stuck()
			}
			return
		}
		w.sleep(pause)
		pause = min(pause+pause/2, longestCalm/20)
	}
}

func (w *Window) sleep(pause time.Duration) {
	select {
	case <-w.Context.Done():
	case <-time.After(pause):
	}
}

// areBroken tells whether a sweep's failures are real: each fails again just before witnesses of its kind do well.
// One witness would prove little, since a spent quota may let a call through now and then.
// It leaves the provider calm: unless the default width works at once, the lead is waited out.
func (w *Window) areBroken(failures []attempt) bool {
	var recovered, unwell atomic.Bool
	var again graph.Group
	expect := func(read Read, outcome Outcome, otherwise *atomic.Bool) {
		again.Go(func() {
			if w.isStopped() || w.make(read).Outcome != outcome {
				otherwise.Store(true)
			}
		})
	}
	for some := range slices.Chunk(failures, Narrow/2) {
		for _, failure := range some {
			expect(failure.Read, Fails, &recovered)
		}
		w.sleep(leastLatency)
		for i := range Narrow - len(some) {
			known := w.witnessesFor(some[i%len(some)].Kind)
			expect(known[i%len(known)], Confirms, &unwell)
		}
		if again.Wait(); unwell.Load() {
			w.awaitLevel()
			w.awaitCalm(some[0].Kind)
		}
		if unwell.Load() || recovered.Load() {
			return false
		}
	}
	for _, failure := range failures {
		failure.Broken.Store(true)
	}
	return true
}
