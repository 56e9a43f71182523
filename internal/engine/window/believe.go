package window

// During a lead, an answer that fails, warns or is off its pace may be throttling, or may be how that object always answers.
// It is taken for the latter only if it comes again in each of some trials, in which a witness of its kind does well.
// The trials of all objects feed one measure of distrust. At its limit the lead is waited out instead.
const (
	trials = 3

	forTrials, forSlowWitness, mostDistrust = 1, 4, 12
)

func (t timed) isClean() bool { return t.onTime && (t.Outcome == Confirms || t.Outcome == Differs) }

// believable returns an answer that a plan at the default width could have had.
func (w *Window) believable(read Read, answer timed) timed {
	if answer.Outcome == Fails && read.Broken.Load() {
		return answer
	}
	if answer.ahead && !answer.isClean() {
		var stands bool
		if answer, stands = w.try(read, answer); stands {
			return answer
		}
		for answer.ahead && !answer.isClean() && !w.isStopped() {
			w.awaitLevel()
			answer = w.make(read)
		}
	}
	// A quota for a long period may still be spent, by the reads that were made twice.
	if answer.Outcome == Fails && w.isWary() {
		if w.awaitCalm(read.Kind); !w.isStopped() {
			answer = w.make(read)
		}
		if answer.Outcome == Fails {
			w.locked(func() { w.wary-- })
		}
	}
	return answer
}

// try holds the trials, and reports whether the answer that it returns has stood them.
func (w *Window) try(read Read, answer timed) (_ timed, stands bool) {
	for passed := 0; w.mayTry(); {
		if passed == trials {
			w.distrustBy(forTrials)
			return answer, true
		}
		first := answer.Outcome
		if answer = w.make(read); answer.Outcome != first {
			w.distrustBy(mostDistrust)
		}
		if answer.isClean() || !answer.ahead || !w.mayTry() {
			break
		}
		witnesses := w.witnessesFor(read.Kind)
		switch witness := w.make(witnesses[passed%len(witnesses)]); {
		case witness.Outcome != Confirms:
			w.distrustBy(mostDistrust)
		case !witness.onTime:
			w.distrustBy(forSlowWitness)
			passed = 0
		default:
			passed++
		}
	}
	return answer, false
}

func (w *Window) distrustBy(amount int) { w.locked(func() { w.distrust += amount }) }

func (w *Window) mayTry() (may bool) {
	w.locked(func() { may = w.distrust < mostDistrust })
	return may && !w.isStopped()
}

func (w *Window) isWary() (wary bool) {
	w.locked(func() { wary = w.wary > 0 })
	return wary
}
