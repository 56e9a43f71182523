package window_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"loam/internal/engine/window"
	"loam/internal/graph"
)

// planning reads objects as a plan does: on ten workers, each unless a sweep has confirmed it.
type planning struct {
	api   *api
	truth []window.Outcome
	kinds int
	also  func(*window.Window) // runs beside the workers

	found   []window.Outcome
	elapsed time.Duration
	sweeps  []window.Summary
	stuck   atomic.Bool
}

func (p *planning) run(t *testing.T, wide bool, seed uint64) *planning {
	synctest.Test(t, func(t *testing.T) {
		p.api.random, p.found = rand.New(rand.NewPCG(seed, 0)), make([]window.Outcome, len(p.truth))
		taken, known := make([]atomic.Bool, len(p.truth)), make([]bool, len(p.truth))
		broken := make([]atomic.Bool, len(p.truth))
		readOf := func(i int) window.Read {
			return window.Read{
				Kind: strconv.Itoa(i * max(1, p.kinds) / len(p.truth)), Prepare: func() { taken[i].Store(true) }, Broken: &broken[i],
				Make: func() window.Answer {
					outcome := p.api.read(p.truth[i])
					return window.Answer{Outcome: outcome, Keep: func() { p.found[i], known[i] = outcome, true }}
				},
			}
		}
		w := &window.Window{
			Context: t.Context(), Turn: &sync.Mutex{}, Swept: func(s window.Summary) { p.sweeps = append(p.sweeps, s) },
			Stuck: func() { p.stuck.Store(true) },
			Backlog: func() (reads []window.Read) {
				for i := range taken {
					if !taken[i].Load() {
						reads = append(reads, readOf(i))
					}
				}
				return reads
			},
		}
		if !wide {
			w = nil
		}
		var beside sync.WaitGroup
		defer beside.Wait()
		if p.also != nil {
			beside.Go(func() { p.also(w) })
		}
		start, workers := time.Now(), graph.NewPool(window.Narrow)
		defer workers.Close()
		workers.Each(len(p.truth), func(i int) {
			w.Work(func() {
				if taken[i].Store(true); !known[i] {
					w.Read(readOf(i))
				}
			})
		})
		p.elapsed = time.Since(start)
	})
	return p
}

func objects(n int, seed uint64, drifted, gone float64) []window.Outcome {
	truth, random := make([]window.Outcome, n), rand.New(rand.NewPCG(seed, 1))
	for i := range truth {
		if draw := random.Float64(); draw < gone {
			truth[i] = window.Fails
		} else if draw < gone+drifted {
			truth[i] = window.Differs
		}
	}
	return truth
}

// The clock is virtual, so these times are exact.
func TestSameResultsAsAtTheDefaultWidth(t *testing.T) {
	for name, c := range map[string]struct {
		limits        limits
		drifted, gone float64
		kinds         int
		most          map[int]float64 // for a number of objects, the time against that at the default width
	}{
		"no limit":                  {limits: limits{requests: 2}, most: map[int]float64{100: 1, 200: 0.4, 1000: 0.16}},
		"scattered times":           {limits: limits{spread: 0.7}, most: map[int]float64{1000: 0.4}},
		"many kinds":                {limits: limits{spread: 0.3}, kinds: 30, most: map[int]float64{1000: 0.6}},
		"some drift":                {drifted: 0.02, gone: 0.003, most: map[int]float64{1000: 0.4}},
		"much drift":                {drifted: 0.3, gone: 0.3, most: map[int]float64{1000: 1.1}},
		"fails above 20":            {limits: limits{width: 20}, drifted: 0.01, most: map[int]float64{125: 1, 200: 1.05, 1000: 0.8}},
		"fails above 20, some gone": {limits: limits{width: 20, refusesAtOnce: true}, gone: 0.006, most: map[int]float64{300: 1.15, 1000: 0.9}},
		"one in twenty gone":        {gone: 0.05, most: map[int]float64{300: 1.1, 1000: 1.05}},
		"fails at once":             {limits: limits{width: 20, refusesAtOnce: true}, most: map[int]float64{160: 1, 1000: 0.7}},
		"fails above 10":            {limits: limits{width: 10}, most: map[int]float64{500: 1.1}},
		"one call at a time":        {limits: limits{serial: true}, most: map[int]float64{160: 1.02}},
		"rate":                      {limits: limits{rate: 80, burst: 80}, gone: 0.003, most: map[int]float64{1000: 1.1}},
		"quota":                     {limits: limits{quota: 400, period: 5 * time.Second}, most: map[int]float64{1000: 1.15}},
		"retries":                   {limits: limits{requests: 2, rate: 50, burst: 50, retries: true}, most: map[int]float64{500: 1.1}},
		"retries and gives up": {
			limits: limits{rate: 80, burst: 80, retries: true, swallows: true}, drifted: 0.05, most: map[int]float64{1000: 1.15},
		},
		"gives up at once": {limits: limits{width: 20, refusesAtOnce: true, swallows: true}, drifted: 0.05, most: map[int]float64{500: 1.1}},
	} {
		for n, most := range c.most {
			t.Run(fmt.Sprint(name, "/", n), func(t *testing.T) {
				for seed := range uint64(4) {
					truth := objects(n, seed, c.drifted, c.gone)
					narrow := (&planning{api: &api{limits: c.limits}, truth: truth, kinds: c.kinds}).run(t, false, seed)
					wide := (&planning{api: &api{limits: c.limits}, truth: truth, kinds: c.kinds}).run(t, true, seed)
					if !slices.Equal(wide.found, truth) {
						t.Errorf("seed %d: a result is wrong", seed)
					}
					if ratio := float64(wide.elapsed) / float64(narrow.elapsed); ratio > most || wide.api.widest > 100 {
						t.Errorf("seed %d: %.2f times the time, at a width of %d: %+v", seed, ratio, wide.api.widest, wide.sweeps)
					}
				}
			})
		}
	}
}

func TestOtherCallsNeverMeetWideReads(t *testing.T) {
	p := &planning{api: &api{limits: limits{width: 40, refusesAtOnce: true}}, truth: make([]window.Outcome, 1000)}
	p.also = func(w *window.Window) {
		for range 40 {
			w.Work(func() {
				p.api.request()
				p.api.mu.Lock()
				defer p.api.mu.Unlock()
				if p.api.flying > window.Narrow {
					t.Errorf("%d reads beside a job", p.api.flying)
				}
			})
		}
	}
	if p.run(t, true, 0); p.api.widest != 40 {
		t.Errorf("the width was %d", p.api.widest)
	}
}

func TestALongJobDoesNotHoldUpTheReads(t *testing.T) {
	p := &planning{api: &api{}, truth: make([]window.Outcome, 1000)}
	p.also = func(w *window.Window) { w.Work(func() { time.Sleep(time.Hour) }) }
	if p.run(t, true, 0); p.elapsed > 110*latency || p.api.widest > window.Narrow {
		t.Errorf("%s at a width of %d", p.elapsed, p.api.widest)
	}
}

func TestAClosedWindowStaysNarrow(t *testing.T) {
	p := &planning{api: &api{}, truth: make([]window.Outcome, 300), also: (*window.Window).Close}
	if p.run(t, true, 0); p.api.widest > window.Narrow {
		t.Errorf("the width was %d", p.api.widest)
	}
}

func TestAQuotaThatStaysSpentIsReported(t *testing.T) {
	p := &planning{api: &api{limits: limits{quota: 200, period: time.Hour}}, truth: make([]window.Outcome, 300)}
	if !p.run(t, true, 0).stuck.Load() || p.elapsed > 2*time.Minute {
		t.Errorf("stuck: %t, after %s", p.stuck.Load(), p.elapsed)
	}
}
