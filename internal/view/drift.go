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

func (d drifted) notes() []string {
	if d.Moved() && d.Action != plan.NoOp {
		return []string{"moved from " + d.Previous.String()}
	}
	return nil
}

func (d drifted) print(p *planPrinter) { p.resource(d.Action, d.Addr.Resource, d.body, false) }

// drift returns all drift in refresh-only mode, and otherwise that which the changes refer to.
func (r *report) drift() []drifted {
	if len(r.plan.Drift) == 0 {
		return nil
	}
	relevant := map[addr.Instance][]cty.Path{}
	for _, a := range r.plan.Relevant {
		relevant[a.Resource] = append(relevant[a.Resource], a.Path)
	}
	var all []drifted
	for _, c := range r.plan.Drift {
		if r.plan.Mode.OnlyReads() {
			all = append(all, drifted{c, r.difference(c)})
			continue
		}
		paths := relevant[c.Addr.Instance]
		if !c.Addr.Key.IsNone() {
			paths = append(paths[:len(paths):len(paths)], relevant[c.Addr.At(addr.Key{})]...)
		}
		if len(paths) == 0 {
			continue
		}
		if body := diff.Drift(r.block(c.Provider, c.Addr.Instance), c.Before, c.After, paths); body.Changed() {
			all = append(all, drifted{c, body})
		}
	}
	return all
}

// drifted prints what changed outside Loam, and reports whether there was any to print.
func (p *planPrinter) drifted() bool {
	all := p.drift()
	if len(all) == 0 {
		return false
	}
	title := " Objects have changed outside of " + p.alias.name()
	p.write("\n", p.style.Paint(style.BoldCyan, "Note:"), p.style.Paint(style.Bold, title), "\n")
	if p.concise {
		for _, d := range all {
			p.briefly(plan.NoOp, d.subject()+" "+d.predicate(), d.notes())
		}
	} else {
		p.driftInFull(all)
	}
	if p.alias != "" { // tfcmt takes the note to end with a line that starts so, and crashes without one
		p.write("\nUnless you have made equivalent changes to your configuration, a normal plan may undo these.\n")
	}
	return true
}

func (p *planPrinter) driftInFull(all []drifted) {
	p.paragraph("These objects are no longer as the state records them, which may bear on this plan:")
	for _, d := range all {
		p.write("\n", p.style.Paint(style.Bold, "  # "+d.subject()), " ", d.predicate(), "\n")
		for _, note := range d.notes() {
			p.write("  # (", note, ")\n")
		}
		d.print(p)
	}
	p.write("\n")
	if p.plan.Mode.OnlyReads() {
		p.paragraph("A refresh-only plan undoes none of this. Applying it updates the state, and leaves the objects alone.")
	} else if p.alias == "" {
		p.paragraph("The plan below may undo these changes. To keep one, make it in the configuration too, or list it in ignore_changes.")
	}
}
