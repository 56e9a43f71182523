package view

import (
	"bufio"
	"io"
	"slices"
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
	effects map[*plan.Change][]explain.Step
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
	steps := explain.Steps(c)
	if c.Action == plan.Create && len(steps) == 0 {
		w.line(1, "because it is in the configuration, but not in the state")
	}
	w.causes(c, steps, 1, map[explain.Reading]bool{})
	if len(w.effects[c]) > 0 {
		w.write("\nIt forces in turn:\n")
		w.consequences(c, "", 1, map[explain.Reading]bool{})
	}
}

func (w *whyPrinter) causes(c *plan.Change, steps []explain.Step, depth int, seen map[explain.Reading]bool) {
	for _, step := range steps {
		link := "because "
		if step.Incidental && !steps[0].Incidental {
			link = "besides, "
		}
		text, behind := link+w.explainer.Words(step).String(), w.explainer.Behind(step)
		next := w.explainer.ReadingOf(step)
		if seen[next] && len(behind) > 0 {
			text, behind = text+" (see above)", nil
		}
		seen[next] = true
		w.line(depth, text)
		for _, origin := range w.explainer.Origins(step) {
			w.line(depth+1, origin.String())
		}
		if len(behind) > 0 {
			w.causes(next.Change, behind, depth+1, seen)
		}
	}
	for _, order := range w.explainer.Inherited(c) {
		w.line(depth, order.String())
	}
}

// consequences follows a change, or one attribute of it, to all that reads it.
func (w *whyPrinter) consequences(c *plan.Change, attribute string, depth int, seen map[explain.Reading]bool) {
	var last *plan.Change
	for _, effect := range w.effects[c] {
		behind := w.explainer.Behind(effect)
		isBehind := func(step explain.Step) bool {
			return step.Attribute == attribute && step.Incidental == behind[0].Incidental
		}
		if attribute != "" && !slices.ContainsFunc(behind, isBehind) {
			continue
		}
		if effect.Change != last {
			w.line(depth, w.explainer.Effect(effect).String())
		}
		last = effect.Change
		if next := (explain.Reading{Change: effect.Change, Attribute: effect.Attribute}); !seen[next] {
			seen[next] = true
			w.consequences(effect.Change, effect.Attribute, depth+1, seen)
		}
	}
}
