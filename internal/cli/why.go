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
				s.document, s.hideProgress = true, true
				target, err := addr.ParseTarget(args[0])
				if err != nil {
					return diag.FromError("Invalid address", err)
				}
				planned, diags := planToExplain(ctx, s, planning, args[1:])
				if diags.HasErrors() {
					return diags
				}
				return view.Why(s.stdout, planned, target, s.viewOptions())
			}
		},
	}
}

// planToExplain reads the saved plan, if one is named, and else makes a new one.
func planToExplain(ctx context.Context, s *session, flags *planning, saved []string) (*plan.Plan, diag.List) {
	options, diags := flags.options(s.Host)
	switch {
	case diags.HasErrors():
		return nil, diags
	case len(saved) == 0:
		return s.open().Preview(ctx, options)
	case len(options.Replace) > 0:
		return nil, diag.Errorf("Can't change a saved plan", "Leave out -replace, or leave out the plan to make a new one.")
	}
	file, diags := s.open().ReadPlan(ctx, saved[0])
	if diags.HasErrors() {
		return nil, diags
	}
	return file.Plan, nil
}
