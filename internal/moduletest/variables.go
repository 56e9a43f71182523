package moduletest

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/engine/eval"
	"loam/internal/lang/config"
	"loam/internal/lang/expr"
	"loam/internal/lang/funcs"
	"loam/internal/value"
)

// fileScope evaluates the expressions of a test file, which see its variables and the outputs of its runs.
// A variable has one value for the whole file, even if it calls uuid.
type fileScope struct {
	suite     *Suite
	file      *File
	module    *config.Tree // holds just the file's variables
	evaluator *eval.Static
}

func newFileScope(suite *Suite, f *File) *fileScope {
	table := funcs.Table(funcs.Env{Host: suite.Host, Optimize: expr.Optimize})
	s := &fileScope{suite: suite, file: f, module: &config.Tree{Module: &config.Module{Variables: f.Variables}}}
	s.evaluator = eval.NewStatic(s, eval.Options{
		Functions: func(*config.Module) map[string]function.Function { return table },
		Report:    f.diags.Add,
	})
	return s
}

// Input implements eval.StaticSource.
func (s *fileScope) Input(v *config.Variable, scope *hcl.EvalContext) (input engine.Input, diags diag.List) {
	if v.Expr != nil {
		input, diags = knownInput(v.Expr, scope)
	} else {
		input, diags = s.given(v.Name, v)
	}
	if input.Value == cty.NilVal {
		input.Value = v.Default
	}
	if input.Value == cty.NilVal {
		return input, append(diags, diag.ErrorAt(v.Range, "Required variable not set",
			"The variable %q has no default. Set it with -var or -var-file, or in TF_VAR_%[1]s.", v.Name)...)
	}
	// It has no range, so that an error quotes the declaration, and not a secret in a variables file.
	return engine.Input{Value: s.conceal(v.Name, input.Value)}, diags
}

// Reference implements eval.StaticSource.
func (s *fileScope) Reference(ref addr.Ref) (cty.Value, diag.List) {
	run, isRun := nameUnder("run", ref)
	switch {
	case isRun:
		return s.file.outputsOf(run, ref.Range)
	case ref.Kind != addr.RefVariable:
		return cty.NilVal, diag.ErrorAt(ref.Range, "Invalid reference",
			"Outside its assertions, a test file sees only variables (var.name) and the outputs of earlier runs (run.name.output).")
	case s.file.Variables[ref.Name] != nil:
		return cty.NilVal, nil
	}
	input, diags := s.given(ref.Name, s.suite.Root.Variables[ref.Name])
	switch {
	case diags.HasErrors():
		return cty.NilVal, diags
	case input.Value == cty.NilVal:
		return cty.NilVal, diag.ErrorAt(ref.Range, "Reference to unavailable variable",
			"This file has no variable %q. Set it in the file's variables block, or declare it in a variable block.%s",
			ref.Name, diag.Suggest(ref.Name, slices.Collect(maps.Keys(s.file.Variables))))
	}
	return s.conceal(ref.Name, input.Value), diag.WarnAt(ref.Range, "Variable referenced without definition",
		"The value of %q comes from outside this file. Declare it here with a variable block.", ref.Name)
}

func (f *File) outputsOf(run string, place hcl.Range) (cty.Value, diag.List) {
	i := slices.IndexFunc(f.Runs, func(r *Run) bool { return r.Name == run })
	switch {
	case i < 0:
		return cty.NilVal, diag.ErrorAt(place, "Reference to unknown run block", "This file has no run block %q.", run)
	case f.Runs[i].outputs == cty.NilVal:
		return cty.NilVal, diag.ErrorAt(place, "Reference to unavailable run block",
			"The run %q has not given any outputs yet. Refer to an earlier run.", run)
	}
	return f.Runs[i].outputs, nil
}

// conceal hides the value of a variable that the module under test keeps secret.
func (s *fileScope) conceal(name string, v cty.Value) cty.Value {
	if inRoot := s.suite.Root.Variables[name]; inRoot != nil && (inRoot.Sensitive || inRoot.Ephemeral) {
		return v.Mark(value.Hidden)
	}
	return v
}

// given reads a value that has no declaration as an expression if it is one, and else as text.
func (s *fileScope) given(name string, declared *config.Variable) (engine.Input, diag.List) {
	if declared != nil {
		return s.suite.Given(s.file.Path, declared)
	}
	input, diags := s.suite.Given(s.file.Path, &config.Variable{Name: name, HasType: true, Type: cty.DynamicPseudoType})
	if diags.HasErrors() {
		return s.suite.Given(s.file.Path, &config.Variable{Name: name})
	}
	return input, diags
}

// unavailable is the Extra of an error that follows from one that the file reports.
type unavailable struct{}

func isUnavailable(d *hcl.Diagnostic) bool {
	_, follows := hcl.DiagnosticExtra[unavailable](d)
	return follows
}

// context takes the results of config.ExprRefs or config.BodyRefs.
func (s *fileScope) context(refs []addr.Ref, diags diag.List) (*hcl.EvalContext, diag.List) {
	scope, more := s.evaluator.Scope(s.module, refs)
	if scope == nil {
		more = append(more, &hcl.Diagnostic{Severity: hcl.DiagError, Summary: "A variable has no value", Extra: unavailable{}})
	}
	return scope, append(diags, more...)
}

// input evaluates an expression, whose value must be known.
func (s *fileScope) input(e hcl.Expression) (engine.Input, diag.List) {
	scope, diags := s.context(config.ExprRefs(e))
	if diags.HasErrors() {
		return engine.Input{Value: cty.DynamicVal}, diags
	}
	input, more := knownInput(e, scope)
	return input, append(diags, more...)
}

func knownInput(e hcl.Expression, scope *hcl.EvalContext) (engine.Input, diag.List) {
	v, diags := expr.Optimize(e).Value(scope)
	if !diags.HasErrors() && !v.IsWhollyKnown() {
		diags = append(diags, diag.ErrorAt(e.Range(), "Reference to unknown value",
			"This reads an output that an earlier run only planned, and that is not known until apply. Give that run command = apply.")...)
	}
	return engine.Input{Value: v, Range: e.Range()}, diags
}

// variable returns what the file sets a module's variable to, or else what is given from outside.
func (s *fileScope) variable(v *config.Variable) (engine.Input, diag.List) {
	own := s.file.Variables[v.Name]
	if own == nil {
		return s.given(v.Name, v)
	}
	scope, diags := s.context([]addr.Ref{{Kind: addr.RefVariable, Name: v.Name}}, nil)
	if diags.HasErrors() {
		return engine.Input{Value: cty.DynamicVal}, diags
	}
	return engine.Input{Value: scope.Variables["var"].GetAttr(v.Name), Range: own.Range}, diags
}

// inputsOf returns the variables that a run sets, and those that its module takes from the file or from outside.
func (s *fileScope) inputsOf(r *Run) (inputs engine.Inputs, diags diag.List) {
	inputs = engine.Inputs{}
	for name, attribute := range r.Variables {
		input, more := s.input(attribute.Expr)
		inputs[name], diags = input, append(diags, more...)
		if r.Config.Variables[name] == nil && !r.assertsRead(name) {
			diags = append(diags, diag.WarnAt(attribute.Expr.Range(), "Value for undeclared variable",
				"The run %q sets %q, but its module does not declare that variable.%s",
				r.Name, name, diag.Suggest(name, slices.Collect(maps.Keys(r.Config.Variables))))...)
		}
	}
	for name, declared := range r.Config.Variables {
		if r.Variables[name] != nil {
			continue
		}
		input, more := s.variable(declared)
		diags = append(diags, more...)
		if input.Value != cty.NilVal {
			inputs[name] = input
		} else if declared.Default == cty.NilVal && !more.HasErrors() {
			diags = append(diags, diag.ErrorAt(declared.Range, "No value for required variable",
				"The run %q needs a value for %q. Set it in a variables block of the run or of its file, or with -var or -var-file.",
				r.Name, name)...)
		}
	}
	return inputs, diags
}

func (r *Run) assertsRead(variable string) bool {
	return slices.ContainsFunc(r.Asserts, func(assert *config.Condition) bool {
		refs, _ := conditionRefs(assert)
		return slices.ContainsFunc(refs, func(ref addr.Ref) bool { return ref.Kind == addr.RefVariable && ref.Name == variable })
	})
}
