package moduletest

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/provider/schema"
	"loam/internal/state"
	"loam/internal/value"
)

// trial is one execution of a run block, or the clean-up after it.
type trial struct {
	*Suite
	*Run
	scope     *fileScope
	inputs    engine.Inputs
	isCleanUp bool

	engine   *engine.Engine
	schemas  schema.Set
	standIns *standIns
}

// ok keeps the diagnostics for the run, and reports whether they were free of errors.
func (t *trial) ok(diags diag.List) bool {
	t.Diagnostics = append(t.Diagnostics, slices.DeleteFunc(slices.Clone(diags), isUnavailable)...)
	return !diags.HasErrors()
}

// start makes the engine. The caller closes t.standIns, even after an error.
func (t *trial) start(ctx context.Context) diag.List {
	t.standIns = newStandIns(t)
	t.engine = &engine.Engine{
		Config: t.Config, Providers: t.standIns, Overrides: t.standIns,
		RefuseDeferral: true, DestroyProtected: true, EphemeralOutputs: true, ScopeAsDeclared: true, ScopeUnchecked: true,
		Parallelism: t.Parallelism, Workspace: t.Workspace, OriginalDir: t.OriginalDir, Host: t.Host, Log: t.Log, Mask: t.Mask,
	}
	var diags diag.List
	t.schemas, diags = t.engine.Schemas(ctx, t.ledger.State())
	if diags.HasErrors() {
		return diags
	}
	return append(diags, t.standIns.prepare(ctx)...)
}

func (t *trial) execute(ctx context.Context) Status {
	options, diags := t.planOptions()
	expected, more := expectationsOf(t.Run)
	inputs, inputDiags := t.scope.inputsOf(t.Run)
	t.inputs, diags = inputs, slices.Concat(diags, more, inputDiags)
	if !diags.HasErrors() {
		diags = append(diags, t.start(ctx)...)
		defer t.standIns.close()
	}
	if !t.ok(diags) {
		if !t.Diagnostics.HasErrors() {
			return Skip // the file reports why
		}
		return Error
	}
	p, diags := t.engine.Plan(ctx, t.ledger.State(), engine.PlanRequest{Options: options, Inputs: t.inputs, Unreviewed: true})
	if t.PlanOnly {
		return t.judgePlan(ctx, p, diags, expected)
	}
	if !t.ok(expected.beforeApply(diags)) {
		return Error
	}
	t.ledger.claim(t)
	applied, diags := t.engine.Apply(ctx, p, t.inputs, t.ledger)
	t.standIns.noteMakers(p)
	if t.Verbose {
		t.shown = &Shown{State: applied.State.Masked(t.Mask), Schemas: t.schemas}
	}
	if !t.ok(expected.sift(diags)) {
		return Error
	}
	status := Pass
	if !t.ok(expected.missing()) {
		status = Fail
	}
	t.outputs = outputsOf(t.Config, applied.State.Outputs)
	return max(status, t.assertAll(ctx, applied.State, nil))
}

func (t *trial) judgePlan(ctx context.Context, p *plan.Plan, diags diag.List, expected expectations) Status {
	if !diags.HasErrors() {
		diags = append(diags, undecidedChecks(t.Config, p)...)
	}
	if !t.ok(expected.sift(diags)) || !t.ok(expected.missing()) {
		return Error
	}
	planned := map[string]state.Output{}
	if p != nil {
		for _, o := range p.Changes.Outputs() {
			planned[o.Name] = state.Output{Value: o.After, Sensitive: o.Sensitive, Hidden: o.Hidden}
		}
		if t.Verbose {
			t.shown = &Shown{Plan: p.Masked(t.Mask), Schemas: t.schemas}
		}
	}
	t.outputs = outputsOf(t.Config, planned)
	return t.assertAll(ctx, t.ledger.State(), p)
}

// outputsOf returns an object with each declared output. One that has no value is null.
func outputsOf(tree *config.Tree, values map[string]state.Output) cty.Value {
	outputs := map[string]cty.Value{}
	for name, declared := range tree.Outputs {
		output, found := values[name]
		if !found {
			output.Value = cty.NullVal(declared.Type)
		}
		marks := map[value.Mark]bool{value.Sensitive: declared.Sensitive, value.Hidden: output.Hidden, value.Ephemeral: declared.Ephemeral}
		for mark, has := range marks {
			if has {
				output.Value = output.Value.Mark(mark)
			}
		}
		outputs[name] = output.Value
	}
	return cty.ObjectVal(outputs)
}

func (r *Run) planOptions() (options plan.Options, diags diag.List) {
	if r.RefreshOnly {
		options.Mode = plan.RefreshOnly
	}
	if !r.Refresh {
		options.Refresh = plan.RefreshNone
	}
	read := func(e hcl.Expression) (addr.Target, bool) {
		target, more := config.TargetOf(e)
		diags = append(diags, more...)
		return target, !more.HasErrors()
	}
	for _, e := range r.Targets {
		target, _ := read(e)
		options.Targets = append(options.Targets, target.Selector())
	}
	for _, e := range r.Replace {
		target, ok := read(e)
		options.Replace = append(options.Replace, target.Selector())
		if ok && (target.IsModule() || target.Resource.Mode != addr.Managed) {
			diags = append(diags, diag.ErrorAt(e.Range(), "Invalid replace address",
				"%s cannot be replaced. Name one managed resource's instance.", target)...)
		}
	}
	return options, diags
}
