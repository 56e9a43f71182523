package moduletest

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/eval"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/state"
)

// expectation is one entry of expect_failures.
type expectation struct {
	name  string   // as in eval.FailedCondition
	key   addr.Key // none stands for any
	place hcl.Range
	met   bool
}

type expectations []*expectation

func expectationsOf(r *Run) (all expectations, diags diag.List) {
	for _, e := range r.ExpectFailures {
		traversal, more := hcl.AbsTraversalForExpr(e)
		var ref addr.Ref
		if !more.HasErrors() {
			ref, more = addr.ParseRef(traversal)
		}
		diags = append(diags, more...)
		switch {
		case more.HasErrors():
		case ref.Kind == addr.RefVariable:
			all = append(all, &expectation{name: ref.String(), place: e.Range()})
		case ref.Kind == addr.RefResource:
			all = append(all, &expectation{name: ref.Resource.String(), key: ref.Key, place: e.Range()})
		default:
			diags = append(diags, diag.ErrorAt(e.Range(), "Invalid `expect_failures` reference",
				"%s has no conditions. Name an input variable, an output, a check block, "+
					"a resource or a data source of the module under test.", ref)...)
		}
	}
	return all, diags
}

// matching returns the expectations that a diagnostic meets.
func (all expectations) matching(d *hcl.Diagnostic) expectations {
	failed, ok := hcl.DiagnosticExtra[eval.FailedCondition](d)
	return slices.DeleteFunc(slices.Clone(all), func(e *expectation) bool {
		return !ok || !failed.Module.IsRoot() || e.name != failed.Name || !e.key.IsNone() && e.key != failed.Key
	})
}

// isFailedCheck reports whether d comes from an assertion of a check block, which only a test takes for an error.
func isFailedCheck(d *hcl.Diagnostic) bool {
	failed, ok := hcl.DiagnosticExtra[eval.FailedCondition](d)
	return ok && strings.HasPrefix(failed.Name, "check.")
}

// sift drops the failures that were expected, and turns those of other check blocks into errors.
func (all expectations) sift(diags diag.List) (rest diag.List) {
	for _, d := range diags {
		matched := all.matching(d)
		for _, e := range matched {
			e.met = true
		}
		if kept := *d; len(matched) == 0 {
			if isFailedCheck(d) {
				kept.Severity = hcl.DiagError
			}
			rest = append(rest, &kept)
		}
	}
	return rest
}

// beforeApply treats the diagnostics of a plan that is to be applied. Check blocks get their verdict in the apply.
func (all expectations) beforeApply(diags diag.List) (rest diag.List) {
	for _, d := range diags {
		if isFailedCheck(d) {
			continue
		}
		if matched := all.matching(d); len(matched) > 0 && d.Severity == hcl.DiagError {
			rest = append(rest, diag.Warnf("Expected failure while planning",
				"A condition of %s failed as expected, but during the plan, so the apply that this run asks for could not happen. "+
					"To expect this failure, set command = plan.", matched[0].name)...)
		}
		rest = append(rest, d)
	}
	return rest
}

func (all expectations) missing() (diags diag.List) {
	for _, e := range all {
		if !e.met {
			diags = append(diags, diag.ErrorAt(e.place, "Missing expected failure",
				"expect_failures lists %s%s, but none of its conditions failed.", e.name, e.key)...)
		}
	}
	return diags
}

// undecidedChecks fails the check blocks whose verdict a plan leaves to an apply that will not come.
func undecidedChecks(tree *config.Tree, p *plan.Plan) (diags diag.List) {
	undecided := map[string]bool{}
	for _, check := range p.Checks {
		undecided[check.Addr] = check.Kind == state.CheckBlock && check.Status == state.CheckUnknown && len(check.Objects) > 0
	}
	for _, module := range tree.All() {
		for name, check := range module.Checks {
			if !undecided[strings.TrimPrefix(string(module.Path)+".check."+name, ".")] {
				continue
			}
			place := check.Range
			if len(check.Asserts) == 1 {
				place = check.Asserts[0].Condition.Range()
			}
			diags = append(diags, &hcl.Diagnostic{
				Severity: hcl.DiagError, Summary: "Check block assertion known after apply", Subject: &place,
				Detail: "A plan cannot tell whether this holds. Use command = apply, or list the check in expect_failures.",
				Extra:  eval.FailedCondition{Module: module.Path.Unkeyed(), Name: "check." + name},
			})
		}
	}
	return diags
}
