package eval

import (
	"cmp"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/lang/config"
	"loam/internal/value"
)

func (e *Evaluator) variable(m *module, node *config.Node) (cty.Value, Status) {
	v := node.Variable
	given, status := e.given(m, node)
	if status.Failed {
		return cty.DynamicVal, status
	}
	final, diags := settle(v, given, m.parent == nil)
	if v.Sensitive {
		final = final.Mark(value.Sensitive)
	}
	if v.Ephemeral {
		final = final.Mark(value.Ephemeral)
	}
	final, outcome := e.result(final, diags)
	return final, status.And(outcome)
}

// given returns what the caller set for a variable, with cty.NilVal for nothing.
func (e *Evaluator) given(m *module, node *config.Node) (Input, Status) {
	v := node.Variable
	if m.parent == nil && e.static != nil {
		scope := e.probe(m, node)
		if scope == nil {
			return Input{}, Status{Failed: true}
		}
		input, diags := e.static.Input(v, scope)
		return input, Status{Failed: !e.Report(diags)}
	}
	if m.parent == nil {
		input, isSet := e.Inputs[v.Name]
		if e.Unknowns == Symbolic || !isSet && e.UnsetUnknown && v.Default == cty.NilVal {
			return Input{Value: cty.DynamicVal}, Status{}
		}
		if isSet && v.Deprecated != "" && !e.Applying {
			e.Report(diag.WarnAt(v.Range, "Deprecated variable got a value", "%s", v.Deprecated))
		}
		return input, Status{}
	}
	argument := m.in.Call.Arguments[v.Name]
	if argument == nil {
		return Input{}, m.call.block.Status
	}
	if v.Deprecated != "" && e.Unknowns == Symbolic {
		e.Report(diag.WarnAt(argument.Expr.Range(), "Deprecated variable got a value", "%s", v.Deprecated))
	}
	all := &m.call.shared[node.Index]
	all.scoped.Do(func() {
		all.scopeStatus = e.await(m.parent, node.Deps)
		if !all.scopeStatus.Failed {
			all.scope = e.scope(m.parent, node)
		}
	})
	if all.scopeStatus.Failed {
		return Input{}, all.scopeStatus
	}
	given, status := e.expression(&argument.Expr, m.call.block.bind(all.scope, m.addr.Call().Key, cty.NilVal))
	return Input{Value: given, Range: argument.Expr.Range()}, all.scopeStatus.And(status)
}

// settle applies a variable's default, type and rules to what was given.
func settle(v *config.Variable, given Input, isRoot bool) (cty.Value, diag.List) {
	fail := func(summary, detail string, args ...any) (cty.Value, diag.List) {
		return cty.DynamicVal, diag.ErrorAt(cmp.Or(given.Range, v.Range), summary, detail, args...)
	}
	isSet := given.Value != cty.NilVal
	switch {
	case (!isSet || given.Value.IsNull() && !v.Nullable) && v.Default != cty.NilVal:
		return v.Default, nil
	case !isSet && isRoot:
		return fail("No value for required variable",
			"Nothing gives var.%s a value, and it has no default. Set it with -var or -var-file, or in TF_VAR_%[1]s.", v.Name)
	case !isSet:
		return fail("No value for required variable",
			"Nothing gives var.%s a value, and it has no default. Set it in the module block.", v.Name)
	case given.Value.IsNull() && !v.Nullable:
		return fail("Required variable not set",
			"The variable %q is not nullable and has no default, so it cannot be null. Give it a value.", v.Name)
	case !v.Ephemeral && !isRoot && value.Has(given.Value, value.Ephemeral):
		return fail("Ephemeral value not allowed", "The value is ephemeral, but var.%s is not. Declare it with ephemeral = true.", v.Name)
	}
	converted, err := v.Convert(given.Value)
	if err == nil {
		return converted, nil
	}
	problem := value.ErrorText(err)
	if v.Sensitive || v.Ephemeral || value.HasSecret(given.Value) {
		// The path and the message may quote the keys of a secret map.
		problem = "it does not have the declared type, " + v.Type.FriendlyNameForConstraint()
	}
	return fail("Invalid value for input variable", "This does not fit var.%s, declared at %s: %s.", v.Name, v.Range, problem)
}

func (e *Evaluator) validation(b *Block) (cty.Value, Status) {
	v := b.Node.Variable
	given := e.force(b.module, b.Node.In.Input(v.Name)).value
	return given, Status{Failed: !b.Check(addr.Key{}, v.Validations, cty.NilVal)}
}

func (e *Evaluator) output(b *Block) (cty.Value, Status) {
	o := b.Node.Output
	if !b.Check(addr.Key{}, o.Preconditions, cty.NilVal) {
		return cty.DynamicVal, Status{Failed: true}
	}
	v, diags := e.evaluate(&o.Expr, b.scope)
	if diags.HasErrors() {
		return e.result(v, diags)
	}
	v, err := o.Convert(v)
	if e.Unknowns == Symbolic && err == nil && !value.Has(v, value.Ephemeral) {
		v = cty.DynamicVal // as with variables, callers are held only to the declaration
	}
	switch {
	case err != nil:
		diags = diag.ErrorAt(o.Expr.Range(), "Invalid output value",
			"The value does not have the output's declared type: %s.", value.ErrorText(err))
	case !o.Ephemeral && value.Has(v, value.Ephemeral):
		diags = diag.ErrorAt(o.Expr.Range(), "Ephemeral value not allowed",
			"This output is not ephemeral, so it cannot hold an ephemeral value. In a child module, declare it with ephemeral = true.")
	case !o.Sensitive && b.Module.IsRoot() && e.Unknowns != Symbolic && value.Has(v, value.Sensitive):
		diags = diag.ErrorAt(o.Range, "Output refers to sensitive values",
			"A root output that holds sensitive data must say so, lest it be shown by accident. "+
				"To confirm, add this to the block:\n    sensitive = true")
	case o.Sensitive && o.Ephemeral:
		v = v.Mark(value.Sensitive).Mark(value.Ephemeral)
	case o.Sensitive:
		v = v.Mark(value.Sensitive)
	case o.Ephemeral:
		v = v.Mark(value.Ephemeral)
	}
	return e.result(v, diags)
}
