package cli

import (
	"context"
	"flag"

	"loam/internal/diag"
)

func planCommand() command {
	return command{
		name:    "plan",
		summary: "Show the changes that the configuration calls for",
		detail:  "Nothing is changed. With -out, the plan is saved, and `loam apply FILE` then does exactly what it showed.",
		example: "loam plan -var-file=production.tfvars -out=next.plan",
		setup: func(s *session, flags *flag.FlagSet) action {
			planning := s.planningFlags(flags)
			out := flags.String("out", "", "Save the plan to `FILE`. It holds secrets.")
			generateTo := flags.String("generate-config-out", "", "Write a resource block to the new `FILE` for each import that has none.")
			detailed := flags.Bool("detailed-exitcode", false, "Exit with 2 where there are changes.")
			var expectPath string
			expectFlag(flags, &expectPath, "Exit with 1 unless the changes are those in `FILE`: a saved plan, or any tool's JSON plan.")
			return func(ctx context.Context, _ []string) diag.List {
				if diags := refuseExisting(*generateTo); diags != nil {
					return diags
				}
				expected, diags := s.expectation(ctx, expectPath, *out)
				if diags.HasErrors() {
					return diags
				}
				p, request, diags := s.request(ctx, planning, toPlan)
				if diags.HasErrors() {
					return diags
				}
				request.GenerateConfig = *generateTo != ""
				planned, more := s.plan(ctx, p, request)
				if diags = append(diags, more...); planned == nil {
					return diags
				}
				var blocks []string
				for _, change := range planned.Changes.All() {
					blocks = append(blocks, change.GeneratedConfig)
				}
				generated, more := writeGenerated(*generateTo, blocks)
				diags = append(diags, more...)
				if expected != nil && !diags.HasErrors() {
					if refusal := s.verdict(expected.Review(planned, p.schemas, &s.mask), expected); refusal.HasErrors() {
						planned, diags = planned.RefusedBy("-expect"), append(diags, refusal...)
					}
				}
				if *out != "" {
					diags = append(diags, s.savePlan(ctx, *out, p, planned)...)
				}
				if diags.HasErrors() || !planned.HasChanges() {
					return diags
				}
				s.report(diags)
				s.view().NextStep(*out, generated)
				if *detailed {
					s.exitCode = exitChanges
				}
				return nil
			}
		},
	}
}
