package estate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/project"
	"loam/internal/state/backend"
)

// Outcome is what an apply has done, whether or not it failed. By then every state is stored and unlocked.
type Outcome struct {
	Declined bool               // earlier rounds stay applied
	Roots    []plan.RootOutcome // nil where nothing was begun
}

// mostPasses ends a loop whose outputs never settle.
const mostPasses = 10

// converge plans and applies, in rounds, until nothing is deferred and no root has missed a change of what it reads.
func (e *Estate) converge(ctx context.Context, job Job) (outcome Outcome, diags diag.List) {
	p, diags := e.begin(ctx, job.Options)
	for count := 1; !diags.HasErrors(); count++ {
		outcome.Declined, diags = p.converge(ctx, job)
		diags = append(diags, p.finish(&outcome)...)
		switch {
		case diags.HasErrors() || outcome.Declined || p.stale == nil:
			return outcome, diags
		case job.Expected != nil:
			return outcome, stillStale(p.stale)
		case count == mostPasses:
			return outcome, diag.Errorf("The roots do not settle", "After %d passes round a loop, outputs that %s reads still change. "+
				"Make one of the loop's outputs independent of the others, and of values such as timestamp().",
				count, strings.Join(p.stale, ", "))
		}
		e.Console.Line(fmt.Sprintf("\nOutputs have changed that are read by %s. Planning again.\n", strings.Join(p.stale, ", ")))
		p = p.next()
		diags = p.checkChosen()
	}
	return outcome, diags
}

func stillStale(roots []string) diag.List {
	return diag.Warnf("More changes may be left", "Outputs have changed that are read by %s. Plan and apply again to go on.",
		strings.Join(roots, ", "))
}

// next returns the pass for the stale roots, and for those that they reach.
func (p *pass) next() *pass {
	s, options := selection{Layout: p.layout}, p.options
	for _, r := range p.roots {
		if r.choice != leftOut {
			s.covered = append(s.covered, r.Root)
		}
	}
	for _, name := range p.stale {
		s.chosen = append(s.chosen, p.layout.Root(name))
	}
	options.Replace = nil // it has had its effect
	return p.newPass(s, options)
}

func (p *pass) converge(ctx context.Context, request Job) (declined bool, diags diag.List) {
	expected := request.Expected
	for count := 1; ; count++ {
		if diags = p.planRound(ctx, request.AutoApprove); ctx.Err() != nil {
			return false, Interrupted()
		}
		p.Screen.Plan(p.exhibits())
		if diags == nil {
			diags = p.checkProgress()
		}
		if diags == nil {
			diags = p.judge(ctx, request.Gates, expected, true)
		}
		if p.showNotes(); diags != nil {
			return false, diags
		}
		if !request.AutoApprove && expected == nil && slices.ContainsFunc(p.roots, (*root).hasChanges) {
			verdict, diags := project.Prompt{Console: p.Console}.Ask(ctx, p.options.Mode, backend.DefaultWorkspace)
			if verdict != project.Approve {
				return diags == nil, diags
			}
		}
		diags = p.apply(ctx, request.Duplicates)
		if diags != nil || expected != nil || !slices.ContainsFunc(p.due(), func(r *root) bool { return !r.isDone }) {
			return false, diags
		}
		p.Console.Line(fmt.Sprintf("\nRound %d is complete. Planning what was deferred.\n", count))
	}
}

// checkProgress refuses a round that breaks with the earlier ones, or in which no root that waited for itself or its upstream gets on.
func (p *pass) checkProgress() diag.List {
	var stalled []*root
	advances := false
	for _, r := range p.due() {
		own, diags := r.member.Rounds().Advances(r.plan())
		if r.note(diags); !own {
			stalled = append(stalled, r)
		}
		advances = advances || own && (r.hadDeferred || r.member.Rounds().Count() == 0)
		r.hadDeferred = len(r.plan().Changes.Deferred()) > 0
	}
	for _, r := range stalled {
		if !advances && !r.failed {
			r.note(r.member.Rounds().Stall(r.plan()))
		}
	}
	return p.failures("The round was refused", "Nothing of it has been applied.")
}

// apply locks the roots that change, makes sure that the plan is fresh, and only then carries it out.
func (p *pass) apply(ctx context.Context, duplicates project.Duplicates) diag.List {
	const untouched = "Nothing of this plan has been applied, in any root."
	due := p.due()
	writers := where(due, func(r *root) bool { return r.member.Writes() })
	slices.SortFunc(writers, byName)
	for _, r := range writers {
		if r.isLocked = r.note(r.member.Lock(ctx)); !r.isLocked {
			return p.refuse("A root cannot be locked, or has changed since the plan", untouched)
		}
	}
	p.sideBySide(due, func(r *root) {
		r.note(r.member.CheckFresh(ctx, func(name string) bool { return p.byName[name] != nil && p.byName[name].isDue }))
	})
	summary := "A state has changed since the plan"
	if p.Roams { // there the check also takes the lock, and needs a worker
		summary = "A root cannot be applied as planned"
	}
	if diags := p.refuse(summary, untouched); diags != nil {
		return diags
	}
	for _, r := range writers {
		r.console.mayAsk = true
		r.note(r.member.AcceptDoubts(ctx, duplicates))
		r.console.mayAsk = false
	}
	if diags := p.refuse("A create is in doubt", untouched); diags != nil {
		return diags
	}
	p.hasBegun = true
	p.carryOut(ctx)
	for _, r := range due {
		r.note(r.member.EndRound())
		r.isDone = !r.isLocked || r.member.Rounds().Done()
	}
	p.showNotes()
	if ctx.Err() != nil {
		return Interrupted()
	}
	return p.failures("The apply failed",
		"All of this round that did not have to wait for them has been applied. Correct them, and run the command again.")
}

// refuse reports the roots that keep an apply from starting, each with the changing roots after it.
func (p *pass) refuse(summary, remedy string) diag.List {
	for _, failed := range where(p.roots, func(r *root) bool { return r.failed }) {
		for _, r := range where(p.downstream(failed), (*root).hasChanges) {
			r.heldUpBy = union(r.heldUpBy, []string{failed.Name})
		}
	}
	p.showNotes()
	return p.failures(summary, remedy)
}

// finish stores and unlocks every state, and adds the pass to the outcome.
func (p *pass) finish(outcome *Outcome) diag.List {
	results := make([]project.Outcome, len(p.roots))
	hadFailed := p.hasFailed()
	p.forEach(len(p.roots), func(index int) {
		if r := p.roots[index]; r.member != nil {
			var diags diag.List
			results[index], diags = r.member.Finish()
			r.note(diags)
		}
	})
	p.close()
	for index, r := range p.roots {
		if r.member == nil || !p.hasBegun {
			continue
		}
		result := results[index]
		own := plan.RootOutcome{Name: r.Name, Totals: result.Totals, Outputs: result.Outputs, Failed: r.failed, HeldUpBy: r.heldUpBy}
		if earlier := slices.IndexFunc(outcome.Roots, func(o plan.RootOutcome) bool { return o.Name == r.Name }); earlier >= 0 {
			own.Totals = own.Totals.Plus(outcome.Roots[earlier].Totals)
			outcome.Roots[earlier] = own
		} else {
			outcome.Roots = append(outcome.Roots, own)
		}
	}
	if hadFailed {
		return nil
	}
	return p.failures("A state could not be stored or unlocked", "Follow their remedies, and run the command again.")
}
