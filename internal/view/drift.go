package view

import (
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/engine/plan"
	"loam/internal/view/diff"
	"loam/internal/view/style"
)

// drifted is a change made outside Loam.
type drifted struct {
	*plan.Change
	body *diff.Node
}

func (d drifted) predicate() string {
	switch d.Action {
	case plan.Delete:
		return "has been deleted"
	case plan.NoOp:
		return "has moved to " + d.Addr.String()
	default:
		return "has changed"
	}
}

func (d drifted) subject() string {
	if d.Action == plan.NoOp {
		return d.Previous.String()
	}
	return d.Addr.String()
}

// relevantDrift returns all drift in refresh-only mode, and otherwise that which the changes refer to.
func (p *planPrinter) relevantDrift() []drifted {
	if len(p.plan.Drift) == 0 {
		return nil
	}
	relevant := map[addr.Instance][]cty.Path{}
	for _, a := range p.plan.Relevant {
		relevant[a.Resource] = append(relevant[a.Resource], a.Path)
	}
	var all []drifted
	for _, c := range p.plan.Drift {
		if p.plan.Mode.OnlyReads() {
			all = append(all, drifted{c, p.difference(c)})
			continue
		}
		paths := relevant[c.Addr.Instance]
		if !c.Addr.Key.IsNone() {
			paths = append(paths[:len(paths):len(paths)], relevant[c.Addr.At(addr.Key{})]...)
		}
		if len(paths) == 0 {
			continue
		}
		if body := diff.Drift(p.block(c.Provider, c.Addr.Instance), c.Before, c.After, paths); body.Changed() {
			all = append(all, drifted{c, body})
		}
	}
	return all
}

func (p *planPrinter) driftTitle() {
	p.write("\n", p.style.Paint(style.BoldCyan, "Note:"), p.style.Paint(style.Bold, " Objects have changed outside of Loam"), "\n")
}

// drift prints what changed outside Loam, and reports whether there was any to print.
func (p *planPrinter) drift() bool {
	all := p.relevantDrift()
	if len(all) == 0 {
		return false
	}
	p.driftTitle()
	p.paragraph("These objects are no longer as the state records them, which may bear on this plan:")
	for _, d := range all {
		p.write("\n", p.style.Paint(style.Bold, "  # "+d.subject()), " ", d.predicate(), "\n")
		if d.Moved() && d.Action != plan.NoOp {
			p.write("  # (moved from ", d.Previous.String(), ")\n")
		}
		p.resource(d.Action, d.Addr.Resource, d.body, false)
	}
	p.write("\n")
	if p.plan.Mode.OnlyReads() {
		p.paragraph("A refresh-only plan undoes none of this. Applying it updates the state, and leaves the objects alone.")
	} else {
		p.paragraph("The plan below may undo these changes. To keep one, make it in the configuration too, or list it in ignore_changes.")
	}
	return true
}

// conciseDrift is drift with a line for each object.
func (p *planPrinter) conciseDrift() bool {
	all := p.relevantDrift()
	for i, d := range all {
		if i == 0 {
			p.driftTitle()
		}
		p.write("    ", d.subject(), " ", d.predicate(), "\n")
	}
	return len(all) > 0
}
