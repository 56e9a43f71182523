package cli

import (
	"context"
	"flag"

	"loam/internal/diag"
	"loam/internal/view/jsonview"
)

func providersSchemaCommand() command {
	return command{
		name:    "providers schema",
		summary: "Print the schemas of the providers that the configuration and the state use",
		example: "loam providers schema -json",
		setup: func(s *session, flags *flag.FlagSet) action {
			s.jsonFlag(flags)
			s.variableFlags(flags)
			return func(ctx context.Context, _ []string) diag.List {
				if !s.json {
					return needsJSON()
				}
				s.hideProgress = true
				p := s.open()
				current, diags := p.ReadState(ctx)
				if diags.HasErrors() {
					return diags
				}
				shown, diags := p.ExhibitState(ctx, current)
				if diags.HasErrors() {
					return diags
				}
				return diag.FromError("Failed to write JSON", jsonview.Schemas(s.stdout, shown.Schemas))
			}
		},
	}
}
