package window

import "time"

// ending is what stopped a sweep, if anything did. Its value is how much a loss of time then says against width.
type ending int

const (
	byFailure ending = 1 // of an object that is really gone
	byRefusal ending = 2 // a provider that refuses one width may do well below it
	byAlarm   ending = 4 // one that slows down is at its limit

	mostStrikes = 3
)

// ledger tells from the sweeps so far whether another is worth trying.
type ledger struct {
	gained  time.Duration // against the default width
	wasted  int           // reads that did not count
	strikes ending
}

// enter takes in a sweep. Rest is the time that the reads which it left would take at the default width.
func (l *ledger) enter(sweep Summary, ended ending, gain, rest time.Duration) {
	l.gained, l.wasted = l.gained+gain, l.wasted+sweep.Reads-sweep.Counted
	var slack time.Duration
	if ended == byFailure {
		slack = rest / 20
	}
	if gain < 0 && l.gained+slack < 0 {
		l.strikes += ended
	}
}

func (l *ledger) allowsAnother(ended ending, ceiling float64, reads int) bool {
	// Another refusal would waste about one and a half times the width, and a quota would make the plan wait for that.
	isRisky := ended == byRefusal && ceiling > 2*Narrow && float64(l.wasted)+1.5*ceiling > float64(reads)/10
	return !isRisky && ceiling >= leastGain && l.strikes <= mostStrikes
}
