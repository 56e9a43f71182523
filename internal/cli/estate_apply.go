package cli

import (
	"context"
	"slices"

	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/estate"
	"loam/internal/project"
)

// Order is a job, with the flags that decide how its command ends.
type Order struct {
	estate.Job
	DetailedExitCode     bool
	SuppressForgetErrors bool
}

// planEstate is plan with -all.
func planEstate(ctx context.Context, s *session, request project.PlanRequest, detailed bool) diag.List {
	diags := append(s.refuseStateFiles(),
		refuseForEstate("-invoke or -generate-config-out", request.Invoke != nil, request.GenerateTo != "")...)
	if diags != nil {
		return diags
	}
	job := estate.Job{ApplyRequest: project.ApplyRequest{Options: request.Options, Gates: request.Gates}, Saves: request.Out != ""}
	if job.Expected, diags = estate.ReadExpectation(s.projectOptions(), request.Expect, request.Out); diags != nil {
		return diags
	}
	return s.carryOut(ctx, Order{Job: job, DetailedExitCode: detailed}, request.Out)
}

// runOnEstate is apply with -all, or with an estate's saved plan.
func (a *applying) runOnEstate(ctx context.Context, s *session, request project.ApplyRequest, saved *estate.Saved) diag.List {
	diags := append(s.refuseStateFiles(), refuseForEstate("-invoke", request.Invoke != nil)...)
	if diags != nil {
		return diags
	}
	job := estate.Job{ApplyRequest: request, Applies: true, AutoApprove: a.autoApprove, Saved: saved}
	if job.Expected, diags = estate.ReadExpectation(s.projectOptions(), a.expectPath, ""); diags != nil {
		return diags
	}
	return s.carryOut(ctx, Order{Job: job, SuppressForgetErrors: a.suppressForgetErrors}, "")
}

// carryOut has the order done, here or elsewhere. Out is where a plan is saved.
func (s *session) carryOut(ctx context.Context, order Order, out string) diag.List {
	if s.program.Elsewhere == nil {
		result, diags := s.openEstate().Do(ctx, order.Job)
		return s.conclude(order, out, result, diags)
	}
	options := s.estateSettings()
	run, follows, diags := s.program.Elsewhere.Start(ctx, options, order)
	if !follows {
		return diags
	}
	return s.follow(ctx, options, run, out)
}

// conclude shows how an order has ended.
func (s *session) conclude(order Order, out string, result estate.Result, diags diag.List) diag.List {
	if order.Applies {
		return s.concludeApply(order, result.Outcome, diags)
	}
	if result.File != nil && out != "" {
		diags = append(diags, project.WritePlan(s.Host, out, result.File)...)
	}
	return s.concludePlan(result.HasChanges, out, "", order.DetailedExitCode, diags)
}

func (s *session) concludeApply(order Order, outcome estate.Outcome, diags diag.List) diag.List {
	mode := order.Mode
	if order.Saved != nil {
		mode = plan.Normal
	}
	diags = slices.Concat(diags, s.close())
	if outcome.Roots != nil || !diags.HasErrors() && !outcome.Declined {
		s.view().AppliedRoots(mode, outcome.Roots, !diags.HasErrors() && !outcome.Declined)
	}
	if outcome.Declined {
		showOutcome(s, mode, project.Outcome{Declined: true})
	}
	if diags.HasErrors() || order.SuppressForgetErrors {
		return diags
	}
	var done plan.Totals
	for _, root := range outcome.Roots {
		done = done.Plus(root.Totals)
	}
	return append(diags, project.LeftStanding(done)...)
}
