package cli

import (
	"context"
	"flag"

	"loam/internal/diag"
	"loam/internal/lang/funcs"
	"loam/internal/view/jsonview"
)

func metadataCommands() []command {
	const example = "loam metadata functions -json"
	return []command{
		{name: "metadata", summary: "Describe the language, for editors and other tools", example: example},
		{name: "metadata functions", summary: "Print the signatures of the built-in functions", example: example, setup: metadataFunctions},
	}
}

func metadataFunctions(s *session, flags *flag.FlagSet) action {
	s.jsonFlag(flags)
	return func(context.Context, []string) diag.List {
		if !s.json {
			return needsJSON()
		}
		return diag.FromError("Failed to write JSON", jsonview.Functions(s.stdout, funcs.Signatures()))
	}
}

func needsJSON() diag.List {
	return diag.Errorf("The -json option is required", "This command has no other form of output. Add -json.")
}
