package cli

import (
	"context"
	"flag"
	"fmt"
	"maps"

	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/engine/plan"
	"loam/internal/state/backend"
)

// applying holds the flags of apply and destroy.
type applying struct {
	*planning
	autoApprove, acceptDuplicates bool
	expectPath                    string
}

func (s *session) applyingFlags(flags *flag.FlagSet) *applying {
	a := &applying{planning: s.planningFlags(flags)}
	flags.BoolVar(&a.autoApprove, "auto-approve", false, "Do not ask before making the changes.")
	flags.BoolVar(&a.acceptDuplicates, "accept-duplicates", false, "Go on although a create that was cut off may have left an object.")
	expectFlag(flags, &a.expectPath, "Plan afresh, and go on unasked only if that is the saved `PLAN`, from the same configuration.")
	return a
}

func applyCommand() command {
	return command{
		name:    "apply",
		args:    "[PLAN]",
		summary: "Create or update infrastructure",
		detail: "It plans, asks for approval, and makes the changes. Where some must wait for values that the others produce, it goes on in rounds. " +
			"Given a saved plan, it does exactly what that showed, without asking.",
		example: "loam apply\nloam apply next.plan",
		setup: func(s *session, flags *flag.FlagSet) action {
			a := s.applyingFlags(flags)
			return func(ctx context.Context, args []string) diag.List {
				if len(args) == 1 {
					return s.applySaved(ctx, a, args[0])
				}
				return s.converge(ctx, a)
			}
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
			a := s.applyingFlags(flags)
			return func(ctx context.Context, _ []string) diag.List {
				a.destroy = true
				return s.converge(ctx, a)
			}
		},
	}
}

// converge plans and applies, in rounds, until nothing is deferred.
func (s *session) converge(ctx context.Context, a *applying) diag.List {
	if a.expectPath != "" {
		return s.applyExpected(ctx, a)
	}
	if s.json && !a.autoApprove {
		return diag.Errorf("Plan file or auto-approve required", "Loam cannot ask for approval when -json is set. Apply a saved plan, or add -auto-approve.")
	}
	p, request, diags := s.request(ctx, a.planning, toApply)
	if diags.HasErrors() {
		return diags
	}
	request.Unreviewed = a.autoApprove
	rounds := &engine.Rounds{}
	request.Earlier = rounds
	for {
		planned, more := s.plan(ctx, p, request)
		diags = append(diags, more...)
		if !diags.HasErrors() {
			diags = append(diags, rounds.Check(planned)...)
		}
		if diags.HasErrors() {
			return append(diags, rounds.Unfinished()...)
		}
		s.report(diags)
		if approved, refusal := s.approve(ctx, a, planned); !approved {
			return append(refusal, rounds.Unfinished()...)
		}
		if diags = s.apply(ctx, a, p, planned, request.Inputs, rounds); diags.HasErrors() {
			return append(diags, rounds.Unfinished()...)
		}
		if rounds.Done() {
			return s.finishApply(p, planned.Mode, rounds.Totals(), diags)
		}
		s.view().Line(fmt.Sprintf("\nRound %d is complete. Planning what was deferred.\n", rounds.Count()))
		p.state = p.store.State()
	}
}

// approve asks whether to apply the plan, unless there is no need to.
func (s *session) approve(ctx context.Context, a *applying, p *plan.Plan) (bool, diag.List) {
	if a.autoApprove || !p.HasChanges() {
		return true, nil
	}
	where := ""
	if name := s.workspace(); name != backend.DefaultWorkspace {
		where = fmt.Sprintf(" in workspace %q", name)
	}
	question, description, cancelled := "Do you want to perform these actions", "Loam will perform the actions described above.", "Apply cancelled."
	switch {
	case p.Mode == plan.Destroy:
		question, description, cancelled = "Do you really want to destroy all resources", "Loam will destroy all that is shown above. There is no undo.", "Destroy cancelled."
	case p.Mode == plan.RefreshOnly && len(p.Invoke) == 0:
		question, description = "Would you like to update the state to reflect these detected changes", "Loam will write them to the state, and change no real object."
	}
	approved, diags := s.confirm(ctx, question+where+"?", description, "Add -auto-approve, or apply a saved plan.")
	if !approved {
		return false, s.cancelled(cancelled, diags)
	}
	return true, nil
}

// apply carries out one plan, and adds it to the rounds.
func (s *session) apply(ctx context.Context, a *applying, p *project, planned *plan.Plan, inputs engine.Inputs, rounds *engine.Rounds) diag.List {
	if diags := s.acceptDoubts(ctx, a, p.store, planned); diags.HasErrors() {
		return diags
	}
	ephemeral := maps.Clone(inputs)
	maps.DeleteFunc(ephemeral, func(name string, _ engine.Input) bool { return !p.tree.Variables[name].Ephemeral })
	applied, diags := p.engine.Apply(ctx, planned, ephemeral, p.store)
	if ctx.Err() != nil && !diags.HasErrors() {
		diags = append(diags, interrupted()...)
	}
	if !diags.HasErrors() {
		diags = append(diags, endRefreshedDoubts(p.store, planned)...)
	}
	p.state = applied.State
	rounds.Add(planned, applied)
	return diags
}

// finishApply announces success only once the state is stored and unlocked.
func (s *session) finishApply(p *project, mode plan.Mode, totals plan.Totals, diags diag.List) diag.List {
	if diags = append(diags, s.close()...); diags.HasErrors() {
		return diags
	}
	s.report(diags)
	s.view().Applied(mode, totals)
	if mode != plan.Destroy {
		s.view().Outputs(p.state.Outputs)
	}
	return nil
}
