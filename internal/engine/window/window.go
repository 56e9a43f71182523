// Package window refreshes the objects of a slow provider many at a time, as long as that changes no result.
//
// A plan begins at the default width, and shows the window each refresh. Once these prove slow and many more are to come, a sweep
// makes the rest ahead of time and wide, while the provider gets no other call. A sweep only ever confirms what is stored.
// Whatever else it finds, or finds under a sign of throttling, it forgets, and the plan reads that object as it would have.
package window

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// Narrow is the default width, at which every answer is believed.
	Narrow = 10
	// Least is the number of reads that the first sweep needs, so that one which fails costs the plan about a tenth of its time.
	Least = 128
	// leastMore is the number that a later one needs.
	leastMore = 3 * Narrow

	widest = 100
	// leastGain is the narrowest that is worth a sweep.
	leastGain = Narrow * 5 / 4
	// Below this a provider computes and does not wait, so width gains nothing.
	leastLatency = 10 * time.Millisecond
)

// Outcome is what a read says of the stored object.
type Outcome uint8

// The outcomes.
const (
	Confirms Outcome = iota
	Differs
	Fails // with an error, or by finding no object: throttling can look like either
)

// Read refreshes one object. It has no effect on the plan but through Keep, so it may be made any number of times.
type Read struct {
	Kind    string // reads of one kind take about the same time; one without a kind is neither timed nor used as a witness
	Prepare func() // a sweep calls it before it starts the clock
	Make    func() Answer
	Broken  *atomic.Bool // one for each object; set once its read has failed again while the provider was calm
}

// Answer is the result of a read.
type Answer struct {
	Outcome Outcome
	Keep    func()
}

// Window governs the calls to one provider, under all its configurations. The exported fields do not change once it is in use.
// The methods of a nil Window do what they are given, and no more.
type Window struct {
	Context context.Context // once it ends, no read starts
	// Backlog lists the reads that the plan is yet to make, and that no sweep has prepared.
	Backlog func() []Read
	// Turn is held during a sweep. The windows that share it share one cap on their width.
	Turn *sync.Mutex
	// Swept is told of each sweep.
	Swept func(Summary)
	// Stuck is called once, where reads that worked before a sweep go on failing, so that no answer can be believed.
	Stuck func()

	gate  gate
	stuck atomic.Bool

	// These are guarded by Turn.
	course  course        // zero before the first sweep
	gained  time.Duration // by all sweeps, against the default width
	strikes int           // for the sweeps that lost time

	mu        sync.Mutex
	kinds     map[string]*kind
	witnesses []Read // the latest that confirmed at the default width
	sinceTry  int    // slow reads at the default width since a sweep was last considered
	patience  int    // how many of them the next needs beyond Narrow
	closed    bool
	wary      int // how many failures are yet to be borne out before one is taken at its word
}

// Summary is what came of one sweep.
type Summary struct {
	Reads, Counted, Widest int
	Paused                 time.Duration // from the last read's start until other calls could go on
}

// Work runs a job that calls the provider. It waits for a sweep that is under way, and may make one afterwards.
func (w *Window) Work(job func()) {
	if w == nil {
		job()
		return
	}
	w.gate.pass(job)
	if w.isDue() && w.Turn.TryLock() {
		defer w.Turn.Unlock()
		if w.isDue() {
			w.widen()
		}
	}
}

// Read makes a read at the default width, inside a job. A sweep may have used up a quota, so after one a failure is tried again.
func (w *Window) Read(read Read) {
	if w == nil {
		read.Make().Keep()
		return
	}
	answer := w.observe(read)
	if answer.Outcome == Fails && w.isWary() && !read.Broken.Load() {
		w.awaitCalm()
		if !w.isStopped() {
			answer = read.Make()
		}
		if answer.Outcome == Fails {
			w.locked(func() { w.wary-- })
		}
	}
	answer.Keep()
}

// Close lets no further read go wide.
func (w *Window) Close() {
	if w != nil {
		w.locked(func() { w.closed = true })
	}
}

func (w *Window) observe(read Read) Answer {
	start := time.Now()
	answer := read.Make()
	elapsed := time.Since(start)
	if read.Kind == "" {
		return answer
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.kinds == nil {
		w.kinds = map[string]*kind{}
	}
	if w.kinds[read.Kind] == nil {
		w.kinds[read.Kind] = &kind{}
	}
	k := w.kinds[read.Kind]
	if k.confirms = answer.Outcome == Confirms; k.confirms {
		k.latencies, w.witnesses = keepLatest(k.latencies, elapsed), keepLatest(w.witnesses, read)
		k.usual = slices.Sorted(slices.Values(k.latencies))[(len(k.latencies)-1)/2]
		if k.usual >= leastLatency {
			w.sinceTry++
		}
	}
	return answer
}

func keepLatest[T any](list []T, latest T) []T {
	return append(list[max(0, len(list)+1-2*Narrow):], latest)
}

func (w *Window) locked(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *Window) isDue() (due bool) {
	w.locked(func() { due = !w.closed && w.sinceTry >= Narrow+w.patience })
	return due
}

func (w *Window) isClosed() (closed bool) {
	w.locked(func() { closed = w.closed })
	return closed
}

func (w *Window) isWary() (wary bool) {
	w.locked(func() { wary = w.wary > 0 })
	return wary
}

func (w *Window) isStopped() bool { return w.Context.Err() != nil || w.stuck.Load() }
