package cli

import (
	"context"
	"flag"

	"loam/internal/diag"
)

func refreshCommand() command {
	return command{
		name:    "refresh",
		summary: "Update the state to match the real objects",
		detail:  "It asks nothing. To see what would change first, use `loam apply -refresh-only`.",
		example: "loam refresh -target=aws_instance.web",
		setup: func(s *session, flags *flag.FlagSet) action {
			scope := scopeFlags(s, flags)
			flags.BoolVar(&s.hideProgress, "concise", false, "Leave out the progress of each object.")
			return func(ctx context.Context, _ []string) diag.List {
				options, diags := scope.options(s.Host)
				if diags.HasErrors() {
					return diags
				}
				s.hideProgress = s.hideProgress && !s.json
				outcome, diags := s.open().Refresh(ctx, options)
				if diags.HasErrors() {
					return diags
				}
				s.report(s.close())
				s.view().Outputs(outcome.Outputs)
				return nil
			}
		},
	}
}
