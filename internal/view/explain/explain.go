// Package explain puts the causes of a plan's changes into words, and traces them to their roots.
package explain

import (
	"slices"
	"strconv"

	"loam/internal/addr"
	"loam/internal/engine/plan"
	"loam/internal/view/style"
)

// spelledOut is how many steps of a long chain are told before the sentence skips to the root.
const spelledOut = 3

// Part is a piece of a sentence.
type Part struct {
	Text   string
	Code   bool         // a name from the configuration
	Change *plan.Change // the change that the name leads to, or nil
}

// Sentence is text with names and links.
type Sentence []Part

// String puts names in backticks.
func (s Sentence) String() string {
	text := make([]byte, 0, 256)
	for _, part := range s {
		if part.Code {
			text = append(append(append(text, '`'), part.Text...), '`')
		} else {
			text = append(text, part.Text...)
		}
	}
	return style.Line(string(text))
}

// Explainer explains the changes of one plan. Each chain is followed once, so explaining all of them is linear.
type Explainer struct {
	changes *plan.Changes
	roots   map[*plan.Change]root
}

// root is where a change's first cause leads in the end, and in how many steps.
type root struct {
	change *plan.Change
	steps  int
}

// New returns an Explainer for one goroutine.
func New(changes *plan.Changes) *Explainer { return &Explainer{changes, map[*plan.Change]root{}} }

// Done says what happens to an object: "replaced".
func Done(c *plan.Change) string {
	switch {
	case c.Action == plan.NoOp && c.Importing != nil:
		return "imported"
	case c.Action == plan.NoOp && c.Moved():
		return "moved"
	}
	return [...]string{
		plan.NoOp: "unchanged", plan.Create: "created", plan.Read: "read during apply", plan.Update: "updated", plan.Delete: "destroyed",
		plan.DeleteThenCreate: "replaced", plan.CreateThenDelete: "replaced", plan.Forget: "forgotten",
	}[c.Action]
}

// Source returns the change that the cause leads on to, or nil.
func (e *Explainer) Source(cause plan.Cause) *plan.Change {
	if cause.Kind == plan.CauseInherited {
		return nil // it explains the order, not the change
	}
	if e.isPast(cause) {
		return nil
	}
	return e.changes.Of(cause.Source.Current())
}

// isPast reports whether the cause is a change that an earlier round made, and that this plan therefore lacks.
func (e *Explainer) isPast(cause plan.Cause) bool {
	source := e.changes.Of(cause.Source.Current())
	return source != nil && source.Action == plan.NoOp && (cause.Kind == plan.CauseTrigger || cause.Kind == plan.CauseUpstream)
}

// Direct returns the causes of the change itself, without those of its order.
func Direct(c *plan.Change) []plan.Cause {
	return slices.DeleteFunc(slices.Clone(c.Causes), func(cause plan.Cause) bool { return cause.Kind == plan.CauseInherited })
}

func first(c *plan.Change) (plan.Cause, bool) {
	for _, cause := range c.Causes {
		if cause.Kind != plan.CauseInherited {
			return cause, true
		}
	}
	return plan.Cause{}, false
}

func (e *Explainer) root(c *plan.Change) root {
	if known, ok := e.roots[c]; ok {
		return known
	}
	e.roots[c] = root{change: c} // ends a loop, should a damaged plan hold one
	if cause, ok := first(c); ok && e.Source(cause) != nil {
		above := e.root(e.Source(cause))
		e.roots[c] = root{above.change, above.steps + 1}
	}
	return e.roots[c]
}

// Summary returns at most limit traced causes, and the source of an inherited order.
// It leaves out what the diff shows by itself: an edit that causes no replacement.
func (e *Explainer) Summary(c *plan.Change, limit int) []Sentence {
	var traced, inherited []Sentence
	for _, cause := range c.Causes {
		switch {
		case cause.Kind == plan.CauseInherited && inherited == nil:
			inherited = []Sentence{e.Inherited(cause)}
		case cause.Kind == plan.CauseInherited || len(traced) == limit:
		case c.Action.IsReplace() || cause.Kind != plan.CauseEdit && (c.Action != plan.Create || cause.Kind == plan.CauseDrift):
			traced = append(traced, e.trace(c, cause))
		}
	}
	return append(traced, inherited...)
}

// Inherited says where a create_before_destroy comes from.
func (e *Explainer) Inherited(cause plan.Cause) Sentence {
	return append(Sentence{{Text: "create_before_destroy is inherited from "}, e.name(cause.Source)}, at(cause)...)
}

func (e *Explainer) trace(c *plan.Change, cause plan.Cause) Sentence {
	sentence := append(make(Sentence, 0, 24), Part{Text: Done(c) + " because "})
	for step := 1; ; step++ {
		source := e.Source(cause)
		sentence = append(sentence, e.link(c, cause, step > 1, source == nil || len(source.Causes) == 0)...)
		if source == nil || step > spelledOut+1 {
			return sentence
		}
		if top := e.root(source); step >= spelledOut-1 && top.steps > 1 {
			sentence = append(sentence, Part{Text: ", and " + strconv.Itoa(top.steps) + " steps further back because "})
			source, step = top.change, spelledOut+1
			sentence = append(sentence, e.name(source.Addr.Instance), Part{Text: " is " + Done(source)})
		}
		next, ok := first(source)
		if !ok {
			return sentence
		}
		c, cause, sentence = source, next, append(sentence, Part{Text: ", because "})
	}
}

// Step words one cause of c, with its place, and without what caused its source.
func (e *Explainer) Step(c *plan.Change, cause plan.Cause) Sentence {
	return e.link(c, cause, true, true)
}

// link words a cause. Its attribute is "its" where the sentence has just named the object.
func (e *Explainer) link(c *plan.Change, cause plan.Cause, its, placed bool) Sentence {
	subject := func(whole, predicate string) Sentence {
		switch {
		case cause.Attribute == "":
			return Sentence{{Text: whole + predicate}}
		case its:
			return Sentence{{Text: "its "}, {Text: cause.Attribute, Code: true}, {Text: predicate}}
		default:
			return Sentence{{Text: cause.Attribute, Code: true}, {Text: predicate}}
		}
	}
	var s Sentence
	switch cause.Kind {
	case plan.CauseDrift:
		s = subject("it", " changed outside Loam")
		if c.Action == plan.Create {
			s = Sentence{{Text: "it was deleted outside Loam"}}
		}
	case plan.CauseTaint:
		s = Sentence{{Text: "it is tainted"}}
	case plan.CauseRequest:
		s = Sentence{{Text: "-replace names it"}}
	case plan.CauseProvider:
		s = subject("it", " is changed by the provider")
	case plan.CauseUnknown:
		s = subject("its configuration", " is unknown")
	case plan.CauseUpstream:
		s = subject("its configuration", " gets a new value")
	case plan.CauseTrigger:
		s = Sentence{{Text: "its replace_triggered_by fires"}}
	case plan.CauseDependsOn:
		s = Sentence{{Text: "a depends_on holds it back"}}
	default:
		s = subject("its configuration", " changed")
	}
	if placed {
		s = append(s, at(cause)...)
	}
	if cause.Source == (addr.Instance{}) {
		return s
	}
	outcome := " changes"
	if source := e.Source(cause); source != nil {
		outcome = " is " + Done(source)
	} else if e.isPast(cause) {
		outcome = " changed in an earlier round"
	}
	return append(s, Part{Text: ", because "}, e.name(cause.Source), Part{Text: outcome})
}

func (e *Explainer) name(i addr.Instance) Part {
	return Part{i.String(), true, e.changes.Of(i.Current())}
}

func at(cause plan.Cause) Sentence {
	if cause.Place.Filename == "" {
		return nil
	}
	return Sentence{{Text: " (" + cause.Place.Filename + ":" + strconv.Itoa(cause.Place.Start.Line) + ")"}}
}

// Effect is a change that another one causes.
type Effect struct {
	Change *plan.Change
	Cause  plan.Cause
}

// Effects maps each change to those that it causes directly, in the plan's order.
func (e *Explainer) Effects() map[*plan.Change][]Effect {
	effects := map[*plan.Change][]Effect{}
	for _, c := range e.changes.All() {
		for _, cause := range c.Causes {
			source := e.Source(cause)
			if known := effects[source]; source != nil && (len(known) == 0 || known[len(known)-1].Change != c) {
				effects[source] = append(known, Effect{c, cause})
			}
		}
	}
	return effects
}
