package view

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/view/explain"
	"loam/internal/view/style"
)

const maxIndent = 16 // levels; a longer chain goes on straight down

// Why writes, for each change that the target selects, all that causes it and all that it forces in turn.
func Why(out io.Writer, p *plan.Plan, target addr.Target, options Options) diag.List {
	mask := options.mask()
	p = p.Masked(mask)
	at := mask.Instance(target.Instance())
	target.Module, target.Key = at.Module, at.Key
	buffered := bufio.NewWriter(out)
	w := whyPrinter{planPrinter: newPlanPrinter(buffered, p, nil, options.style())}
	w.effects = w.explainer.Effects()
	var known []string
	for _, c := range p.Changes.All() {
		known = append(known, c.Addr.Instance.String())
		if target.Contains(c.Addr.Instance) || target.Contains(c.Previous) {
			w.explain(c)
		}
	}
	for _, d := range p.Changes.Deferred() {
		if target.Contains(d.Addr) || d.Addr.Key.Kind == addr.KeyUnknown && target.Touches(d.Addr.Config()) {
			w.title(d.Object().String(), deferralPredicate(d, w.style))
			w.write("  ", strings.Join(deferralNotes(d), "\n  "), "\n")
		}
	}
	if w.told == 0 {
		return diag.Errorf("No such address in the plan", "The plan holds nothing at %s.%s", target, diag.Suggest(target.String(), known))
	}
	return diag.FromError("Failed to write the explanation", buffered.Flush())
}

type whyPrinter struct {
	*planPrinter
	effects map[*plan.Change][]explain.Effect
	told    int
}

func (w *whyPrinter) title(subject, predicate string) {
	w.told++
	if w.told > 1 {
		w.write("\n")
	}
	w.write(w.style.Paint(style.Bold, subject), " ", predicate, "\n")
}

func (w *whyPrinter) line(depth int, text string) {
	w.write(strings.Repeat("  ", min(depth, maxIndent)), text, "\n")
}

func (w *whyPrinter) explain(c *plan.Change) {
	switch {
	case !isShown(c):
		w.title(c.Addr.String(), "does not change")
	case c.Action == plan.NoOp && c.Moved():
		w.title(c.Previous.String(), predicate(c, w.style))
	default:
		w.title(c.Addr.String(), predicate(c, w.style))
	}
	for _, note := range notes(c) {
		w.line(1, note)
	}
	if c.Action == plan.Create && len(explain.Direct(c)) == 0 {
		w.line(1, "because it is in the configuration, but not in the state")
	}
	w.causes(c, 1, map[*plan.Change]bool{c: true})
	if len(w.effects[c]) > 0 {
		w.write("\nIt forces in turn:\n")
		w.consequences(c, 1, map[*plan.Change]bool{c: true})
	}
}

func (w *whyPrinter) causes(c *plan.Change, depth int, seen map[*plan.Change]bool) {
	for _, cause := range c.Causes {
		if cause.Kind == plan.CauseInherited {
			w.line(depth, w.explainer.Inherited(cause).String())
			continue
		}
		text, source := "because "+w.explainer.Step(c, cause).String(), w.explainer.Source(cause)
		if seen[source] && len(source.Causes) > 0 {
			text += " (see above)"
		}
		w.line(depth, text)
		if source != nil && !seen[source] {
			seen[source] = true
			w.causes(source, depth+1, seen)
		}
	}
}

func (w *whyPrinter) consequences(c *plan.Change, depth int, seen map[*plan.Change]bool) {
	for _, effect := range w.effects[c] {
		cause := effect.Cause
		cause.Source = addr.Instance{} // the line above names it
		w.line(depth, fmt.Sprintf("`%s` is %s because %s",
			effect.Change.Addr, explain.Done(effect.Change), w.explainer.Step(effect.Change, cause)))
		if !seen[effect.Change] {
			seen[effect.Change] = true
			w.consequences(effect.Change, depth+1, seen)
		}
	}
}
