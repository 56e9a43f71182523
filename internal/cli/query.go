package cli

import (
	"context"
	"flag"

	"loam/internal/diag"
)

func queryCommand() command {
	return command{
		name:    "query",
		summary: "Search for real objects with the list blocks of .tfquery.hcl files",
		detail:  "The state is never written.",
		example: "loam query -generate-config-out=found.tf",
		setup: func(s *session, flags *flag.FlagSet) action {
			s.variableFlags(flags)
			s.inputFlag(flags)
			s.streamFlag(flags)
			generateTo := flags.String("generate-config-out", "",
				"Write an import block and a resource block for each result to the new `FILE`.")
			return func(ctx context.Context, _ []string) diag.List {
				s.WithQueries = true
				return s.open().Query(ctx, *generateTo)
			}
		},
	}
}
