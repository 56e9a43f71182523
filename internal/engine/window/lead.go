package window

import "time"

// A sweep gets ahead of the default width, and so may use up a quota that a plan at that width would never reach. While the provider
// has had more reads than such a plan could have made, the window has a lead, and doubts each answer that looks like throttling.
// Once the lead is waited out, no span of time that ends now holds more reads than the default width allows.

// charge adds a read to the lead, if there is one or a sweep is making it. The caller holds mu.
func (w *Window) charge(start time.Time, usual time.Duration) (charged time.Duration) {
	if w.sweeping || start.Before(w.level) {
		charged = usual / Narrow
		w.level = w.level.Add(charged)
	}
	return charged
}

func (w *Window) refund(charged time.Duration) { w.locked(func() { w.level = w.level.Add(-charged) }) }

func (w *Window) setSweeping(sweeping bool) {
	w.locked(func() {
		if w.sweeping = sweeping; sweeping && w.level.Before(time.Now()) {
			w.level = time.Now()
		}
	})
}

func (w *Window) lead() (lead time.Duration) {
	w.locked(func() { lead = time.Until(w.level) })
	return lead
}

// awaitLevel waits out the lead, to which others may still be adding.
func (w *Window) awaitLevel() {
	for lead := w.lead(); lead > 0 && !w.isStopped(); lead = w.lead() {
		w.sleep(min(lead, time.Second))
	}
}
