package window

import (
	"time"

	"loam/internal/graph"
)

// widen makes a sweep if that is worth it, and if the jobs under way end soon: a slow one must not hold up all others.
func (w *Window) widen() {
	scouts, reads, paces := w.choose()
	worthwhile := len(scouts)+len(reads) >= Least || w.course.ceiling > 0 && len(reads) >= leastMore
	w.locked(func() { w.sinceTry = 0 })
	if !worthwhile {
		return
	}
	var longest time.Duration
	for _, pace := range paces {
		longest = max(longest, pace.overdue)
	}
	if !w.gate.alone(longest, w.sweepAll) {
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

// sweepAll runs while no job does. It ends with the provider calm.
func (w *Window) sweepAll() {
	w.scout()
	for !w.isStopped() && !w.isClosed() {
		_, reads, paces := w.choose()
		if len(reads) < leastMore {
			return
		}
		w.sweep(reads, paces)
	}
}

// A sweep that loses time, while all together have gained none, earns strikes by what ended it. An object that is really gone says little
// against width, and a provider that refuses one width may do well below it. One that slows down is at its limit.
const forFailure, forRefusal, forAlarm, mostStrikes = 1, 2, 4, 3

func (w *Window) sweep(reads []Read, paces map[string]pace) {
	s, start := &sweep{paces: paces, course: w.course}, time.Now()
	if s.ceiling == 0 {
		s.width, s.ceiling = firstWidth, widest
	}
	s.run(func() bool { return w.isStopped() || w.isClosed() }, reads)
	if s.Reads == 0 {
		return
	}
	refused := len(s.answers) < s.Reads && w.wereRefused(s.failures)
	strikes := forFailure
	if refused {
		strikes = forRefusal
	} else if s.isAlarmed() {
		strikes = forAlarm
	}
	gain := s.settle(refused) - time.Since(start)
	var slack time.Duration // a twentieth of what the rest would take at the default width
	if strikes == forFailure {
		slack = paces[reads[0].Kind].usual * time.Duration(len(reads)-s.Reads) / Narrow / 20
	}
	if w.gained += gain; gain < 0 && w.gained+slack < 0 {
		w.strikes += strikes
	}
	w.course, s.Paused = s.course, time.Since(s.lastStart)
	w.locked(func() {
		w.closed = w.closed || s.ceiling < leastGain || w.strikes > mostStrikes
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
