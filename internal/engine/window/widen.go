package window

import (
	"time"

	"loam/internal/graph"
)

// widen makes a sweep if that is worth it, and if the jobs under way end soon: a slow one must not hold up all others.
func (w *Window) widen() {
	scouts, reads, paces := w.choose()
	worthwhile := len(scouts)+len(reads) >= Least || w.course.ceiling > 0 && len(reads) >= 3*Narrow
	w.locked(func() { w.sinceTry = 0 })
	if !worthwhile {
		return
	}
	var longest time.Duration
	for _, pace := range paces {
		longest = max(longest, pace.overdue)
	}
	if !w.gate.alone(longest, w.sweep) {
		w.locked(func() { w.patience = 2*w.patience + 4*Narrow })
	}
}

// choose picks from the backlog the reads that could gain from width. The first of a kind that is new is a scout.
func (w *Window) choose() (scouts, reads []Read, paces map[string]pace) {
	backlog, scouted := w.Backlog(), map[string]bool{}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, read := range backlog {
		switch k := w.kinds[read.Kind]; {
		case k == nil && !scouted[read.Kind]:
			scouted[read.Kind], scouts = true, append(scouts, read)
		case k == nil || k.confirms && k.usual >= leastLatency:
			reads = append(reads, read)
		}
	}
	return scouts, reads, pacesOf(w.kinds)
}

// sweep runs while no job does. It ends with the provider calm.
func (w *Window) sweep() {
	w.scout()
	_, reads, paces := w.choose()
	s, start := &sweep{paces: paces, course: w.course}, time.Now()
	isFirst := s.ceiling == 0
	if isFirst {
		s.width, s.ceiling = firstWidth, widest
	}
	s.run(func() bool { return w.isStopped() || w.isClosed() }, reads)
	if s.Reads == 0 {
		return
	}
	refused := len(s.answers) < s.Reads && w.wereRefused(s.failures)
	w.gained += s.settle(refused) - time.Since(start)
	w.course, s.Paused = s.course, time.Since(s.lastStart)
	w.locked(func() {
		// A provider that refuses some width may do well below it, so that first loss is no reason to give up.
		w.closed = w.closed || s.ceiling < leastGain || w.gained < 0 && (!isFirst || !refused)
		w.wary = Narrow
	})
	w.Swept(s.Summary)
}

// scout learns, at the default width, the pace of each kind that the plan has not come to yet.
func (w *Window) scout() {
	scouts, _, _ := w.choose()
	pool := graph.NewPool(Narrow)
	defer pool.Close()
	pool.Each(len(scouts), func(index int) {
		if !w.isStopped() {
			scouts[index].Prepare()
			if answer := w.observe(scouts[index]); answer.Outcome == Confirms {
				answer.Keep()
			}
		}
	})
}
