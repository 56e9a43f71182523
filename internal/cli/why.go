package cli

import (
	"context"
	"flag"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/view"
)

func whyCommand() command {
	return command{
		name:    "why",
		args:    "ADDRESS [PLAN]",
		summary: "Explain what causes a change, and what it forces in turn",
		detail:  "The address names an instance, a resource or a module. Without a saved plan, a new one is made, and nothing is changed.",
		example: "loam why aws_instance.web next.plan",
		setup: func(s *session, flags *flag.FlagSet) action {
			s.runFlags(flags)
			planning := &planning{}
			flags.BoolVar(&planning.refresh, "refresh", true, "Do not read the real objects first. This is faster, and misses drift.")
			listVar(flags, &planning.replace, "replace", "Show what replacing the instance at `ADDRESS` would force. Repeatable.")
			return func(ctx context.Context, args []string) diag.List {
				s.document = true
				target, err := addr.ParseTarget(args[0])
				if err != nil {
					return diag.FromError("Invalid address", err)
				}
				var planned *plan.Plan
				var diags diag.List
				if len(args) == 1 {
					planned, diags = s.planQuietly(ctx, planning)
				} else if len(planning.replace) > 0 {
					return diag.Errorf("Can't change a saved plan", "Leave out -replace, or leave out the plan to make a new one.")
				} else {
					planned, diags = s.savedChanges(ctx, args[1])
				}
				if diags.HasErrors() {
					return diags
				}
				return append(diags, view.Why(s.stdout, planned, target, s.viewOptions())...)
			}
		},
	}
}

func (s *session) planQuietly(ctx context.Context, flags *planning) (*plan.Plan, diag.List) {
	p, request, diags := s.request(ctx, flags, toPlan)
	if diags.HasErrors() {
		return nil, diags
	}
	p.engine.Events = nil
	planned, more := p.engine.Plan(ctx, p.state, request)
	if ctx.Err() != nil && !more.HasErrors() {
		more = interrupted()
	}
	return planned, append(diags, more...)
}

// savedChanges reads a plan file, and needs no provider.
func (s *session) savedChanges(ctx context.Context, path string) (*plan.Plan, diag.List) {
	data, err := s.readFile(path)
	if err != nil {
		return nil, diag.FromError("Failed to read the plan file", err)
	}
	file, diags := s.decodePlan(ctx, path, data)
	if diags.HasErrors() {
		return nil, diags
	}
	return file.Plan, diags
}
