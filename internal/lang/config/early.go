package config

import (
	"cmp"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/value"
)

// Early evaluates what is known before any provider runs: variables, and the locals that follow from them.
// Module sources, backends and encryption may use these. It is not safe for concurrent use.
type Early struct {
	module  *Module
	parent  *Early // nil at the root
	call    *Call
	rootDir string
	options TreeOptions
	values  map[string]*earlyValue
}

// earlyValue is a variable or local. Its value is cty.NilVal while it is being computed.
type earlyValue struct {
	value cty.Value
	diags diag.List
}

// Early returns the early evaluator of the root module in dir. Module reports that module's own errors.
func (l *Loader) Early(dir string, options TreeOptions) *Early {
	module, _ := l.Module(dir)
	return &Early{module: module, rootDir: module.Dir, options: options, values: map[string]*earlyValue{}}
}

func (e *Early) child(call *Call, module *Module) *Early {
	return &Early{module, e, call, e.rootDir, e.options, map[string]*earlyValue{}}
}

// Context returns a context that holds what the traversals name. Values keep their marks.
func (e *Early) Context(traversals []hcl.Traversal) (*hcl.EvalContext, diag.List) {
	var r reporter
	roots := map[string]map[string]cty.Value{}
	for _, traversal := range traversals {
		ref, diags := addr.ParseRef(traversal)
		if !r.ok(diags) {
			continue
		}
		v, diags := e.resolve(ref)
		r.ok(diags)
		root := traversal.RootName()
		if roots[root] == nil {
			roots[root] = map[string]cty.Value{}
		}
		roots[root][ref.Name] = v
	}
	ctx := &hcl.EvalContext{Variables: map[string]cty.Value{}, Functions: e.options.Functions}
	for root, attributes := range roots {
		ctx.Variables[root] = cty.ObjectVal(attributes)
	}
	return ctx, diag.Tidy(r.diags)
}

// Value evaluates an expression. The result is unknown after an error.
func (e *Early) Value(expr hcl.Expression) (cty.Value, diag.List) {
	ctx, diags := e.Context(variablesOf(expr))
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	if e.options.Optimize != nil {
		expr = e.options.Optimize(expr)
	}
	v, more := expr.Value(ctx)
	return v, append(diags, more...)
}

func (e *Early) resolve(ref addr.Ref) (cty.Value, diag.List) {
	fail := func(summary, detail string, args ...any) (cty.Value, diag.List) {
		return cty.DynamicVal, diag.ErrorAt(ref.Range, summary, detail, args...)
	}
	const tooEarly = "%s is not known yet: module sources, backends and encryption are settled before anything is planned. Use only variables, and locals that follow from them."
	switch ref.Kind {
	case addr.RefVariable:
		if v := e.module.Variables[ref.Name]; v != nil {
			return e.once(ref, func() (cty.Value, diag.List) { return e.variable(v) })
		}
		return fail("Reference to undeclared input variable", "This module declares no variable %q.%s", ref.Name, diag.Suggest(ref.Name, sortedKeys(e.module.Variables)))
	case addr.RefLocal:
		if local := e.module.Locals[ref.Name]; local != nil {
			return e.once(ref, func() (cty.Value, diag.List) { return e.Value(local.Expr) })
		}
		return fail("Reference to undeclared local value", "This module declares no local value %q.%s", ref.Name, diag.Suggest(ref.Name, sortedKeys(e.module.Locals)))
	case addr.RefModule:
		return fail("Module output not supported in static context", tooEarly, ref)
	}
	switch ref.String() {
	case "path.module":
		return cty.StringVal(filepath.ToSlash(e.module.Dir)), nil
	case "path.root":
		return cty.StringVal(filepath.ToSlash(e.rootDir)), nil
	case "path.cwd":
		dir, err := filepath.Abs(e.options.WorkDir)
		return cty.StringVal(filepath.ToSlash(dir)), diag.At(ref.Range, diag.FromError("Failed to get working directory", err))
	case "terraform.workspace":
		return cty.StringVal(cmp.Or(e.options.Workspace, "default")), nil
	}
	return fail("Dynamic value in static context", tooEarly, ref)
}

func (e *Early) once(ref addr.Ref, compute func() (cty.Value, diag.List)) (cty.Value, diag.List) {
	known := e.values[ref.String()]
	if known == nil {
		known = &earlyValue{}
		e.values[ref.String()] = known
		known.value, known.diags = compute()
	} else if known.value == cty.NilVal {
		return cty.DynamicVal, diag.ErrorAt(ref.Range, "Circular reference", "%s depends on itself. Remove one of the references that lead back to it.", ref)
	}
	return known.value, known.diags
}

func (e *Early) variable(v *Variable) (cty.Value, diag.List) {
	given, place, diags := e.given(v)
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	if given == cty.NilVal || given.IsNull() && !v.Nullable {
		given = v.Default
	}
	if given == cty.NilVal {
		remedy := "Set it with -var, -var-file or TF_VAR_" + v.Name + ", for init too."
		if e.parent != nil {
			remedy = "Set it in the module block."
		}
		return cty.DynamicVal, diag.ErrorAt(place, "No value for required variable",
			"The variable %q is needed to load the configuration, but has no value. %s", v.Name, remedy)
	}
	converted, err := v.Convert(given)
	if err != nil {
		reason := ""
		if !v.Sensitive && !v.Ephemeral && !given.ContainsMarked() { // the reason may quote a key
			reason = ": " + value.ErrorText(err)
		}
		return cty.DynamicVal, diag.ErrorAt(place, "Invalid value for input variable", "The value of var.%s does not have the variable's type%s.", v.Name, reason)
	}
	if v.Sensitive {
		converted = converted.Mark(value.Sensitive)
	}
	if v.Ephemeral {
		converted = converted.Mark(value.Ephemeral)
	}
	return converted, diags
}

// given returns what the user or the calling module sets a variable to, or cty.NilVal.
func (e *Early) given(v *Variable) (cty.Value, hcl.Range, diag.List) {
	switch {
	case e.parent == nil && e.options.Inputs != nil:
		given, diags := e.options.Inputs(v)
		return given, v.Range, diags
	case e.parent != nil && e.call.Arguments[v.Name] != nil:
		argument := e.call.Arguments[v.Name].Expr
		given, diags := e.parent.Value(argument)
		return given, argument.Range(), diags
	default:
		return cty.NilVal, v.Range, nil
	}
}
