package moduletest

import (
	"fmt"
	"strings"
	"sync"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/view"
	"loam/internal/view/style"
)

type textReporter struct {
	mu      sync.Mutex // keeps the lines of one run together
	view    view.View
	options view.Options
}

func (t *textReporter) paint(status Status, text string) string {
	ink := [...]style.Ink{Pending: style.Grey, Skip: style.Grey, Pass: style.Green, Fail: style.Red, Error: style.Red}[status]
	return style.Style{Color: t.options.Color}.Paint(ink, text)
}

func (t *textReporter) Begin([]*File) {}

func (t *textReporter) File(f *File, progress Progress, diags diag.List) {
	ink := Pending
	if progress == Complete {
		ink = f.Status
	}
	t.view.Line(style.Line(f.Path) + "... " + t.paint(ink, wordFor(progress, f.Status)))
	t.view.Diagnostics(diags)
}

func (t *textReporter) Run(r *Run, progress Progress) {
	if progress != Complete {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.view.Line(fmt.Sprintf("  run %q... %s", r.Name, t.paint(r.Status, wordFor(progress, r.Status))))
	if shown := r.shown; shown != nil {
		var text strings.Builder
		var err error
		if shown.Plan != nil {
			err = view.ShowPlan(&text, shown.Plan, shown.Schemas, t.options)
		} else {
			err = view.ShowState(&text, shown.State, shown.Schemas, t.options)
		}
		t.view.Line("\n" + strings.Trim(text.String(), "\n") + "\n")
		t.view.Diagnostics(cannotShow(err))
	}
	t.view.Diagnostics(r.Diagnostics)
}

func cannotShow(err error) diag.List {
	return diag.AsWarnings(diag.FromError("Cannot show the run's result", err))
}

func (t *textReporter) CleanUp(left Leftovers, diags diag.List) {
	t.mu.Lock()
	defer t.mu.Unlock()
	run := style.Line(left.Run.address())
	if diags.HasErrors() {
		fmt.Fprintf(t.options.Stderr, "The clean-up after %s failed.\n", run)
	}
	t.view.Diagnostics(diags)
	list := func(heading string, objects []addr.Object) {
		if len(objects) > 0 {
			fmt.Fprintf(t.options.Stderr, "\n%s\n", heading)
		}
		for _, at := range objects {
			fmt.Fprintf(t.options.Stderr, "  - %s\n", style.Line(at.String()))
		}
	}
	list("These objects of "+run+" still exist. Destroy them by hand:", left.Objects)
	list("These were being created by "+run+", and may exist:", left.InDoubt)
	if left.StatePath != "" {
		fmt.Fprintf(t.options.Stderr, "\nTheir state is kept in %s.\n", style.Line(left.StatePath))
	}
}

func (t *textReporter) End(status Status, tally Tally) {
	t.view.Line("\n" + t.paint(status, verdict(status)) + " " + tally.counts())
}
