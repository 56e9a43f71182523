package cli

import (
	"context"
	"encoding/json"
	"slices"

	"loam/internal/diag"
	"loam/internal/engine/event"
	"loam/internal/engine/plan"
	"loam/internal/project"
	"loam/internal/provider/schema"
	"loam/internal/view"
	"loam/internal/view/style"
	"loam/internal/view/timing"
)

// console is the session as its project sees it. It implements project.Console.
type console struct{ s *session }

func (c console) Line(text string)                            { c.s.view().Line(text) }
func (c console) Quote(text string)                           { c.Line(style.Escape(text)) }
func (c console) Diagnostics(list diag.List)                  { c.s.show(list) }
func (c console) Plan(planned *plan.Plan, schemas schema.Set) { c.s.view().Plan(planned, schemas) }
func (c console) SavedPlan(planned *plan.Plan)                { c.s.view().SavedPlan(planned) }

func (c console) Record(pending diag.List) (json.RawMessage, error) {
	return view.Record(slices.Concat(c.s.told, c.s.wanted(pending)), c.s.viewOptions())
}

func (c console) Ask(ctx context.Context, question project.Question) (string, error) {
	return c.s.ask(ctx, question)
}

// Events goes to the view, and to whatever measures the run.
func (c console) Events() event.Sink {
	s := c.s
	var sinks []event.Sink
	if !s.hideProgress {
		sinks = append(sinks, s.view().Event)
	}
	if s.timings {
		report := &timing.Report{}
		sinks = append(sinks, report.Event)
		s.meters = append(s.meters, func() diag.List {
			return diag.AsWarnings(diag.FromError("Failed to print timings", report.Print(s.stderr)))
		})
	}
	trace, err := timing.StartTrace(s.command)
	if trace != nil {
		sinks = append(sinks, trace.Event)
	}
	s.meters = append(s.meters, func() diag.List {
		if trace != nil {
			err = trace.Close()
		}
		return diag.AsWarnings(diag.FromError("Failed to export OpenTelemetry spans", err))
	})
	if len(sinks) == 0 {
		return nil
	}
	return event.Masking(&s.mask, func(e event.Event) {
		for _, sink := range sinks {
			sink(e)
		}
	})
}
