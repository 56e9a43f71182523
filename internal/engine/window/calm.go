package window

import (
	"slices"
	"sync/atomic"
	"time"

	"loam/internal/graph"
)

// longestCalm bounds the wait for a quota to come back. Most are counted by the second or by the minute.
const longestCalm = 90 * time.Second

// awaitCalm repeats reads that confirmed before, one at a time and ever more slowly, until one does not fail.
// That takes at least one read's time, in which a rate limit makes room for the default width again.
// It reports whether the first succeeded.
func (w *Window) awaitCalm() (wasCalm bool) {
	w.mu.Lock()
	witnesses := slices.Clone(w.witnesses)
	w.mu.Unlock()
	start, pause := time.Now(), leastLatency
	for try := 0; !w.isStopped(); try++ {
		if witnesses[try%len(witnesses)].Make().Outcome != Fails {
			return try == 0
		}
		if time.Since(start) > longestCalm {
			if !w.stuck.Swap(true) {
				w.Stuck()
			}
			break
		}
		select {
		case <-w.Context.Done():
		case <-time.After(pause):
			pause = min(pause+pause/2, longestCalm/20)
		}
	}
	return false
}

// wereRefused awaits calm, and tells whether the failures came of the width. A few that fail again while the provider is calm did not.
func (w *Window) wereRefused(failures []attempt) bool {
	var refused atomic.Bool
	var again graph.Group
	if len(failures) > Narrow/2 {
		failures = nil
		refused.Store(true)
	}
	for _, failure := range failures {
		again.Go(func() {
			if w.isStopped() || failure.Make().Outcome != Fails {
				refused.Store(true)
			}
		})
	}
	wasCalm := w.awaitCalm()
	again.Wait()
	if refused.Load() || !wasCalm && len(failures) > 0 {
		return true
	}
	for _, failure := range failures {
		failure.Broken.Store(true)
	}
	return false
}
