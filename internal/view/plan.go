package view

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/engine/plan"
	"loam/internal/provider/schema"
	"loam/internal/value"
	"loam/internal/view/diff"
	"loam/internal/view/explain"
	"loam/internal/view/style"
)

// planPrinter prints one plan as text.
type planPrinter struct {
	out     io.StringWriter // a buffer, which keeps any error
	style   style.Style
	plan    *plan.Plan
	schemas schema.Set

	shown     []*plan.Change
	explainer *explain.Explainer
	triggered map[addr.Instance][]*plan.Invocation // under the zero address, those of -invoke
}

func newPlanPrinter(out io.StringWriter, p *plan.Plan, schemas schema.Set, s style.Style) *planPrinter {
	printer := &planPrinter{
		out: out, style: s, plan: p, schemas: schemas,
		explainer: explain.New(p.Changes), triggered: map[addr.Instance][]*plan.Invocation{},
	}
	for _, c := range p.Changes.All() {
		if isShown(c) {
			printer.shown = append(printer.shown, c)
		}
	}
	for _, i := range p.Changes.Invocations() {
		printer.triggered[i.Trigger] = append(printer.triggered[i.Trigger], i)
	}
	return printer
}

func (p *planPrinter) write(parts ...string) {
	for _, part := range parts {
		_, _ = p.out.WriteString(part)
	}
}

func (p *planPrinter) paragraph(text string) { p.write("\n", p.style.Wrap(text, 0), "\n") }

func (p *planPrinter) block(provider addr.ProviderConfig, at addr.Instance) *schema.Block {
	if s := p.schemas.Resource(provider.Provider, at.Resource); s != nil {
		return s.Block
	}
	return nil
}

func (p *planPrinter) print(concise bool) {
	drifted := !concise && p.drift() || concise && p.conciseDrift()
	outputs, deferred := changedOutputs(p.plan), p.plan.Changes.Deferred()
	acts := len(p.shown)+len(p.plan.Changes.Invocations()) > 0
	if !acts && len(outputs)+len(deferred) == 0 {
		p.noChanges(drifted)
		return
	}
	if drifted {
		p.write("\n", p.style.Rule(), "\n")
	}
	if acts && concise {
		p.concise()
	} else if acts {
		p.changes()
	}
	p.deferred(deferred)
	if acts || len(deferred) > 0 {
		p.write("\n", p.style.Paint(style.Bold, "Plan:"), " ", planSummary(p.plan.Changes.Totals()), "\n")
	}
	if len(deferred) > 0 {
		p.write(p.style.Paint(style.Bold, "Deferred:"), " ", deferralSummary(deferred), "\n")
	}
	if !concise {
		p.invoked()
	}
	p.outputs(outputs, concise)
	if !acts && len(deferred) == 0 {
		p.paragraph("Only outputs change. Applying this plan records them in the state, and touches no infrastructure.")
	}
}

func (p *planPrinter) noChanges(drifted bool) {
	headline := func(ink style.Ink, first, rest string) {
		p.write("\n", p.style.Paint(ink, first), p.style.Paint(style.Bold, " "+rest), "\n")
	}
	if drifted && p.plan.Mode.OnlyReads() {
		return
	}
	if drifted {
		p.write("\n", p.style.Rule(), "\n")
	}
	switch {
	case p.plan.Errored:
		headline(style.BoldRed, "Planning failed.", "The errors below say why.")
		p.write("\n")
	case p.plan.Mode.OnlyReads():
		headline(style.BoldGreen, "No changes.", "Your infrastructure still matches the configuration.")
		p.paragraph("Each object was read again, and is as the state records it.")
	case p.plan.Mode == plan.Destroy:
		headline(style.BoldGreen, "No changes.", "No objects need to be destroyed.")
		p.paragraph("There were none to begin with, or they are gone already.")
	default:
		headline(style.BoldGreen, "No changes.", "Your infrastructure matches the configuration.")
		if drifted {
			p.paragraph("The configuration agrees with the changes above. To record them in the state, run:\n  loam apply -refresh-only")
		} else {
			p.paragraph("Loam found nothing to create, change or destroy.")
		}
	}
}

func (p *planPrinter) changes() {
	legend := ""
	for _, entry := range []struct {
		action plan.Action
		text   string
	}{
		{plan.Create, "create"}, {plan.Update, "update in-place"}, {plan.Delete, "destroy"},
		{plan.DeleteThenCreate, "destroy and then create replacement"}, {plan.CreateThenDelete, "create replacement and then destroy"},
		{plan.Read, "read (data resources)"},
	} {
		if slices.ContainsFunc(p.shown, func(c *plan.Change) bool { return c.Action == entry.action }) {
			legend += diff.Symbol(entry.action, p.style) + " " + entry.text + "\n"
		}
	}
	if legend != "" {
		p.paragraph("In this plan, the symbols mean:")
		p.write(legend)
	}
	if p.plan.Errored {
		p.write("\nAn error stopped the plan, which had come this far:\n")
	} else {
		p.write("\nLoam will perform the following actions:\n")
	}
	body := func(c *plan.Change) string { return p.captured(func(p *planPrinter) { p.change(c) })() }
	for c, text := range rendered(p.shown, body) {
		p.write("\n", heading(c, p.style))
		for _, sentence := range p.explainer.Summary(c, 2) {
			p.write("  # ", p.style.Paint(style.Cyan, "("+sentence.String()+")"), "\n")
		}
		p.write(text)
	}
}

func (p *planPrinter) difference(c *plan.Change) *diff.Node {
	after := c.After
	if c.Action == plan.Forget {
		after = c.Before
	}
	return diff.Objects(p.block(c.Provider, c.Addr.Instance), c.Before, after, c.ReplacePaths)
}

// change prints a change's block, and the actions that it triggers.
func (p *planPrinter) change(c *plan.Change) {
	p.resource(c.Action, c.Addr.Resource, p.difference(c), c.Importing != nil)
	if c.Addr.Deposed != "" {
		return
	}
	previous := ""
	for _, moment := range []string{"before", "after"} {
		for _, i := range p.triggered[c.Addr.Instance] {
			if i.Event.IsBefore() != (moment == "before") {
				continue
			}
			if moment != previous {
				p.write("\n    # Actions to be invoked ", moment, " this change in order:\n")
			}
			previous = moment
			p.action(i)
		}
	}
}

func (p *planPrinter) resource(action plan.Action, r addr.Resource, body *diff.Node, unchanged bool) {
	p.write(diff.Symbol(action, p.style), " ", blockHeader(r))
	diff.Printer{Out: p.out, Style: p.style, Unchanged: unchanged}.Print(body, 0)
	p.write("\n")
}

func blockHeader(r addr.Resource) string {
	keyword := r.Mode.String()
	if r.Mode == addr.Managed {
		keyword = "resource"
	}
	return keyword + " " + strconv.Quote(r.Type) + " " + strconv.Quote(r.Name) + " "
}

func (p *planPrinter) action(i *plan.Invocation) {
	p.write("    ", blockHeader(i.Addr.Resource), "{\n")
	if i.Config != cty.NilVal && !i.Config.IsNull() {
		p.write("        config ")
		p.arguments(p.block(i.Provider, i.Addr), i.Config, 2)
	}
	p.write("    }\n\n")
}

// arguments prints a block's body as it is, without symbols.
func (p *planPrinter) arguments(block *schema.Block, v cty.Value, depth int) {
	diff.Printer{Out: p.out, Style: p.style, Unchanged: true, NoSymbols: true}.Print(diff.Objects(block, cty.NilVal, v, nil), depth)
	p.write("\n")
}

func (p *planPrinter) invoked() {
	for n, i := range p.triggered[addr.Instance{}] {
		if n == 0 {
			p.write("\nLoam will invoke the following action(s):\n\n")
		}
		p.write(p.style.Paint(style.Bold, "  # "+i.Addr.String()), " will be invoked\n")
		p.action(i)
	}
}

func changedOutputs(p *plan.Plan) []*plan.OutputChange {
	return slices.DeleteFunc(slices.Clone(p.Changes.Outputs()), func(o *plan.OutputChange) bool { return o.Action == plan.NoOp })
}

func outputDifference(o *plan.OutputChange) *diff.Node {
	side := func(v cty.Value, sensitive bool) cty.Value {
		switch {
		case v == cty.NilVal || v.IsNull():
			return cty.NilVal
		case sensitive:
			return v.Mark(value.Sensitive)
		case o.Hidden || o.Sensitive || o.WasSensitive:
			return v.Mark(value.Hidden)
		}
		return v
	}
	return diff.Values(side(o.Before, o.WasSensitive), side(o.After, o.Sensitive))
}

func (p *planPrinter) outputs(changed []*plan.OutputChange, namesOnly bool) {
	if len(changed) > 0 {
		p.write("\nChanges to Outputs:\n")
	}
	width := 0
	for _, o := range p.plan.Changes.Outputs() {
		width = max(width, utf8.RuneCountInString(o.Name))
	}
	for _, o := range changed {
		body := outputDifference(o)
		p.write(diff.Symbol(cmp.Or(body.Action(), o.Action), p.style), " ", style.Line(o.Name))
		if !namesOnly {
			p.write(strings.Repeat(" ", width-utf8.RuneCountInString(o.Name)), " = ")
			diff.Printer{Out: p.out, Style: p.style}.Print(body, 0)
		}
		p.write("\n")
	}
}
