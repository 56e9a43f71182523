package view

import (
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"loam/internal/engine/plan"
	"loam/internal/provider/schema"
	"loam/internal/view/diff"
	"loam/internal/view/htmlview"
	"loam/internal/view/style"
)

// HTML writes the plan as one page that needs nothing else.
func HTML(out io.Writer, f *plan.File, schemas schema.Set) error {
	r, err := savedReport(f, schemas)
	if err != nil {
		return err
	}
	page := htmlview.Page{Totals: r.totals(), Remark: r.replacements(), Time: f.Timestamp.UTC().Format(time.DateTime) + " UTC"}
	for _, c := range r.caveats() {
		page.Caveats = append(page.Caveats, htmlview.Caveat{Grave: c.grave, Headline: c.headline, Detail: c.detail})
	}
	for _, d := range slices.Concat(r.diagnosticsBySeverity()) {
		label, _, _ := strings.Cut(d.Title(), ":")
		page.Items = append(page.Items, htmlview.Item{
			Categories: []string{label}, Address: style.Line(d.Summary), Message: d.Body(style.Style{Width: math.MaxInt32}, 0),
		})
	}
	entries := r.entries()
	position := map[*plan.Change]*int{}
	for i, e := range entries {
		if e.change != nil {
			position[e.change] = new(len(page.Items) + i)
		}
	}
	for _, e := range entries {
		page.Items = append(page.Items, r.item(e, position))
	}
	return htmlview.Write(out, page)
}

func (r *report) item(e entry, position map[*plan.Change]*int) htmlview.Item {
	item := htmlview.Item{
		Categories: []string{e.category.String()}, Symbol: strings.TrimSpace(diff.Symbol(e.action, style.Style{})),
		Address: e.address, OtherAddress: e.otherAddress, Predicate: e.predicate,
		Module: e.module.String(), Resource: e.resource, Notes: e.notes,
	}
	for _, also := range e.also {
		item.Categories = append(item.Categories, also.String())
	}
	if e.body != nil {
		item.Diff = r.captured(style.Style{Color: true}, e.body)
	}
	c := e.change
	if c == nil {
		return item
	}
	item.Block = c.Addr.Config().String()
	for _, sentence := range r.causes(e, len(c.Causes)) {
		var parts []htmlview.Part
		for _, part := range sentence {
			parts = append(parts, htmlview.Part{Text: style.Line(part.Text), Code: part.Code, Item: position[part.Change]})
		}
		item.Causes = append(item.Causes, parts)
	}
	for _, cause := range c.Causes {
		if source := position[r.explainer.Source(cause)]; source != nil {
			item.Sources = append(item.Sources, htmlview.Source{Item: *source, Attribute: cause.Attribute})
		}
	}
	return item
}
