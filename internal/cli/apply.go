package cli

import (
	"context"
	"flag"

	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/estate"
	"loam/internal/project"
)

// applying holds the flags of apply and destroy.
type applying struct {
	*planning
	autoApprove, acceptDuplicates bool
	suppressForgetErrors          bool
	expectPath                    string
	gates                         project.Gates
}

func applyingFlags(s *session, flags *flag.FlagSet) *applying {
	a := &applying{planning: planningFlags(s, flags)}
	flags.BoolVar(&a.autoApprove, "auto-approve", false, "Do not ask before making the changes.")
	flags.BoolVar(&a.acceptDuplicates, "accept-duplicates", false, "Go on although a create that was cut off may have left an object.")
	flags.BoolVar(&a.suppressForgetErrors, "suppress-forget-errors", false, "Let a destroy succeed although it forgets objects.")
	expectFlag(flags, &a.expectPath, "Plan afresh, and go on unasked only if that is the saved `PLAN`, from the same configuration.")
	gateFlags(flags, &a.gates)
	return a
}

func applyCommand() command {
	return command{
		name:    "apply",
		args:    "[PLAN]",
		summary: "Create or update infrastructure",
		detail: "It plans, asks for approval, and makes the changes. Where some must wait for values that the others produce, " +
			"it goes on in rounds. Given a saved plan, it does exactly what that showed, without asking.",
		example: "loam apply\nloam apply next.plan",
		setup: func(s *session, flags *flag.FlagSet) action {
			a := applyingFlags(s, flags)
			return func(ctx context.Context, args []string) diag.List { return a.run(ctx, s, args) }
		},
	}
}

func destroyCommand() command {
	return command{
		name:    "destroy",
		summary: "Destroy all that the state records",
		detail:  "It is short for `loam apply -destroy`.",
		example: "loam destroy -target=module.sandbox",
		setup: func(s *session, flags *flag.FlagSet) action {
			a := applyingFlags(s, flags)
			return func(ctx context.Context, _ []string) diag.List {
				a.destroy = true
				return a.run(ctx, s, nil)
			}
		},
	}
}

func (a *applying) run(ctx context.Context, s *session, args []string) diag.List {
	options, diags := a.options(s.Host)
	if diags.HasErrors() {
		return diags
	}
	request := project.ApplyRequest{Options: options, Gates: a.gates, Duplicates: a.duplicates()}
	var saved *estate.Saved
	if len(args) > 0 {
		saved, diags = s.savedEstate(args[0])
	}
	ctx = s.traced(ctx)
	var outcome project.Outcome
	mode := plan.Normal // wrappers parse the last line, which after a reviewed plan is "Apply complete!" in every mode
	switch {
	case diags.HasErrors():
	case len(args) > 0 && a.expectPath != "":
		return diag.Errorf("Incompatible plan options",
			`Either apply a saved plan as it is, with "loam apply PLAN", or plan afresh, with "loam apply -expect=PLAN".`)
	case s.json && !a.autoApprove && len(args) == 0 && a.expectPath == "":
		return diag.Errorf("Plan file or auto-approve required",
			"Loam cannot ask for approval when -json is set. Apply a saved plan, or add -auto-approve.")
	case saved != nil || s.isEstate() || estate.IsSaved(s.Host, a.expectPath):
		return a.runOnEstate(ctx, s, request, saved)
	case len(args) > 0:
		outcome, diags = s.open().ApplySaved(ctx, args[0], request)
	case a.expectPath != "":
		outcome, diags = s.open().ApplyExpected(ctx, a.expectPath, request)
	default:
		mode = options.Mode
		outcome, diags = s.open().Converge(ctx, request, a.reviewer(s))
	}
	if diags.HasErrors() {
		return diags
	}
	s.report(s.close())
	showOutcome(s, mode, outcome)
	if a.suppressForgetErrors {
		return nil
	}
	return project.LeftStanding(outcome.Totals)
}

func (a *applying) reviewer(s *session) project.Reviewer {
	if a.autoApprove {
		return project.AutoApprove{}
	}
	return project.Prompt{Console: console{s}}
}

func (a *applying) duplicates() project.Duplicates {
	switch {
	case a.acceptDuplicates:
		return project.AcceptDuplicates
	case a.autoApprove:
		return project.RefuseDuplicates
	}
	return project.AskAboutDuplicates
}

func showOutcome(s *session, mode plan.Mode, outcome project.Outcome) {
	switch {
	case outcome.Declined && mode == plan.Destroy:
		s.cancel("Destroy cancelled.")
	case outcome.Declined:
		s.cancel("Apply cancelled.")
	case mode == plan.Destroy:
		s.view().Applied(mode, outcome.Totals)
	default:
		s.view().Applied(mode, outcome.Totals)
		s.view().Outputs(outcome.Outputs)
	}
}
