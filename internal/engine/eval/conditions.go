package eval

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/lang/config"
	"loam/internal/value"
)

// Strictness tells what a failed precondition or postcondition means.
// A failed validation is always an error, and a failed check block always a warning.
type Strictness uint8

// The degrees of strictness.
const (
	Enforce  Strictness = iota
	Warn                // as when only refreshing
	Overlook            // they and check blocks are evaluated for mistakes alone
	Skip                // no condition is evaluated, not even a validation
)

// Verdict is the result of conditions. A later one outweighs an earlier one.
type Verdict uint8

// The verdicts.
const (
	Pass Verdict = iota
	Unknown
	Fail
	Error
)

// Outcome is the verdict on one instance's conditions.
type Outcome struct {
	Node     *config.Node
	Module   addr.ModuleInstance
	Key      addr.Key
	Verdict  Verdict
	Failures []string
	Pending  diag.List // a warning for each assertion of a check block that is not known
}

// FailedCondition is wrapped in the diagnostic of a condition that does not hold, so that tests can expect it.
type FailedCondition struct {
	Module addr.ModuleInstance
	Name   string // var.x, output.x, check.x or a resource
	Key    addr.Key
}

// Check evaluates conditions for one instance, and reports whether its work may go on.
// Self is set for postconditions alone.
func (b *Block) Check(key addr.Key, conditions []*config.Condition, self cty.Value) bool {
	if len(conditions) == 0 || b.evaluator.Conditions == Skip {
		return true
	}
	e, scope := b.evaluator, b.Context(key, self)
	outcome := Outcome{Node: b.Node, Module: b.Module, Key: key}
	var all diag.List
	for _, condition := range conditions {
		verdict, message, diags := e.judge(condition, scope)
		outcome.Verdict, all = max(outcome.Verdict, verdict), append(all, diags...)
		if verdict == Fail {
			outcome.Failures = append(outcome.Failures, message)
			all = append(all, b.failure(condition, message, scope, key, self != cty.NilVal)...)
		} else if verdict == Unknown && b.Node.Kind == config.CheckNode {
			outcome.Pending = append(outcome.Pending, pending(condition, scope))
		}
	}
	e.Checked(outcome)
	if b.Node.Kind == config.CheckNode && e.Unknowns != Symbolic {
		all = diag.AsWarnings(all)
	}
	return e.Report(all)
}

func pending(condition *config.Condition, scope *hcl.EvalContext) *hcl.Diagnostic {
	return &hcl.Diagnostic{
		Severity: hcl.DiagWarning, Summary: "Check block assertion known after apply",
		Detail:  "The condition reads values that are not known yet. The apply will check it.",
		Subject: condition.Condition.Range().Ptr(), Expression: condition.Condition, EvalContext: scope,
	}
}

func (b *Block) failure(condition *config.Condition, message string, scope *hcl.EvalContext, key addr.Key, isAfter bool) diag.List {
	d := &hcl.Diagnostic{
		Severity: hcl.DiagError, Summary: "Resource precondition failed", Detail: message,
		Subject: condition.Condition.Range().Ptr(), Expression: condition.Condition, EvalContext: scope,
		Extra: FailedCondition{b.Module, b.Node.Name, key},
	}
	switch {
	case b.Node.Kind == config.ValidationNode:
		d.Summary, d.Subject = "Invalid value for variable", &b.Node.Range
		d.Detail += "\n\nThe rule stands at " + condition.Range.String() + "."
		if call := b.Node.In.Call; call != nil && call.Arguments[b.Node.Variable.Name] != nil {
			d.Subject = call.Arguments[b.Node.Variable.Name].Expr.Range().Ptr()
		} else if input := b.evaluator.Inputs[b.Node.Variable.Name]; call == nil && input.Range.Filename != "" {
			d.Subject = &input.Range
		}
		return diag.List{d}
	case b.evaluator.Conditions == Overlook, b.Node.Kind == config.CheckNode && b.evaluator.Unknowns == Symbolic:
		return nil
	case b.Node.Kind == config.CheckNode:
		d.Summary = "Check block assertion failed"
	case b.Node.Kind == config.OutputNode:
		d.Summary = "Module output value precondition failed"
	case isAfter:
		d.Summary = "Resource postcondition failed"
	}
	if b.evaluator.Conditions == Warn {
		d.Severity = hcl.DiagWarning
	}
	return diag.List{d}
}

func (e *Evaluator) judge(condition *config.Condition, scope *hcl.EvalContext) (Verdict, string, diag.List) {
	result, diags := e.evaluate(&condition.Condition, scope)
	if diags.HasErrors() {
		return Error, "", diags
	}
	result, _ = result.UnmarkDeep()
	result, err := convert.Convert(result, cty.Bool)
	if err != nil || result.IsNull() {
		return Error, "", diag.ErrorAt(condition.Condition.Range(), "Invalid condition result", "A condition must be either true or false.")
	}
	text, diags := e.evaluate(&condition.Message, scope)
	switch {
	case diags.HasErrors():
		return Error, "", diags
	case !result.IsKnown():
		return Unknown, "", diags
	case result.True():
		return Pass, "", diags
	case value.HasSecretOrEphemeral(text):
		return Fail, "This check failed. Its error message holds a sensitive or ephemeral value, so it is not shown.", diags
	}
	text, err = convert.Convert(text, cty.String)
	if err != nil || text.IsNull() {
		return Error, "", diag.ErrorAt(condition.Message.Range(), "Invalid error message", "An error message must be a string.")
	} else if !text.IsKnown() {
		return Fail, "This check failed. Its message will be known only at apply.", diags
	}
	return Fail, strings.TrimSpace(text.AsString()), diags
}
