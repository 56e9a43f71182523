package window

import (
	"slices"
	"time"
)

const (
	firstWidth = Narrow * 3 / 2
	// jitter is what a busy machine adds to any read.
	jitter = 25 * time.Millisecond
	// alarm is how many odd answers, close together, are a sign of throttling. Eight good ones make up for one.
	alarm, forgiveness = 5, 1.0 / 8
)

// kind is what the latest reads at the default width say of their kind.
type kind struct {
	latencies []time.Duration
	usual     time.Duration // their median
	confirms  bool          // the last did
}

// pace is the range of times in which the reads of a kind come unless they are throttled.
type pace struct{ soonest, usual, overdue time.Duration }

// pacesOf allows twice the usual time, or up to four times where the provider's reads scatter at the default width too.
func pacesOf(kinds map[string]*kind) map[string]pace {
	ratios := []float64{1}
	for _, k := range kinds {
		for _, latency := range k.latencies {
			if latency != k.usual && k.usual >= leastLatency {
				ratios = append(ratios, float64(max(latency, k.usual))/float64(min(latency, k.usual)))
			}
		}
	}
	slices.Sort(ratios)
	scatter := ratios[len(ratios)*4/5]
	factor, paces := min(max(2, scatter*scatter), 4), map[string]pace{}
	for name, k := range kinds {
		paces[name] = pace{time.Duration(float64(k.usual) / factor / 1.5), k.usual, time.Duration(float64(k.usual)*factor) + jitter}
	}
	return paces
}

// course steers the width by the answers, and watches them for a sign of throttling.
type course struct {
	width, ceiling float64

	suspicion float64
	since     time.Time // from when the odd answers put others in doubt
}

func (c *course) isAlarmed() bool { return c.suspicion >= alarm }

// good takes in an answer that confirmed in time. While answers take no longer, their rate grows with the width.
func (c *course) good(elapsed, usual time.Duration) {
	if c.isAlarmed() {
		return
	}
	c.suspicion = max(0, c.suspicion-forgiveness)
	if elapsed <= usual*5/4 {
		c.width = min(c.ceiling, c.width+0.5)
	} else if elapsed > usual*3/2 {
		c.width = max(Narrow, c.width-0.5)
	}
}

func (c *course) odd(since time.Time) {
	if c.suspicion == 0 || since.Before(c.since) {
		c.since = since
	}
	c.suspicion++
}
