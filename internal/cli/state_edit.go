package cli

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/project"
	"loam/internal/state"
	"loam/internal/view/style"
)

func stateRemove(s *session, flags *flag.FlagSet) action {
	s.variableFlags(flags)
	s.streamFlag(flags)
	s.stateWriteFlags(flags)
	flags.String("backup-out", "", "")
	dryRun := flags.Bool("dry-run", false, "Only print what would be removed.")
	return func(ctx context.Context, args []string) diag.List {
		targets, diags := parseAddresses(args, addr.ParseTarget)
		if diags.HasErrors() {
			return diags
		}
		removed, diags := s.open().Editor().Remove(ctx, targets, *dryRun)
		switch {
		case diags.HasErrors():
		case len(removed) == 0:
			s.say(style.Plain, "Would have removed nothing.")
		case *dryRun:
			s.sayLines(linesOf("Would remove", removed, addr.Instance.String))
		default:
			summary := fmt.Sprintf("Successfully removed %d resource instance(s).", len(removed))
			s.sayLines(linesOf("Removed", removed, addr.Instance.String) + summary)
		}
		return diags
	}
}

// linesOf gives each element a line, after the verb.
func linesOf[T any](verb string, elements []T, describe func(T) string) string {
	var text strings.Builder
	for _, element := range elements {
		text.WriteString(verb + " " + describe(element) + "\n")
	}
	return text.String()
}

// sayLines is say for each line, without secret keys.
func (s *session) sayLines(text string) {
	s.say(style.Plain, strings.FieldsFunc(s.mask.Text(text), func(r rune) bool { return r == '\n' })...)
}

func stateMove(s *session, flags *flag.FlagSet) action {
	s.variableFlags(flags)
	s.streamFlag(flags)
	s.stateWriteFlags(flags)
	var move project.Move
	var transfer transferOptions
	transfer.declare(flags)
	flags.StringVar(&move.BackupOut, "backup-out", "", "Keep the old state of -state-out or -to in `FILE`; - keeps none.")
	flags.BoolVar(&move.DryRun, "dry-run", false, "Only print what would be moved.")
	return func(ctx context.Context, args []string) diag.List {
		ends, diags := parseAddresses(args, addr.ParseTarget)
		if diags.HasErrors() {
			return diags
		}
		if move.From, move.To = ends[0], ends[1]; transfer.isAsked() {
			return s.transfer(ctx, transfer, move)
		}
		renames, diags := s.open().Editor().Move(ctx, move)
		describe := func(r state.Rename) string { return fmt.Sprintf("%q to %q", r.From, r.To) }
		switch {
		case diags.HasErrors():
		case move.DryRun:
			s.sayLines(linesOf("Would move", renames, describe))
		default:
			s.sayLines(linesOf("Move", renames, describe) + fmt.Sprintf("Successfully moved %d object(s).", len(renames)))
		}
		return diags
	}
}

func stateReplaceProvider(s *session, flags *flag.FlagSet) action {
	s.variableFlags(flags)
	s.streamFlag(flags)
	s.stateWriteFlags(flags)
	autoApprove := flags.Bool("auto-approve", false, "Do not ask.")
	return func(ctx context.Context, args []string) diag.List {
		from, fromErr := addr.ParseProvider(args[0])
		to, toErr := addr.ParseProvider(args[1])
		if err := cmp.Or(fromErr, toErr); err != nil {
			return diag.FromError("Invalid provider source", err)
		}
		change, done, diags := s.open().Editor().ReplaceProvider(ctx, from, to, func(change project.ProviderChange) bool {
			showProviderChange(s, change)
			question := project.Question{Text: "Do you want to make these changes?"}
			return *autoApprove || s.approves(ctx, question, "Add -auto-approve.", "Cancelled replacing providers.")
		})
		switch {
		case diags.HasErrors():
		case done:
			s.view().Line(fmt.Sprintf("\nSuccessfully replaced provider for %d resources.", len(change.Resources)))
		case len(change.Resources) == 0:
			s.say(style.Plain, "No matching resources found.")
		}
		return diags
	}
}

func showProviderChange(s *session, change project.ProviderChange) {
	text := "Loam will perform the following actions:\n\n"
	for _, old := range slices.SortedFunc(maps.Keys(change.Replacements), addr.Provider.Compare) {
		text += fmt.Sprintf("  ~ Updating provider:\n    - %s\n    + %s\n\n", old, change.Replacements[old])
	}
	text += fmt.Sprintf("Changing %d resources:\n\n", len(change.Resources))
	s.view().Line(strings.TrimSuffix(text+linesOf(" ", change.Resources, addr.AbsResource.String), "\n"))
}

func statePush(s *session, flags *flag.FlagSet) action {
	s.variableFlags(flags)
	s.streamFlag(flags)
	s.lockFlags(flags)
	s.remoteVersionFlag(flags)
	force := flags.Bool("force", false, "Write it even if the stored state is unrelated or newer.")
	return func(ctx context.Context, args []string) diag.List {
		return s.open().Editor().Push(ctx, args[0], *force)
	}
}
