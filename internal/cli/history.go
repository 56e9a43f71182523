package cli

import (
	"context"
	"flag"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/state/history"
	"loam/internal/view"
)

func historyCommand() command {
	return command{
		name:    "history",
		args:    "[ADDRESS]",
		summary: "Show who changed what, when and why",
		detail: "It lists applies and state edits, newest first, without any value. The address names an instance, a resource or " +
			"a module, or is a pattern. Its objects are followed back through their moves.",
		example: "loam history aws_instance.web",
		setup: func(s *session, flags *flag.FlagSet) action {
			s.jsonFlag(flags)
			s.intoFlag(flags)
			s.stateFlag(flags)
			s.variableFlags(flags)
			return func(ctx context.Context, args []string) diag.List {
				s.document = true
				var records []history.Record
				selectors, diags := parseAddresses(args, addr.ParseSelector)
				if !diags.HasErrors() {
					records, diags = s.open().History(ctx, selectors)
				}
				if !diags.HasErrors() && !s.json {
					s.printf("%s", view.History(records, s.viewOptions()))
				}
				return s.answer(diags, func(a view.Answer) any { return a.WithHistory(records) })
			}
		},
	}
}

// commandLine gives the names of the flags that were set, and none of their values.
func commandLine(c command, flags *flag.FlagSet) history.Command {
	line := history.Command{Name: c.name}
	flags.Visit(func(f *flag.Flag) { line.Flags = append(line.Flags, "-"+f.Name) })
	return line
}

func stateUndo(s *session, flags *flag.FlagSet) action {
	s.variableFlags(flags)
	s.streamFlag(flags)
	s.lockFlags(flags)
	s.remoteVersionFlag(flags)
	s.stateFlag(flags)
	flags.StringVar(&s.StateFiles.Backup, "backup", "", "Keep the state as it is before the undo in `FILE`; - keeps none.")
	dryRun := flags.Bool("dry-run", false, "Only print what would be taken back.")
	return func(ctx context.Context, _ []string) diag.List {
		undone, diags := s.open().Editor().Undo(ctx, *dryRun)
		if !diags.HasErrors() {
			s.sayLines(view.Undone(undone, *dryRun))
		}
		return diags
	}
}
