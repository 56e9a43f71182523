// Package view is everything that a person or a program reads.
//
// A View reports on one run, as text or as a stream of JSON messages. Whole documents are
// functions: text ones here, JSON in jsonview, the page in htmlview. None shows a secret to a person.
package view

import (
	"cmp"
	"encoding/json"
	"io"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/event"
	"loam/internal/engine/plan"
	"loam/internal/provider/schema"
	"loam/internal/state"
	"loam/internal/view/diagview"
	"loam/internal/view/style"
)

// Sources is what diagnostics quote from: the loader's files, and the configuration once there is one.
type Sources = diagview.Sources

// Options tell where a view writes, and how.
type Options struct {
	Stdout, Stderr io.Writer
	// Sources is asked at each diagnostic. It may be nil.
	Sources func() Sources
	// Mask hides secret keys in all but events, which come masked. It may be nil.
	Mask *addr.Mask
	// Root is set for one root of an estate; see ForRoot.
	Root Root

	Program string // that its hints name; empty for loam
	Alias   Alias
	Color   bool
	Width   int // of the terminal; 0 where there is none

	JSON            bool // -json: New returns a *Stream
	Live            bool // Stdout is a terminal that can redraw its last lines
	Concise         bool // -concise
	CompactWarnings bool // -compact-warnings
	EachWarning     bool // -consolidate-warnings=false
	Setup           bool // the command is init, so each root tells all that it sets up and installs
	InAutomation    bool // suggest no commands
}

// View reports on a run. It is safe for concurrent use. Only Event leaves output in a buffer, and only for a moment.
type View interface {
	// Event is an event.Sink.
	Event(e event.Event)
	// Diagnostics prints errors to Stderr and warnings to Stdout. A Stream prints both to Stdout.
	Diagnostics(list diag.List)
	// Line prints a line of text, or a "log" message.
	Line(text string)
	// Plan shows a new plan.
	Plan(p *plan.Plan, schemas schema.Set)
	// NextStep follows a plan with changes that is not applied now. The paths are those of -out and -generate-config-out.
	NextStep(planPath, generatedPath string)
	// SavedPlan precedes the apply of a plan file. Only a Stream lists its changes again.
	SavedPlan(p *plan.Plan)
	// Applied prints "Apply complete!" or "Destroy complete!".
	Applied(mode plan.Mode, totals plan.Totals)
	// Outputs prints the root's outputs after an apply or a refresh.
	Outputs(outputs map[string]state.Output)
	// Flush writes out the events so far. Call it before a prompt or an exit.
	Flush()

	// Within returns a view on the same screen, for options from ForRoot. All that it prints names the root.
	Within(options Options) View
	// PlanRoots is Plan for an estate.
	PlanRoots(roots []plan.Root)
	// AppliedRoots ends the apply of an estate that has begun, whether or not it is complete.
	AppliedRoots(mode plan.Mode, roots []plan.RootOutcome, isComplete bool)
}

// New returns a *Text, or for -json a *Stream that has announced its version.
func New(options Options) View {
	if options.JSON {
		return NewStream(options)
	}
	return NewText(options)
}

func (o Options) style() style.Style { return style.Style{Color: o.Color, Width: o.Width} }

func (o Options) mask() *addr.Mask { return cmp.Or(o.Mask, &addr.Mask{}) }

func (o Options) describe(list diag.List) []diagview.Diagnostic {
	var sources Sources
	if o.Sources != nil && len(list) > 0 {
		sources = o.Sources()
	}
	sources.Mask = o.Mask
	described := diagview.Describe(list, sources)
	for i := range described {
		o.Root.claim(&described[i], sources)
	}
	return described
}

func (o Options) describeForPeople(list diag.List) []diagview.Diagnostic {
	if !o.EachWarning {
		list = diagview.Consolidate(list)
	}
	return o.describe(list)
}

// Record returns the diagnostics as a screen shows them, for plan.File.
func Record(list diag.List, options Options) (json.RawMessage, error) {
	return json.Marshal(options.describeForPeople(list))
}
