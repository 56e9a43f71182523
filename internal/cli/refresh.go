package cli

import (
	"context"
	"flag"

	"loam/internal/diag"
	"loam/internal/engine"
)

func refreshCommand() command {
	return command{
		name:    "refresh",
		summary: "Update the state to match the real objects",
		detail:  "It asks nothing. To see what would change first, use `loam apply -refresh-only`.",
		example: "loam refresh -target=aws_instance.web",
		setup: func(s *session, flags *flag.FlagSet) action {
			a := &applying{planning: s.scopeFlags(flags)}
			flags.BoolVar(&s.hideProgress, "concise", false, "Leave out the progress of each object.")
			return func(ctx context.Context, _ []string) diag.List {
				a.refreshOnly = true
				p, request, diags := s.request(ctx, a.planning, toRefresh)
				if diags.HasErrors() {
					return diags
				}
				if len(p.state.Resources()) == 0 {
					diags = append(diags, diag.Warnf("Empty or non-existent state", "The state tracks no objects, so there is nothing to refresh.")...)
				}
				planned, more := p.engine.Plan(ctx, p.state, request)
				if diags = append(diags, more...); diags.HasErrors() {
					return diags
				}
				diags = append(diags, s.apply(ctx, a, p, planned, request.Inputs, &engine.Rounds{})...)
				if diags = append(diags, s.close()...); diags.HasErrors() {
					return diags
				}
				s.report(diags)
				s.view().Outputs(p.state.Outputs)
				return nil
			}
		},
	}
}
