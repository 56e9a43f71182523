package view

import (
	"cmp"
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/engine/plan"
	"loam/internal/view/diff"
	"loam/internal/view/style"
)

const namesShown = 6 // of the attributes that an update changes

// harm orders actions by how much a reader needs to see them.
func harm(a plan.Action) int {
	return [...]int{
		plan.Delete: 0, plan.DeleteThenCreate: 1, plan.CreateThenDelete: 1, plan.Forget: 2,
		plan.Update: 3, plan.Create: 4, plan.Read: 5, plan.NoOp: 6,
	}[a]
}

func byHarm(changes []*plan.Change) []*plan.Change {
	worstFirst := func(a, b *plan.Change) int { return cmp.Compare(harm(a.Action), harm(b.Action)) }
	return slices.SortedStableFunc(slices.Values(changes), worstFirst)
}

// concise prints a line for each change. Destroys come first in each module, and their modules before the others.
func (p *planPrinter) concise() {
	var modules []addr.ModuleInstance
	inModule := map[addr.ModuleInstance][]*plan.Change{}
	for _, c := range byHarm(p.shown) {
		if inModule[c.Addr.Module] == nil {
			modules = append(modules, c.Addr.Module)
		}
		inModule[c.Addr.Module] = append(inModule[c.Addr.Module], c)
	}
	for _, module := range modules {
		p.write("\n", p.style.Paint(style.Bold, cmp.Or(module.String(), "Root module")), "\n")
		for _, c := range inModule[module] {
			symbol := diff.Symbol(c.Action, p.style)
			if c.Action == plan.Forget {
				symbol = " " + symbol
			}
			p.write(symbol, " ", c.Addr.String())
			if remarks := p.remarks(c); len(remarks) > 0 {
				p.write("  ", p.style.Paint(style.Grey, "# "+strings.Join(remarks, "; ")))
			}
			p.write("\n")
		}
	}
	for n, i := range p.plan.Changes.Invocations() {
		if n == 0 {
			p.write("\n", p.style.Paint(style.Bold, "Actions"), "\n")
		}
		p.write("    ", i.Addr.String(), "  ", p.style.Paint(style.Grey, "# "+invocationText(i)), "\n")
	}
}

func invocationText(i *plan.Invocation) string {
	if i.Event == "" {
		return "invoked by -invoke"
	}
	return "invoked " + strings.Replace(string(i.Event), "_", " the ", 1) + " of " + i.Trigger.String()
}

// remarks says in a few words what a change is about, and why it happens.
func (p *planPrinter) remarks(c *plan.Change) []string {
	remarks := p.gist(c)
	for _, sentence := range p.explainer.Summary(c, 1) {
		remarks = append(remarks, sentence.String())
	}
	return remarks
}

// gist is remarks without the causes.
func (p *planPrinter) gist(c *plan.Change) []string {
	var gist []string
	switch {
	case c.Action == plan.Update:
		names := p.difference(c).ChangedNames()
		if len(names) > namesShown {
			names = append(names[:namesShown], counted("%d more", len(names)-namesShown))
		}
		if len(names) > 0 {
			gist = append(gist, strings.Join(names, ", "))
		}
	case c.Action == plan.NoOp && c.Moved():
		gist = append(gist, "moved from "+c.Previous.String())
	case c.Action == plan.NoOp:
		gist = append(gist, "imported")
	}
	return append(gist, notes(c)...)
}
