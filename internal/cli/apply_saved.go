package cli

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
	"loam/internal/state/backend/selection"
	"loam/internal/state/store"
)

// applySaved does what a plan file showed, and no more.
func (s *session) applySaved(ctx context.Context, a *applying, path string) diag.List {
	if a.expectPath != "" {
		return diag.Errorf("Incompatible plan options",
			`Either apply a saved plan as it is, with "loam apply PLAN", or plan afresh, with "loam apply -expect=PLAN".`)
	}
	file, diags := s.readPlan(ctx, path)
	asked, more := a.options()
	switch diags = append(diags, more...); {
	case diags.HasErrors():
		return diags
	case file.Errored:
		return diag.Errorf("Cannot apply incomplete plan", "Planning ended with an error, so this plan holds only a part of the changes. Correct the error, and plan again.")
	case file.Refused != "":
		return diag.Errorf("Cannot apply a refused plan",
			"The %s option refused this plan, so it was saved only for reading. Plan again.", file.Refused)
	case !covers(file.Options, asked):
		return diag.Errorf("Can't change planning options when applying a saved plan",
			"A saved plan is applied as it was made, and this one was made without the -destroy, -refresh-only, -target, -exclude or -replace that is given now. Give that option to \"loam plan\".")
	}
	p, diags := s.loadSavedProject(ctx, file, fetchMissing)
	if diags.HasErrors() {
		return diags
	}
	inputs, more := s.savedInputs(ctx, file, p.tree.Module)
	if diags = append(diags, more...); diags.HasErrors() {
		return diags
	}
	p.store, more = s.openPlannedState(ctx, file)
	if diags = append(diags, more...); diags.HasErrors() {
		return diags
	}
	s.view().SavedPlan(file.Plan)
	return s.applyOneRound(ctx, a, p, file.Plan, inputs, diags)
}

// applyOneRound applies a plan that was reviewed beforehand, and so leaves what it deferred.
func (s *session) applyOneRound(
	ctx context.Context, a *applying, p *project, planned *plan.Plan, inputs engine.Inputs, diags diag.List,
) diag.List {
	var rounds engine.Rounds
	diags = append(diags, s.apply(ctx, a, p, planned, inputs, &rounds)...)
	diags = append(diags, rounds.Unfinished()...)
	if diags.HasErrors() {
		return diags
	}
	// Wrappers parse the last line, which for a saved plan is "Apply complete!" in every mode.
	return s.finishApply(p, plan.Normal, rounds.Totals(), diags)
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
func (s *session) openPlannedState(ctx context.Context, file *plan.File) (*store.Store, diag.List) {
	if name := s.workspace(); name != file.Workspace {
		return nil, diag.Errorf("Plan is for another workspace", "The plan changes workspace %q, but %q is selected. Run \"loam workspace select %[1]s\" first.", file.Workspace, name)
	}
	var selected *selection.Selection
	if err := json.Unmarshal(file.Backend, &selected); err != nil {
		return nil, diag.FromError("Failed to load the plan's backend", err)
	}
	b, diags := s.connect(ctx, selected)
	if diags.HasErrors() {
		return nil, diags
	}
	stored, more := s.openWorkspace(ctx, b, file.Workspace, toApply)
	if diags = append(diags, more...); diags.HasErrors() {
		return nil, diags
	}
	return stored, append(diags, stored.CheckFresh(file.Previous.Lineage, file.Previous.Serial)...)
}

// savedInputs returns the ephemeral values, which no plan holds. Any other that is given must agree with the plan.
func (s *session) savedInputs(ctx context.Context, file *plan.File, root *config.Module) (engine.Inputs, diag.List) {
	values, diags := s.givenValues()
	diags = append(diags, undeclared(values, root)...)
	inputs := engine.Inputs{}
	for _, name := range slices.Sorted(maps.Keys(root.Variables)) {
		v := root.Variables[name]
		g, set := values[name]
		if !set && !slices.Contains(file.EphemeralVariables, name) {
			continue
		}
		now, more := s.variable(ctx, v)
		switch diags = append(diags, more...); {
		case more.HasErrors():
		case now == cty.NilVal:
			diags = append(diags, diag.ErrorAt(v.Range, "No value for required variable",
				"The ephemeral variable %q was set for the plan, which does not keep it. Set it again with -var, -var-file or TF_VAR_%[1]s.", name)...)
		case v.Ephemeral:
			inputs[name] = engine.Input{Value: now}
		case sameValue(v, now, file.Variables[name]) || g.origin == fromAutomaticFile:
		case g.origin == fromEnvironment:
			diags = append(diags, diag.Warnf("Ignoring variable when applying a saved plan", "TF_VAR_%s differs from the value in the plan, which is the one that is used.", name)...)
		default:
			diags = append(diags, diag.Errorf("Can't change variable when applying a saved plan",
				"The value given for %q differs from the one in the plan. Leave it out, or plan again with the new value.", name)...)
		}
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
