package moduletest

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/lang/expr"
	"loam/internal/state"
	"loam/internal/value"
	"loam/internal/view"
)

// assertAll judges the run's assertions by the state or, where p is not nil, by the plan.
func (t *trial) assertAll(ctx context.Context, s *state.State, p *plan.Plan) Status {
	if len(t.Asserts) == 0 {
		return Pass
	}
	module, diags := t.engine.Scope(ctx, s, p, t.inputs)
	if module != nil {
		defer module.Close()
	}
	if !t.ok(diags) {
		return Error
	}
	status := Pass
	for _, assert := range t.Asserts {
		scope, diags := t.assertionScope(module, assert)
		if t.ok(diags) {
			status = max(status, t.assert(assert, scope))
		} else {
			status = Error
		}
	}
	return status
}

func conditionRefs(c *config.Condition) ([]addr.Ref, diag.List) {
	refs, diags := config.ExprRefs(c.Condition)
	inMessage, more := config.ExprRefs(c.Message)
	return append(refs, inMessage...), append(diags, more...)
}

// assertionScope adds outputs, runs and the test's own variables to what the module's expressions see.
func (t *trial) assertionScope(module *engine.Scope, assert *config.Condition) (*hcl.EvalContext, diag.List) {
	refs, diags := conditionRefs(assert)
	outputs, variables := map[string]cty.Value{}, map[string]cty.Value{}
	var inFile, inModule []addr.Ref
	for _, ref := range refs {
		output, isOutput := nameUnder("output", ref)
		_, isRun := nameUnder("run", ref)
		isOwn := ref.Kind == addr.RefVariable && t.Config.Variables[ref.Name] == nil
		switch {
		case isOutput && t.Config.Outputs[output] == nil:
			diags = append(diags, diag.ErrorAt(ref.Range, "Reference to undeclared output value", "The run's module has no output %q.%s",
				output, diag.Suggest(output, slices.Collect(maps.Keys(t.Config.Outputs))))...)
		case isOutput:
			outputs[output] = t.outputs.GetAttr(output)
		case isOwn && t.Variables[ref.Name] != nil:
			variables[ref.Name] = t.inputs[ref.Name].Value
		case isOwn || isRun:
			inFile = append(inFile, ref)
		default:
			inModule = append(inModule, ref)
		}
	}
	file, diags := t.scope.context(inFile, diags)
	parent, more := module.Context(inModule)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return nil, diags
	}
	all := map[string]cty.Value{"output": cty.ObjectVal(outputs)}
	for _, scope := range []*hcl.EvalContext{parent, file} {
		maps.Copy(all, scope.Variables)
		if named, found := scope.Variables["var"]; found {
			maps.Copy(variables, named.AsValueMap())
		}
	}
	all["var"] = cty.ObjectVal(variables)
	return expr.NewScope(parent, all), diags
}

func (t *trial) assert(assert *config.Condition, scope *hcl.EvalContext) Status {
	blame := func(summary, detail string) {
		t.ok(diag.List{{
			Severity: hcl.DiagError, Summary: summary, Detail: detail,
			Subject: assert.Condition.Range().Ptr(), Expression: assert.Condition,
			EvalContext: &hcl.EvalContext{Variables: scope.Variables}, // flat, so that nothing in it looks like a loop variable
		}})
	}
	result, diags := expr.Optimize(assert.Condition).Value(scope)
	message, more := expr.Optimize(assert.Message).Value(scope)
	if !t.ok(append(diags, more...)) {
		return Error
	}
	result, _ = result.UnmarkDeep()
	switch result, err := convert.Convert(result, cty.Bool); {
	case err != nil || result.IsNull():
		blame("Invalid condition run", "A condition must be either true or false.")
		return Error
	case !result.IsKnown():
		blame("Unknown condition value",
			"This condition reads a value that is not known until apply, or that a failure or a target kept from being planned. "+
				"Use command = apply or, if the value is mocked or overridden, set override_during = plan.")
		return Error
	case result.True():
		return Pass
	}
	text := messageText(message)
	t.Failures = append(t.Failures, text)
	blame("Test assertion failed", text+comparedValues(assert.Condition, scope))
	return Fail
}

func messageText(message cty.Value) string {
	if value.HasSecretOrEphemeral(message) {
		return "The error message holds a sensitive or ephemeral value, so it is not shown."
	}
	text, err := convert.Convert(message, cty.String)
	if err != nil || text.IsNull() || !text.IsKnown() {
		return "The error message is not a known string, so it is not shown."
	}
	return strings.TrimSpace(text.AsString())
}

// comparedValues spells out both sides of a failed ==, since a snippet shows only plain references, and only in brief.
func comparedValues(condition hcl.Expression, scope *hcl.EvalContext) string {
	comparison, ok := condition.(*hclsyntax.BinaryOpExpr)
	if !ok || comparison.Op != hclsyntax.OpEqual {
		return ""
	}
	left, _ := expr.Optimize(comparison.LHS).Value(scope) // the whole condition had no error
	right, _ := expr.Optimize(comparison.RHS).Value(scope)
	if value.HasSecretOrEphemeral(left) || value.HasSecretOrEphemeral(right) {
		return ""
	}
	indented := func(v cty.Value) string { return strings.ReplaceAll(view.Value(v), "\n", "\n  ") }
	text := "\n\n  left:  " + indented(left) + "\n  right: " + indented(right)
	l, r := left.Type().FriendlyName(), right.Type().FriendlyName()
	if l != r && !left.IsNull() && !right.IsNull() {
		text += "\n\nValues of different types are never equal: here, " + l + " and " + r + "."
	}
	return text
}
