package cli

import (
	"context"
	"flag"

	"loam/internal/diag"
	"loam/internal/estate"
	"loam/internal/project"
)

func planCommand() command {
	return command{
		name:    "plan",
		summary: "Show the changes that the configuration calls for",
		detail:  "Nothing is changed. With -out, the plan is saved, and `loam apply FILE` then does exactly what it showed.",
		example: "loam plan -var-file=production.tfvars -out=next.plan",
		setup: func(s *session, flags *flag.FlagSet) action {
			planning := planningFlags(s, flags)
			var request project.PlanRequest
			flags.StringVar(&request.Out, "out", "", "Save the plan to `FILE`. It holds secrets.")
			flags.StringVar(&request.GenerateTo, "generate-config-out", "",
				"Write a resource block to the new `FILE` for each import that has none.")
			expectFlag(flags, &request.Expect, "Exit with 1 unless the changes are those in `FILE`: a saved plan, or any tool's JSON plan.")
			gateFlags(flags, &request.Gates)
			detailed := flags.Bool("detailed-exitcode", false, "Exit with 2 where there are changes.")
			return func(ctx context.Context, _ []string) (diags diag.List) {
				request.Options, diags = planning.options(s.Host)
				if diags.HasErrors() {
					return diags
				}
				if s.isEstate() || estate.IsSaved(s.Host, request.Expect) {
					return planEstate(ctx, s, request, *detailed)
				}
				planned, diags := s.open().Plan(ctx, request)
				return s.concludePlan(!diags.HasErrors() && planned.HasChanges(), request.Out, planned.Generated, *detailed, diags)
			}
		},
	}
}

// concludePlan follows a plan that is not applied now. The paths are those that it has written.
func (s *session) concludePlan(hasChanges bool, out, generated string, detailed bool, diags diag.List) diag.List {
	if diags.HasErrors() || !hasChanges {
		return diags
	}
	s.report(diags)
	s.view().NextStep(out, generated)
	if detailed {
		s.exitCode = exitChanges
	}
	return nil
}
