package view

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/provider/schema"
	"loam/internal/state"
	"loam/internal/view/diagview"
	"loam/internal/view/style"
)

// Text is the View for people.
type Text struct {
	options Options
	style   style.Style
	pacer   *pacer
	lane    *lane
	live    *live                  // nil without a terminal
	found   map[addr.Instance]bool // the lists that have had a result
	roots   *rootsText             // shared by the views of an estate
}

// NewText returns a text view, whatever options.JSON says.
func NewText(options Options) *Text {
	screen := &Text{style: options.style(), pacer: newPacer(options.Stdout), roots: &rootsText{said: map[string]bool{}}}
	if options.Live {
		screen.live = &live{pacer: screen.pacer, style: screen.style}
		screen.pacer.onTick = screen.live.draw
	}
	return screen.within(options)
}

// Within implements View.
func (t *Text) Within(options Options) View { return t.within(options) }

func (t *Text) within(options Options) *Text {
	own := &Text{options: options, style: t.style, pacer: t.pacer, live: t.live, found: map[addr.Instance]bool{}, roots: t.roots}
	own.lane = &lane{root: options.Root, mask: options.Mask, remind: own.remind}
	return own
}

// print writes above the live view, and flushes. What concerns no one root comes after the roots' warnings.
func (t *Text) print(print func()) {
	t.pacer.now(func() {
		t.live.erase()
		if !t.isRoot() {
			t.releaseWarnings()
		}
		print()
	})
}

func (t *Text) say(text string) { t.print(func() { t.pacer.write(text) }) }

// Flush implements View.
func (t *Text) Flush() { t.say("") }

// Line implements View. The text is the caller's own, and may hold colours.
func (t *Text) Line(text string) {
	if text = t.options.Mask.Text(text); t.isRoot() {
		t.rootLine(text)
	} else {
		t.say(text + "\n")
	}
}

// Diagnostics implements View.
func (t *Text) Diagnostics(list diag.List) {
	if len(list) > 0 && t.options.CompactWarnings && !list.HasErrors() && !t.isRoot() {
		t.say(t.options.Mask.Text(diagview.Compact(list, t.style)))
		return
	}
	described := t.options.describeForPeople(list)
	t.print(func() {
		for _, d := range described {
			switch {
			case d.IsError():
				t.pacer.flush()
				_, _ = io.WriteString(t.options.Stderr, d.Text(t.style))
			case t.isRoot():
				t.roots.warnings = append(t.roots.warnings, d)
			default:
				t.pacer.write(d.Text(t.style))
			}
		}
	})
}

// Plan implements View.
func (t *Text) Plan(p *plan.Plan, schemas schema.Set) {
	t.print(func() { newReport(p.Masked(t.options.mask()), schemas, t.options.Mask).print(t.pacer.out, t.options) })
}

// SavedPlan implements View.
func (t *Text) SavedPlan(*plan.Plan) {}

// NextStep implements View.
func (t *Text) NextStep(planPath, generatedPath string) {
	if t.options.InAutomation {
		return
	}
	text, program := "", cmp.Or(t.options.Program, "loam")
	if generatedPath != "" {
		text = fmt.Sprintf("The generated configuration is in %s. It is a draft: read it through before you commit it.\n\n", generatedPath)
	}
	if planPath == "" {
		text += `Note: This plan was not saved. "` + program + " apply" + t.roots.flag +
			`" makes a new one, which may differ; -out=FILE keeps a plan as it is.`
	} else {
		text += fmt.Sprintf("Saved the plan to: %s\n\nTo apply it as it stands, run:\n    %s apply %q", planPath, program, planPath)
	}
	t.say("\n" + t.style.Rule() + "\n\n" + t.style.Wrap(style.Escape(text), 0) + "\n")
}

// Applied implements View.
func (t *Text) Applied(mode plan.Mode, totals plan.Totals) {
	t.say("\n" + t.style.Paint(style.BoldGreen, applySummary(mode, totals)) + "\n")
}

// Outputs implements View.
func (t *Text) Outputs(outputs map[string]state.Output) {
	if len(outputs) > 0 {
		t.say("\n" + t.style.Paint(style.BoldGreen, "Outputs:") + "\n\n" + OutputList(outputs))
	}
}

// OutputList returns what `output` prints: a "name = value" for each output.
func OutputList(outputs map[string]state.Output) string {
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		shown := "<sensitive>"
		if o := outputs[name]; !o.Sensitive && !o.Hidden {
			shown = Value(o.Value)
		}
		text = fmt.Appendf(text, "%s = %s\n", style.Line(name), shown)
	}
	return string(text)
}

// OutputsByRoot returns what `output -all` prints: the list of each root that has outputs, under its name.
func OutputsByRoot(roots map[string]map[string]state.Output) string {
	var lists []string
	for _, name := range slices.Sorted(maps.Keys(roots)) {
		if len(roots[name]) > 0 {
			lists = append(lists, "["+style.Line(name)+"]\n"+OutputList(roots[name]))
		}
	}
	return strings.Join(lists, "\n")
}
