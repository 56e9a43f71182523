// Package timing tells where a run's time went, from the engine's events: as a report, or as OpenTelemetry spans.
package timing

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"sync"
	"text/tabwriter"
	"time"

	"loam/internal/addr"
	"loam/internal/engine/event"
)

// rows bounds each list of the report.
const rows = 10

// Report gathers events for -timings. The zero value is ready.
type Report struct {
	mu        sync.Mutex
	phases    []event.Step
	slowest   []event.Step // sorted, slowest first
	critical  []event.Step
	providers map[addr.Provider]*usage
}

func verbName(verb event.Verb) string {
	return [...]string{
		event.Refresh: "refresh", event.Import: "import", event.Read: "read", event.Create: "create", event.Update: "update",
		event.Destroy: "destroy", event.Open: "open", event.Renew: "renew",
		event.Close: "close", event.Invoke: "invoke", event.List: "list",
	}[verb]
}

func slowerFirst(a, b event.Step) int { return cmp.Compare(b.Elapsed, a.Elapsed) }

// Event is an event.Sink.
func (r *Report) Event(e event.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch e := e.(type) {
	case event.PhaseFinished:
		r.phases = append(r.phases, event.Step{Name: string(e.Phase), Elapsed: e.Elapsed})
		r.critical = append(r.critical, e.CriticalPath...)
	case event.Started:
		r.usageOf(e.Provider).start()
	case event.Swept:
		r.usageOf(e.Provider).add(e)
	case event.Finished:
		r.usageOf(e.Provider).finish()
		if at, _ := slices.BinarySearchFunc(r.slowest, event.Step{Elapsed: e.Elapsed}, slowerFirst); at < rows {
			r.slowest = slices.Insert(r.slowest, at, event.Step{Name: verbName(e.Verb) + " " + e.Addr.String(), Elapsed: e.Elapsed})
			r.slowest = r.slowest[:min(rows, len(r.slowest))]
		}
	}
}

// Print writes the phases, the providers, the slowest work and the critical path. A long path keeps its slowest steps.
func (r *Report) Print(w io.Writer) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	critical, title := r.critical, "Critical path"
	if len(critical) > rows {
		least := slices.SortedFunc(slices.Values(critical), slowerFirst)[rows-1]
		critical = slices.DeleteFunc(slices.Clone(critical), func(step event.Step) bool { return step.Elapsed < least.Elapsed })
		title += fmt.Sprintf(", the slowest of %d steps", len(r.critical))
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	section := func(title string, steps []event.Step) {
		if len(steps) > 0 {
			fmt.Fprintf(table, "\n%s:\n", title)
		}
		for _, step := range steps {
			fmt.Fprintf(table, "%.3fs\t  %s\n", step.Elapsed.Round(time.Millisecond).Seconds(), step.Name)
		}
	}
	section("Phases", r.phases)
	section("Waiting for providers", r.waits())
	section("Slowest", r.slowest)
	section(title, critical)
	return table.Flush()
}
