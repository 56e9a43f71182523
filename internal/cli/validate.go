package cli

import (
	"context"
	"flag"
	"slices"

	"loam/internal/diag"
	"loam/internal/state"
	"loam/internal/view"
	"loam/internal/view/style"
)

func validateCommand() command {
	return command{
		name:    "validate",
		summary: "Check whether the configuration is valid",
		detail:  "It needs the providers, but no state, no credentials and no values for variables.",
		example: "loam init -backend=false && loam validate",
		setup: func(s *session, flags *flag.FlagSet) action {
			s.jsonFlag(flags)
			s.variableFlags(flags)
			s.warningsFlag(flags)
			query := flags.Bool("query", false, "Check .tfquery.hcl files too.")
			noTests := flags.Bool("no-tests", false, "Do not check the form of test files.")
			var testsFolder string
			testDirectoryFlag(flags, &testsFolder)
			return func(ctx context.Context, _ []string) diag.List {
				s.files.Query, s.input = *query, false
				p, diags := s.loadProject(ctx, state.New(), fetchNothing)
				if !diags.HasErrors() {
					p.engine.Events = nil
					diags = diag.Tidy(slices.Concat(diags, checkBackendType(p.tree.Module), p.engine.Validate(ctx)))
				}
				if !*noTests {
					diags = append(diags, s.checkTestFiles(testsFolder)...)
				}
				switch {
				case s.json:
					if diags.HasErrors() {
						s.exitCode = exitError
					}
					return diag.FromError("Failed to write JSON", view.ValidationJSON(s.stdout, diags, s.sources()))
				case diags.HasErrors():
					return diags
				case len(diags) > 0:
					s.report(diags)
					s.printf("%s The configuration is valid, but there were some validation warnings as shown above.\n\n", s.paint(style.BoldGreen, "Success!"))
				default:
					s.printf("%s The configuration is valid.\n\n", s.paint(style.BoldGreen, "Success!"))
				}
				return nil
			}
		},
	}
}

func (s *session) checkTestFiles(folder string) (diags diag.List) {
	for _, path := range testFiles(s.rootDir, folder) {
		_, more := s.files.TestFile(path)
		diags = append(diags, more...)
	}
	return diags
}
