// Package sim has two providers whose every answer follows from the request and a World, so that two tools which
// make the same calls end in the same state: sim on protocol 6, and old on SDKv2 and protocol 5.
//
// Their items exist only in the state. An item's id is NAME@STEP, of the step that made it, and its serial is the
// step that last wrote it.
package sim

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// The providers' addresses.
const (
	Source    = "loam.test/loam/sim"
	OldSource = "loam.test/loam/old"
)

// Mishap is something that happens outside the tool.
type Mishap string

const (
	Vanish     Mishap = "vanish"      // items made before the step are gone
	Drift      Mishap = "drift"       // items last written before the step have another note and tags
	Republish  Mishap = "republish"   // lookups give another result from the step on
	FailCreate Mishap = "fail-create" // this and the rest hold for one step
	FailAfter  Mishap = "fail-after"  // a create fails, but leaves its item
	FailUpdate Mishap = "fail-update"
	FailDelete Mishap = "fail-delete"
	FailRead   Mishap = "fail-read"
)

// Event is a mishap that befalls the name, and each name that goes on from it with a dash.
type Event struct {
	Mishap Mishap
	Name   string
	Step   int
}

// World is what lies outside at one step. The providers only add to its record of calls.
type World struct {
	Step    int
	Events  []Event
	Service Service

	mu    sync.Mutex
	calls []string
	crowd atomic.Int64
}

// Service says how sim's reads are served. The zero value answers all at once.
type Service struct {
	Latency time.Duration
	Width   int // a read beyond it finds nothing; 0 is no limit
}

// serve waits as long as a read takes, and reports whether it was admitted.
func (w *World) serve() bool {
	defer w.crowd.Add(-1)
	admitted := int(w.crowd.Add(1)) <= w.Service.Width || w.Service.Width == 0
	time.Sleep(w.Service.Latency)
	return admitted
}

// Calls lists, sorted, the calls that had an effect.
func (w *World) Calls() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Sorted(slices.Values(w.calls))
}

func (w *World) record(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls = append(w.calls, fmt.Sprintf(format, args...))
}

// latest returns the last step at which the mishap befell the name, or 0.
func (w *World) latest(mishap Mishap, name string) (step int) {
	for _, e := range w.Events {
		if e.Mishap == mishap && (name == e.Name || strings.HasPrefix(name, e.Name+"-")) {
			step = max(step, e.Step)
		}
	}
	return step
}

func (w *World) failure(mishap Mishap, name string) error {
	if w.latest(mishap, name) == w.Step {
		return fmt.Errorf("%s: %s", mishap, name)
	}
	return nil
}

func (w *World) newID(name string) string { return fmt.Sprint(name, "@", w.Step) }

// find tells what is known of the item with this id.
func (w *World) find(id string) (name string, exists bool) {
	name, made, _ := strings.Cut(id, "@")
	step, err := strconv.Atoi(made)
	return name, err == nil && step >= w.latest(Vanish, name)
}

// drifted returns the note that the item was given outside, if that came after its last write.
func (w *World) drifted(name string, serial int) (note string, ok bool) {
	step := w.latest(Drift, name)
	return fmt.Sprint("drift", step), step > serial
}

// lookUp depends on the query without showing it, since that may be a secret.
func (w *World) lookUp(name, query, region string) string {
	return fmt.Sprintf("%s%x.%d", region, crc32.ChecksumIEEE([]byte(query))>>16, w.latest(Republish, name))
}

// secretOf is a value that a provider makes and marks as sensitive.
func secretOf(id string) string { return "CANARY-of-" + id }
