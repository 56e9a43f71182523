package view

import (
	"io"
	"time"

	"loam/internal/addr"
	"loam/internal/engine/plan"
	"loam/internal/provider/schema"
	"loam/internal/view/explain"
	"loam/internal/view/htmlview"
	"loam/internal/view/style"
)

// HTML writes the plan as one page that needs nothing else.
func HTML(out io.Writer, p *plan.Plan, schemas schema.Set) error {
	p = p.Masked(&addr.Mask{})
	printer := newPlanPrinter(nil, p, schemas, style.Style{Color: true})
	entries := printer.entries()
	page := htmlview.Page{
		Summary: "No changes.", Time: p.Timestamp.UTC().Format(time.DateTime) + " UTC", Items: make([]htmlview.Item, len(entries)),
	}
	if p.Errored {
		page.Summary = "Planning failed: this plan is partial, and cannot be applied."
	} else if p.HasChanges() {
		page.Summary = "Plan: " + planSummary(p.Changes.Totals())
	}
	position := map[*plan.Change]*int{}
	for i, e := range entries {
		if e.change != nil {
			position[e.change] = &i
		}
	}
	for i, e := range entries {
		item := htmlview.Item{
			Category: string(e.category), Address: e.address, Predicate: e.predicate, Module: e.module.String(), Notes: e.gist,
		}
		if e.body != nil {
			item.Diff = e.body()
		}
		if c := e.change; c != nil {
			item.Block, item.Notes = c.Addr.Config().String(), notes(c)
			item.Causes = linked(printer.explainer.Summary(c, len(c.Causes)), position)
			for _, cause := range c.Causes {
				if source := position[printer.explainer.Source(cause)]; source != nil {
					item.Sources = append(item.Sources, htmlview.Source{Item: *source, Attribute: cause.Attribute})
				}
			}
		}
		page.Items[i] = item
	}
	return htmlview.Write(out, page)
}

func linked(sentences []explain.Sentence, position map[*plan.Change]*int) [][]htmlview.Part {
	all := make([][]htmlview.Part, len(sentences))
	for i, sentence := range sentences {
		for _, part := range sentence {
			all[i] = append(all[i], htmlview.Part{Text: style.Line(part.Text), Code: part.Code, Item: position[part.Change]})
		}
	}
	return all
}
