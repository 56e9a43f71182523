package view

import (
	"bufio"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/engine/plan"
	"loam/internal/provider/schema"
	"loam/internal/state"
	"loam/internal/value"
	"loam/internal/view/diff"
	"loam/internal/view/jsonview"
	"loam/internal/view/style"
)

// ShowPlan writes a plan that a run has just made.
func ShowPlan(out io.Writer, p *plan.Plan, schemas schema.Set, options Options) error {
	return show(out, newReport(p.Masked(options.mask()), schemas, options.Mask), options)
}

// ShowSaved writes what `show` prints for a saved plan. The errors are a part of it, so they go to out too.
func ShowSaved(out io.Writer, f *plan.File, schemas schema.Set, options Options) error {
	r, err := savedReport(f, schemas)
	if err != nil {
		return err
	}
	return show(out, r, options)
}

func show(out io.Writer, r *report, options Options) error {
	buffered := bufio.NewWriterSize(out, 64<<10)
	r.print(buffered, options)
	return buffered.Flush()
}

// ShowState writes what `show` prints for a state, which may be nil.
func ShowState(out io.Writer, s *state.State, schemas schema.Set, options Options) error {
	if s == nil || s.IsEmpty() {
		_, err := io.WriteString(out, "The state file is empty. No resources are represented.\n")
		return err
	}
	buffered := bufio.NewWriterSize(out, 64<<10)
	write := func(text string) { _, _ = buffered.WriteString(text) } // Flush returns the error
	entries := s.Masked(options.mask()).All()
	var module addr.ModuleInstance
	for i, e := range entries {
		if i > 0 {
			write("\n")
		}
		if i > 0 && e.Addr.Module != module {
			write("\n")
		}
		module = e.Addr.Module
		if err := ShowObject(buffered, e, schemas, options); err != nil {
			return err
		}
	}
	if len(s.Outputs) > 0 {
		write("\n\nOutputs:\n\n")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Outputs)) {
		o := s.Outputs[name]
		write(style.Line(name) + " = ")
		if o.Sensitive || o.Hidden {
			o.Value = o.Value.Mark(value.Hidden)
		}
		statePrinter(buffered, options).Print(diff.Stored(o.Value), 0)
		write("\n")
	}
	return buffered.Flush()
}

// ShowObject writes what `state show` prints for one object.
func ShowObject(out io.Writer, e state.Entry, schemas schema.Set, options Options) error {
	v, s, err := jsonview.StoredValue(e, schemas)
	if err != nil {
		return err
	}
	status := ""
	if e.Addr.Deposed != "" {
		status = " (deposed object " + string(e.Addr.Deposed) + ")"
	} else if e.Tainted {
		status = " (tainted)"
	}
	var text strings.Builder
	text.WriteString("# " + options.Mask.Instance(e.Addr.Instance).String() + ":" + status + "\n" + blockHeader(e.Addr.Resource))
	statePrinter(&text, options).Print(diff.Objects(s.Block, cty.NilVal, v, nil), 0)
	_, err = io.WriteString(out, text.String()+"\n")
	return err
}

func statePrinter(out io.StringWriter, options Options) diff.Printer {
	return diff.Printer{Out: out, Style: options.style(), Unchanged: true, NoSymbols: true}
}
