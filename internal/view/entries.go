package view

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/engine/plan"
	"loam/internal/view/diff"
	"loam/internal/view/explain"
	"loam/internal/view/style"
)

// category is the heading that a summary puts an entry under.
type category string

// entry is one thing in a plan, for the views that list all kinds alike.
type entry struct {
	category           category
	address, predicate string
	module             addr.ModuleInstance
	gist               []string
	causes             []explain.Sentence
	change             *plan.Change  // nil for all but a planned change of an object
	body               func() string // the diff, in the printer's style; may be nil
}

func categoryOf(c *plan.Change) category {
	if c.Action == plan.NoOp && c.Importing != nil {
		return "Import"
	}
	return [...]category{
		plan.NoOp: "Move", plan.Create: "Create", plan.Read: "Read", plan.Update: "Update", plan.Delete: "Destroy",
		plan.DeleteThenCreate: "Replace", plan.CreateThenDelete: "Replace", plan.Forget: "Forget",
	}[c.Action]
}

// captured returns a function that gives what print writes.
func (p *planPrinter) captured(print func(*planPrinter)) func() string {
	return func() string {
		var text strings.Builder
		into := *p
		into.out = &text
		print(&into)
		return text.String()
	}
}

// entries lists the whole plan by category, the most harmful first.
func (p *planPrinter) entries() []entry {
	var all []entry
	changes := slices.SortedStableFunc(slices.Values(p.shown), func(a, b *plan.Change) int {
		return strings.Compare(string(categoryOf(a)), string(categoryOf(b)))
	})
	for _, c := range byHarm(changes) {
		e := entry{
			category: categoryOf(c), address: c.Addr.String(), predicate: predicate(c, style.Style{}), module: c.Addr.Module,
			gist: p.gist(c), causes: p.explainer.Summary(c, 2), change: c, body: p.captured(func(p *planPrinter) { p.change(c) }),
		}
		if c.Action == plan.NoOp && c.Moved() {
			e.predicate = "has moved"
		}
		all = append(all, e)
	}
	for _, i := range p.plan.Changes.Invocations() {
		all = append(all, entry{
			category: "Invoke", address: i.Addr.String(), predicate: "will be invoked", module: i.Addr.Module,
			gist: []string{invocationText(i)}, body: p.captured(func(p *planPrinter) { p.action(i) }),
		})
	}
	for _, d := range p.plan.Changes.Deferred() {
		e := entry{
			category: "Deferred", address: d.Object().String(), predicate: deferralPredicate(d, style.Style{}),
			module: d.Addr.Module, gist: deferralNotes(d),
		}
		if d.Action.Destroys() { // some views show the gist alone
			e.gist = append([]string{"may be destroyed"}, e.gist...)
		}
		if d.Preview != cty.NilVal {
			e.body = p.captured(func(p *planPrinter) { p.preview(d) })
		}
		all = append(all, e)
	}
	for _, d := range p.relevantDrift() {
		all = append(all, entry{
			category: "Drift", address: d.subject(), predicate: d.predicate(), module: d.Addr.Module,
			gist: []string{d.predicate() + " outside Loam"},
			body: p.captured(func(p *planPrinter) { p.resource(d.Action, d.Addr.Resource, d.body, false) }),
		})
	}
	for _, o := range changedOutputs(p.plan) {
		all = append(all, entry{
			category: "Output", address: "output." + style.Line(o.Name),
			predicate: "will be " + explain.Done(&plan.Change{Action: o.Action}),
			body: p.captured(func(p *planPrinter) {
				p.write(diff.Symbol(o.Action, p.style), " ", style.Line(o.Name), " = ")
				diff.Printer{Out: p.out, Style: p.style}.Print(outputDifference(o), 0)
				p.write("\n")
			}),
		})
	}
	return all
}
