package project

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/state/store"
)

// ApplySaved does what a plan file showed, and no more. The request's options may only repeat the plan's.
func (p *Project) ApplySaved(ctx context.Context, path string, request ApplyRequest) (Outcome, diag.List) {
	file, diags := p.ReadPlan(ctx, path)
	if p.fails(diags) {
		return Outcome{}, diags
	}
	if len(file.Links) > 0 {
		return Outcome{}, diag.Errorf("Cannot apply a part of an estate's plan",
			"It rests on the plans of other roots. Apply the whole file.")
	}
	r, diags := p.resume(ctx, file, request.Options)
	if p.fails(diags) {
		return Outcome{}, diags
	}
	r.store, diags = p.openPlannedState(ctx, file.Plan, toApply)
	if p.fails(diags) {
		return Outcome{}, diags
	}
	if diags := r.passSaved(ctx, request.Gates, file.Plan); diags != nil {
		return r.finish(diags)
	}
	p.Console.SavedPlan(file.Plan)
	return r.finish(r.apply(ctx, file.Plan, request.Duplicates))
}

// resume makes ready to apply a saved plan, in the workspace and on the backend that it was made for. It opens no state.
func (p *Project) resume(ctx context.Context, file *plan.File, asked plan.Options) (*run, diag.List) {
	if diags := checkApplicable(file, asked); p.fails(diags) {
		return nil, diags
	}
	p.backend = &backendChoice{}
	if err := json.Unmarshal(file.Backend, &p.backend.selected); err != nil {
		return nil, diag.FromError("Failed to load the plan's backend", err)
	}
	if diags := p.followCloudBlock(p.backend.selected); diags != nil {
		return nil, diags
	}
	r, diags := p.loadSaved(ctx, file, fetchMissing)
	if p.fails(diags) {
		return nil, diags
	}
	r.inputs, diags = p.variables.besideSaved(ctx, file, p.tree.Module)
	if p.fails(diags) {
		return nil, diags
	}
	if p.workspace.name != file.Workspace {
		return nil, diag.Errorf("Plan is for another workspace",
			"The plan changes workspace %q, but %q is selected. Run \"loam workspace select %[1]s\" first.",
			file.Workspace, p.workspace.name)
	}
	return r, nil
}

func checkApplicable(file *plan.File, asked plan.Options) diag.List {
	switch {
	case file.Errored:
		return diag.Errorf("Cannot apply incomplete plan",
			"Planning ended with an error, so this plan holds only a part of the changes. Correct the error, and plan again.")
	case file.Refused != "":
		return diag.Errorf("Cannot apply a refused plan",
			"The %s option refused this plan, so it was saved only for reading. Plan again.", file.Refused)
	case !covers(file.Options, asked):
		return diag.Errorf("Can't change planning options when applying a saved plan",
			"A saved plan is applied as it was made, and this one was made without the -destroy, -refresh-only, -target, -exclude "+
				"or -replace that is given now. Give that option to \"loam plan\".")
	}
	return nil
}

// covers reports whether a plan was made with each option that is asked for now. Wrappers often repeat them.
func covers(made, asked plan.Options) bool {
	return (asked.Mode == plan.Normal || asked.Mode == made.Mode) &&
		subset(asked.Targets, made.Targets) && subset(asked.Excludes, made.Excludes) && subset(asked.Replace, made.Replace)
}

func subset[T comparable](part, whole []T) bool {
	return !slices.ContainsFunc(part, func(element T) bool { return !slices.Contains(whole, element) })
}

// openPlannedState opens the state that the plan was made from, if it has not changed since.
func (p *Project) openPlannedState(ctx context.Context, planned *plan.Plan, use access) (*store.Store, diag.List) {
	stored, diags := p.openState(ctx, use, p.StateFiles)
	if p.fails(diags) {
		return nil, diags
	}
	return stored, stored.CheckFresh(planned.Previous.Lineage, planned.Previous.Serial)
}

// besideSaved returns the ephemeral values, which no plan holds. Any other that is given must agree with the plan.
func (v *variables) besideSaved(ctx context.Context, file *plan.File, root *config.Module) (engine.Inputs, diag.List) {
	diags := v.check(root)
	if diags.HasErrors() {
		return nil, diags
	}
	inputs := engine.Inputs{}
	for _, name := range slices.Sorted(maps.Keys(root.Variables)) {
		declared := root.Variables[name]
		g, set := v.given[name]
		if !set && !slices.Contains(file.EphemeralVariables, name) {
			continue
		}
		now, problems := v.obtain(ctx, declared)
		switch {
		case problems.HasErrors():
		case now.Value == cty.NilVal:
			problems = diag.ErrorAt(declared.Range, "No value for required variable",
				"The ephemeral variable %q was set for the plan, which does not keep it. "+
					"Set it again with -var, -var-file or TF_VAR_%[1]s.", name)
		case declared.Ephemeral:
			inputs[name] = engine.Input{Value: now.Value}
		case sameValue(declared, now.Value, file.Variables[name]) || g.origin == fromAutomaticFile:
		case g.origin == fromEnvironment:
			problems = diag.Warnf("Ignoring variable when applying a saved plan",
				"TF_VAR_%s differs from the value in the plan, which is the one that is used.", name)
		default:
			problems = diag.Errorf("Can't change variable when applying a saved plan",
				"The value given for %q differs from the one in the plan. Leave it out, or plan again with the new value.", name)
		}
		diags = append(diags, problems...)
	}
	return inputs, diags
}

// sameValue compares both as the variable's type. A plan without a value took the default.
func sameValue(v *config.Variable, now, planned cty.Value) bool {
	if planned == cty.NilVal {
		planned = v.Default
	}
	if planned == cty.NilVal {
		return false
	}
	a, aErr := v.Convert(now)
	b, bErr := v.Convert(planned)
	return aErr == nil && bErr == nil && a.RawEquals(b)
}
