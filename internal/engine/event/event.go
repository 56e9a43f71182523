// Package event is what the engine reports while it works. Views turn events into text.
package event

import (
	"time"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/plan"
)

// Event is one of the types in this package. None holds a secret that is not marked.
type Event interface{ event() }

// Sink receives events from many goroutines. It should return quickly.
type Sink func(Event)

// Verb is what is being done to an object.
type Verb uint8

// The verbs.
const (
	Refresh Verb = iota
	Import
	Read
	Create
	Update
	Destroy
	Open
	Renew
	Close
	Invoke
	List
)

// Work identifies one piece of work on an object, an action or a list.
type Work struct {
	Addr     addr.Object
	Verb     Verb
	Provider addr.Provider

	// IDKey and ID give an attribute that people know the object by, where there is one.
	IDKey, ID string
	// Invocation is set for Invoke.
	Invocation *plan.Invocation
}

// Started opens a piece of work.
type Started struct{ Work }

// Finished closes a piece of work. Its ID is that of the result.
type Finished struct {
	Work
	Elapsed time.Duration
	Failed  bool
}

// Progress is a message from an action.
type Progress struct {
	Work
	Message string
}

// ProvisionStarted opens the run of a provisioner.
type ProvisionStarted struct {
	Addr        addr.Instance
	Provisioner string
}

// ProvisionOutput is one line from a provisioner.
type ProvisionOutput struct {
	Addr              addr.Instance
	Provisioner, Line string
}

// ProvisionFinished closes the run of a provisioner.
type ProvisionFinished struct {
	Addr        addr.Instance
	Provisioner string
	Failed      bool
}

// Forgot says that an object left the state without being destroyed.
type Forgot struct{ Addr addr.Object }

// Found is a result of a query, as it arrives.
type Found struct{ *plan.Found }

// Swept closes a stretch of wide reads. Those that do not count are made again.
type Swept struct {
	Provider       addr.Provider
	Reads, Counted int
	Paused         time.Duration // from the last read's start until other calls could go on
}

// Problem carries errors as they happen. The command returns them again at its end.
type Problem struct{ Diagnostics diag.List }

// Phase is a part of a run.
type Phase string

// The phases.
const (
	Schemas  Phase = "schemas"
	Validate Phase = "validate"
	Plan     Phase = "plan"
	Apply    Phase = "apply"
)

// PhaseStarted opens a phase. Total counts the creates, updates, destroys, reads and invocations of an apply.
type PhaseStarted struct {
	Phase Phase
	Total int
}

// PhaseFinished closes a phase. After an apply, CriticalPath is the chain of work that took longest, first to last.
type PhaseFinished struct {
	Phase        Phase
	Elapsed      time.Duration
	CriticalPath []Step
}

// Step is one link of a critical path.
type Step struct {
	Name    string
	Elapsed time.Duration
}

func (Started) event()           {}
func (Finished) event()          {}
func (Progress) event()          {}
func (ProvisionStarted) event()  {}
func (ProvisionOutput) event()   {}
func (ProvisionFinished) event() {}
func (Forgot) event()            {}
func (Found) event()             {}
func (Swept) event()             {}
func (Problem) event()           {}
func (PhaseStarted) event()      {}
func (PhaseFinished) event()     {}
