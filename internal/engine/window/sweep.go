package window

import (
	"slices"
	"sync"
	"time"

	"loam/internal/graph"
)

// sweep makes reads wide until all are done, or one fails, or there is a sign of throttling, or width proves to gain nothing.
type sweep struct {
	window *Window // whose paces do not change during a sweep

	mu   sync.Mutex
	room sync.Cond
	course
	Summary
	flying    int
	lastStart time.Time
	inVain    bool
	answers   []goodAnswer
	failures  []attempt
}

type attempt struct {
	Read
	began time.Time
	width int // the reads under way, with this one
}

type goodAnswer struct {
	Answer
	came  time.Time
	usual time.Duration
}

// run returns once all that it started has ended.
func (s *sweep) run(reads []Read) {
	var running graph.Group
	defer running.Wait()
	s.room.L = &s.mu
	s.mu.Lock()
	defer s.mu.Unlock()
	start, trial := time.Now(), max(5*Narrow, len(reads)/5)
	for _, read := range reads {
		for s.flying >= int(s.width) {
			s.room.Wait()
		}
		if trial > 0 && len(s.answers) >= trial {
			s.inVain, trial = worthOf(s.answers) < time.Since(start)*11/10, 0
		}
		if s.isAlarmed() || s.inVain || len(s.failures) > 0 || !s.window.maySweep() {
			return
		}
		s.flying++
		s.Reads, s.Widest, s.lastStart = s.Reads+1, max(s.Widest, s.flying), time.Now()
		next := attempt{Read: read, width: s.flying}
		running.Go(func() { s.make(next) })
	}
}

func (s *sweep) make(read attempt) {
	defer s.update(func() { s.flying-- })
	read.Prepare()
	read.began = time.Now()
	pace, noted := s.window.paces.of(read.Kind), make(chan struct{})
	// A provider that retries shows each throttled read as late, so the answers until now were not.
	late := time.AfterFunc(pace.overdue, func() {
		s.update(func() { s.odd(time.Now()) })
		close(noted)
	})
	answer := s.window.make(read.Read)
	came, isLate := time.Now(), !late.Stop()
	if isLate {
		<-noted
	}
	s.update(func() {
		switch elapsed := came.Sub(read.began); {
		case answer.Outcome == Fails:
			s.failures = append(s.failures, read)
		case isLate:
		case answer.Outcome != Confirms || elapsed < pace.soonest: // a refusal is quick
			s.odd(read.began)
		default:
			s.good(elapsed, pace.usual)
			s.answers = append(s.answers, goodAnswer{answer.Answer, came, pace.usual})
		}
	})
}

func (s *sweep) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.room.Signal()
}

// settle keeps the answers that came before any sign, and lowers the ceiling after one. Refused says that the failures are one.
// It returns their worth.
func (s *sweep) settle(refused bool) time.Duration {
	until := time.Now()
	if s.isAlarmed() {
		until, s.ceiling = s.since, s.width/2
	}
	for _, failure := range s.failures {
		if refused && failure.began.Before(until) {
			until, s.ceiling = failure.began, min(s.ceiling, float64(failure.width)*0.85)
		}
	}
	if s.inVain {
		s.ceiling = Narrow
	}
	kept := slices.DeleteFunc(s.answers, func(answer goodAnswer) bool { return answer.came.After(until) })
	for _, answer := range kept {
		answer.Keep()
	}
	s.Counted, s.width, s.suspicion = len(kept), min(s.width, s.ceiling), 0
	return worthOf(kept)
}

// worthOf returns the time that the answers would have taken at the default width.
func worthOf(answers []goodAnswer) (worth time.Duration) {
	for _, answer := range answers {
		worth += answer.usual / Narrow
	}
	return worth
}
