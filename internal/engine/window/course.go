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
	witnesses []Read        // the latest that did
}

// pace is the range of times in which the reads of a kind come unless they are throttled.
type pace struct{ soonest, usual, overdue time.Duration }

type paces map[string]pace

// of gives a kind that has not been timed the slowest pace, and no lower bound.
func (p paces) of(kind string) pace {
	known, ok := p[kind]
	if !ok {
		for _, other := range p {
			known.usual, known.overdue = max(known.usual, other.usual), max(known.overdue, other.overdue)
		}
	}
	return known
}

// pacesOf allows twice the usual time, or up to four times where the provider's reads scatter at the default width too.
func pacesOf(kinds map[string]*kind) paces {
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
	factor, all := min(max(2, scatter*scatter), 4), paces{}
	for name, k := range kinds {
		if k.usual >= leastLatency {
			all[name] = pace{time.Duration(float64(k.usual) / factor / 1.5), k.usual, time.Duration(float64(k.usual)*factor) + jitter}
		}
	}
	return all
}

// course steers the width by the answers, and watches them for a sign of throttling.
type course struct {
	width, ceiling float64
	growth         float64 // for each good answer

	suspicion float64
	since     time.Time // from when the odd answers put others in doubt
}

// firstCourse is the bolder the more reads there are: they make up for the ones that are lost when the width overshoots.
func firstCourse(reads int) course {
	return course{width: firstWidth, ceiling: widest, growth: min(max(0.2, float64(reads)/1800), 0.6)}
}

func (c *course) isAlarmed() bool { return c.suspicion >= alarm }

// good takes in an answer that confirmed in time. While answers take no longer, their rate grows with the width.
func (c *course) good(elapsed, usual time.Duration) {
	if c.isAlarmed() {
		return
	}
	c.suspicion = max(0, c.suspicion-forgiveness)
	if elapsed <= usual*5/4 {
		c.width = min(c.ceiling, c.width+c.growth)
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
