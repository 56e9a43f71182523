package wire

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/event"
	"loam/internal/engine/plan"
	"loam/internal/project"
	"loam/internal/provider/schema"
	"loam/internal/view"
	"loam/internal/view/style"
)

// Console is a project.Console that masks what it is told, and sends it on.
type Console struct {
	Root, Dir string
	Mask      *addr.Mask
	Estate    *addr.Mask             // hides the keys of all roots, any of which an option may spell; may be nil
	Sources   func() project.Sources // may be nil
	Send      func(Message)
	Answerer  func(ctx context.Context, from *Console, question project.Question) (string, error) // nil where nobody answers

	mu   sync.Mutex
	told diag.List
}

// Say sends a message in the console's name.
func (c *Console) Say(m Message) {
	m.Root, m.Dir = c.Root, c.Dir
	c.Send(m)
}

// Quoted is the function of that name, with the console's mask and sources.
func (c *Console) Quoted(list diag.List) diag.List {
	var sources project.Sources
	if len(list) > 0 && c.Sources != nil {
		sources = c.Sources()
	}
	quoted := Quoted(list, c.Mask, sources)
	for _, d := range quoted {
		d.Summary, d.Detail = c.Estate.Text(d.Summary), c.Estate.Text(d.Detail)
	}
	return quoted
}

// Line implements project.Console.
func (c *Console) Line(text string) { c.Say(Message{Line: new(c.Mask.Text(text))}) }

// Quote implements project.Console.
func (c *Console) Quote(text string) { c.Line(style.Escape(text)) }

// Diagnostics implements project.Console. For the whole estate, even an empty list releases the warnings that a view holds back.
func (c *Console) Diagnostics(list diag.List) {
	if list = c.Quoted(list); list != nil || c.Root == "" {
		c.mu.Lock()
		c.told = append(c.told, list...)
		c.mu.Unlock()
		c.Say(Message{Diagnostics: list})
	}
}

// Record implements project.Console.
func (c *Console) Record(pending diag.List) (json.RawMessage, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	options := view.Options{}
	if c.Root != "" {
		options = options.ForRoot(c.Root, c.Dir, c.Mask, nil)
	}
	return view.Record(slices.Concat(c.told, c.Quoted(pending)), options)
}

// Plan implements project.Console. An estate shows its roots' plans together.
func (c *Console) Plan(*plan.Plan, schema.Set) {}

// SavedPlan implements project.Console.
func (c *Console) SavedPlan(planned *plan.Plan) {
	c.Say(Message{SavedPlan: new(ShownOf(plan.Root{Plan: planned, Mask: c.Mask}))})
}

// Events implements project.Console.
func (c *Console) Events() event.Sink {
	return event.Masking(c.Mask, func(e event.Event) {
		if problem, ok := e.(event.Problem); ok {
			e = event.Problem{Diagnostics: Quoted(problem.Diagnostics, c.Mask, project.Sources{})}
		}
		c.Say(Message{Event: eventOf(e)})
	})
}

// Ask implements project.Console.
func (c *Console) Ask(ctx context.Context, question project.Question) (string, error) {
	if c.Answerer == nil {
		return "", errors.New("a worker asks no questions")
	}
	question.Text, question.Detail = c.Mask.Text(question.Text), c.Mask.Text(question.Detail)
	return c.Answerer(ctx, c, question)
}

// Repeat makes the call that a message of a root stands for. The sink is the console's.
func (m Message) Repeat(console project.Console, sink event.Sink) {
	switch {
	case m.Line != nil:
		console.Line(*m.Line)
	case m.Event != nil:
		m.Event.Emit(sink)
	default:
		console.Diagnostics(m.Diagnostics)
	}
}
