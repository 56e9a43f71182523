package cli

import (
	"loam/internal/diag"
	"loam/internal/engine/event"
	"loam/internal/view/timing"
)

// events returns the sink of the engine's events: the view, and whatever measures the run.
func (s *session) events() event.Sink {
	var sinks []event.Sink
	if shown := s.view(); !s.hideProgress || s.json {
		sinks = append(sinks, shown.Event)
	}
	if s.timings {
		report := &timing.Report{}
		sinks = append(sinks, report.Event)
		s.onClose(func() diag.List { return diag.FromError("Failed to print timings", report.Print(s.stderr)) })
	}
	trace, err := timing.StartTrace(s.command)
	if trace != nil {
		sinks = append(sinks, trace.Event)
	}
	s.onClose(func() diag.List {
		if trace != nil {
			err = trace.Close()
		}
		return diag.AsWarnings(diag.FromError("Failed to export OpenTelemetry spans", err))
	})
	return event.Masking(&s.mask, func(e event.Event) {
		for _, sink := range sinks {
			sink(e)
		}
	})
}
