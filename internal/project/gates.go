package project

import (
	"context"
	"io"

	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/host"
	"loam/internal/lang/config"
	"loam/internal/provider/schema"
)

// Gates are the reviewers that need no person. They are asked before any other, and fail closed.
type Gates struct {
	Denials  []Denial
	Policies []Policy
	// PoliciesMayDefer lets the policies pass a round that defers existing objects, whose changes they do not see.
	PoliciesMayDefer bool
	// PolicyHost is where the policies run, if not in the project's own folder and environment.
	PolicyHost *host.Host `json:"-"`
	// WriteJSON gives a plan the form that policies read.
	WriteJSON func(io.Writer, *plan.Plan, *config.Tree, schema.Set) error `json:"-"`
}

// IsEmpty reports whether there is no gate.
func (g Gates) IsEmpty() bool { return len(g.Denials)+len(g.Policies) == 0 }

// askGates asks each gate, so that one run tells all that is wrong. It returns the first option that refuses, with an error, or "".
func (r *run) askGates(ctx context.Context, gates Gates, planned *plan.Plan) (refusedBy string, diags diag.List) {
	ask := func(option string, gate Reviewer) {
		verdict, more := gate.Review(ctx, Proposal{planned, r.workspace.name})
		if diags = append(diags, more...); verdict != Approve && refusedBy == "" {
			refusedBy = option
		}
	}
	if len(gates.Denials) > 0 {
		ask("-deny", denyGate{r, gates.Denials})
	}
	if len(gates.Policies) > 0 {
		ask("-policy", policyGate{r, gates})
	}
	return refusedBy, diags
}

// passSaved asks the gates about a saved plan, and shows it if they refuse.
func (r *run) passSaved(ctx context.Context, gates Gates, saved *plan.Plan) (diags diag.List) {
	if gates.IsEmpty() {
		return nil
	}
	if r.schemas, diags = r.engine.Schemas(ctx, saved.Previous, saved.Prior); r.fails(diags) {
		return diags
	}
	if _, diags = r.engine.Graph(); diags.HasErrors() {
		return diags
	}
	if _, diags = r.askGates(ctx, gates, saved); r.fails(diags) {
		r.Console.Plan(saved, r.schemas)
		return diags
	}
	r.showWarnings()
	return nil
}

// unlessRefused is the verdict of a gate, which refuses only with an error.
func unlessRefused(diags diag.List) (Verdict, diag.List) {
	if diags.HasErrors() {
		return Decline, diags
	}
	return Approve, diags
}

// mayExist reports whether a deferral may be about a managed object that exists: one in the state, or one that is yet to be imported.
func mayExist(g *config.Graph, d *plan.Deferred) bool {
	if d.Action == plan.Create {
		return len(g.Resource(d.Addr.Config()).Imports) > 0
	}
	return d.Action != plan.Read
}
