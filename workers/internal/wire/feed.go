package wire

import (
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/cli"
	"loam/internal/diag"
	"loam/internal/engine/event"
	"loam/internal/engine/plan"
	"loam/internal/estate"
	"loam/internal/project"
)

// Page is a stretch of what a run shows. A conductor that starts afresh says all again, under its own Try.
type Page struct {
	Try      int
	Messages []Message
}

// Message is one call of a console, so it has one of the parts after Dir. Only plans and outputs hold secrets that are not masked.
type Message struct {
	Root, Dir string // empty for the whole estate

	Line        *string
	Diagnostics diag.List
	Event       *Event
	SavedPlan   *Shown
	Plans       *[]Shown
	Notice      string // about the run itself
	Question    *Question
	End         *End
}

// Question is the Number'th of its run.
type Question struct {
	project.Question
	Number int
}

// Answer is a person's line.
type Answer struct{ Text, User string }

// End is the last message.
type End struct {
	Order       cli.Order // without its files and gates
	Result      estate.Result
	Diagnostics diag.List
}

// Shown is a plan.Root, as far as a screen needs it.
type Shown struct {
	Name, Dir          string
	Upstream, HeldUpBy []string
	Failed             bool
	File               *plan.File
	Schemas            []project.ProviderSchema
	Hidden             []string
}

// ShownOf is the reverse of Shown.Root.
func ShownOf(r plan.Root) Shown {
	s := Shown{Name: r.Name, Dir: r.Dir, Upstream: r.Upstream, HeldUpBy: r.HeldUpBy, Failed: r.Failed}
	if r.Plan != nil {
		s.File, s.Schemas, s.Hidden = &plan.File{Plan: r.Plan}, project.SchemasOf(r.Plan, r.Schemas), r.Mask.Hidden()
	}
	return s
}

// Root returns it for a screen, and tells the mask its keys.
func (s Shown) Root(mask *addr.Mask) plan.Root {
	r := plan.Root{Name: s.Name, Dir: s.Dir, Upstream: s.Upstream, HeldUpBy: s.HeldUpBy, Failed: s.Failed, Mask: mask}
	if mask.Hide(s.Hidden...); s.File != nil {
		r.Plan, r.Schemas = s.File.Plan, project.SchemaSet(s.Schemas)
	}
	return r
}

// Event holds one of the events of a plan or an apply.
type Event struct {
	Started           *event.Started
	Finished          *event.Finished
	Progress          *event.Progress
	ProvisionStarted  *event.ProvisionStarted
	ProvisionOutput   *event.ProvisionOutput
	ProvisionFinished *event.ProvisionFinished
	Forgot            *event.Forgot
	Swept             *event.Swept
	Problem           *event.Problem
	PhaseStarted      *event.PhaseStarted
	PhaseFinished     *event.PhaseFinished
}

func eventOf(e event.Event) *Event {
	own := &Event{
		pick[event.Started](e), pick[event.Finished](e), pick[event.Progress](e),
		pick[event.ProvisionStarted](e), pick[event.ProvisionOutput](e), pick[event.ProvisionFinished](e),
		pick[event.Forgot](e), pick[event.Swept](e), pick[event.Problem](e), pick[event.PhaseStarted](e), pick[event.PhaseFinished](e),
	}
	if work := own.work(); work != nil && work.Invocation != nil { // no view of an event shows its settings
		bare := *work.Invocation
		bare.Config, work.Invocation = cty.NilVal, &bare
	}
	return own
}

func pick[T event.Event](e event.Event) *T {
	if own, ok := e.(T); ok {
		return &own
	}
	return nil
}

func (e *Event) work() *event.Work {
	switch {
	case e.Started != nil:
		return &e.Started.Work
	case e.Finished != nil:
		return &e.Finished.Work
	case e.Progress != nil:
		return &e.Progress.Work
	}
	return nil
}

// Emit gives the event to a sink, which may be nil.
func (e *Event) Emit(sink event.Sink) {
	emit(sink, e.Started)
	emit(sink, e.Finished)
	emit(sink, e.Progress)
	emit(sink, e.ProvisionStarted)
	emit(sink, e.ProvisionOutput)
	emit(sink, e.ProvisionFinished)
	emit(sink, e.Forgot)
	emit(sink, e.Swept)
	emit(sink, e.Problem)
	emit(sink, e.PhaseStarted)
	emit(sink, e.PhaseFinished)
}

func emit[T event.Event](sink event.Sink, e *T) {
	if sink != nil && e != nil {
		sink(*e)
	}
}
