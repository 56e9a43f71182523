package estate

import (
	"context"

	"loam/internal/diag"
	"loam/internal/project"
)

// Job is a plan or an apply, with the content of each file that it names.
type Job struct {
	project.ApplyRequest
	Applies     bool
	AutoApprove bool
	Saves       bool         // the plan is wanted as a file
	Saved       *Saved       // the plan to apply, or nil to make one
	Expected    *Expectation // nil without -expect; in an apply it approves one round in a person's place
}

// Result is what has come of a job, whether or not it failed.
type Result struct {
	HasChanges bool   // of a plan
	File       []byte // the plan, if it is wanted and could be encoded
	Outcome           // of an apply
}

// Do carries out a job.
func (e *Estate) Do(ctx context.Context, job Job) (result Result, diags diag.List) {
	switch {
	case !job.Applies:
		return e.plan(ctx, job)
	case job.Saved != nil:
		result.Outcome, diags = e.applySaved(ctx, *job.Saved, job.ApplyRequest)
	default:
		result.Outcome, diags = e.converge(ctx, job)
	}
	return result, diags
}
