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
	"loam/internal/graph"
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
	functions map[string]function.Function
	values    graph.Memo[string, fileVariable]
}

type fileVariable struct {
	engine.Input // with cty.NilVal where nothing sets it
	failed       bool
}

// unavailable is the Extra of an error that follows from one that the file reports.
type unavailable struct{}

func newFileScope(s *Suite, f *File) *fileScope {
	return &fileScope{suite: s, file: f, functions: funcs.Table(funcs.Env{Host: s.Host, Optimize: expr.Optimize})}
}

// variable returns what the file sets, or else what is given from outside, read as the fallback's type.
func (s *fileScope) variable(name string, fallback *config.Variable) (engine.Input, diag.List) {
	if s.file.Variables[name] == nil && s.file.Declared[name] == nil {
		return s.given(name, fallback)
	}
	v := s.values.Get(name, func() fileVariable {
		input, diags := s.compute(name)
		ownError := !s.file.diags.Add(slices.DeleteFunc(slices.Clone(diags), isUnavailable))
		return fileVariable{input, ownError || diags.HasErrors()}
	})
	if v.failed {
		return v.Input, diag.List{{Severity: hcl.DiagError, Summary: "The variable " + name + " has no value", Extra: unavailable{}}}
	}
	return v.Input, nil
}

func isUnavailable(d *hcl.Diagnostic) bool {
	_, follows := hcl.DiagnosticExtra[unavailable](d)
	return follows
}

// given reads a value that has no declaration as an expression if it is one, and else as text.
func (s *fileScope) given(name string, declared *config.Variable) (engine.Input, diag.List) {
	if declared != nil {
		return s.suite.Given(s.file.Path, declared)
	}
	if input, diags := s.suite.Given(s.file.Path, &config.Variable{Name: name, HasType: true, Type: cty.DynamicPseudoType}); !diags.HasErrors() {
		return input, diags
	}
	return s.suite.Given(s.file.Path, &config.Variable{Name: name})
}

func (s *fileScope) compute(name string) (input engine.Input, diags diag.List) {
	declared, attribute := s.file.Declared[name], s.file.Variables[name]
	switch {
	case attribute == nil:
		input, diags = s.given(name, declared)
	case s.leadsTo(name, attribute, map[string]bool{}):
		diags = diag.ErrorAt(attribute.Expr.Range(), "Cycle: var."+name, "The value of this variable depends on itself. Give it a value that does not.")
	default:
		input, diags = s.input(attribute.Expr)
	}
	if declared == nil || diags.HasErrors() {
		return input, diags
	}
	if input.Value == cty.NilVal || input.Value.IsNull() && !declared.Nullable {
		input = engine.Input{Value: declared.Default, Range: declared.Range}
	}
	if input.Value == cty.NilVal {
		return input, diag.ErrorAt(declared.Range, "Required variable not set", "The variable %q has no default. Set it with -var or -var-file, or in TF_VAR_%[1]s.", name)
	}
	var err error
	if input.Value, err = declared.Convert(input.Value); err != nil { // the error could quote a secret
		return input, diag.ErrorAt(declared.Range, "Invalid value for input variable", "The value for var.%s is not of its declared type, %s.", name, declared.Type.FriendlyNameForConstraint())
	}
	if declared.Sensitive {
		input.Value = input.Value.Mark(value.Sensitive)
	}
	if declared.Ephemeral {
		input.Value = input.Value.Mark(value.Ephemeral)
	}
	return input, diags
}

func (s *fileScope) leadsTo(name string, from *hcl.Attribute, seen map[string]bool) bool {
	refs, _ := config.ExprRefs(from.Expr)
	for _, ref := range refs {
		if next := s.file.Variables[ref.Name]; ref.Kind == addr.RefVariable && next != nil && !seen[ref.Name] {
			if seen[ref.Name] = true; ref.Name == name || s.leadsTo(name, next, seen) {
				return true
			}
		}
	}
	return false
}

// input evaluates an expression, whose value must be known.
func (s *fileScope) input(e hcl.Expression) (engine.Input, diag.List) {
	input := engine.Input{Value: cty.DynamicVal, Range: e.Range()}
	scope, diags := s.context(config.ExprRefs(e))
	if diags.HasErrors() {
		return input, diags
	}
	v, more := expr.Optimize(e).Value(scope)
	if input.Value, diags = v, append(diags, more...); !diags.HasErrors() && !v.IsWhollyKnown() {
		diags = append(diags, unknownOutput(e.Range())...)
	}
	return input, diags
}

func unknownOutput(place hcl.Range) diag.List {
	return diag.ErrorAt(place, "Reference to unknown value", "This reads an output that an earlier run only planned, and that is not known until apply. Give that run command = apply.")
}

// context takes the results of config.ExprRefs or config.BodyRefs.
func (s *fileScope) context(refs []addr.Ref, diags diag.List) (*hcl.EvalContext, diag.List) {
	symbols := symbols{}
	for _, ref := range refs {
		diags = append(diags, s.resolve(ref, symbols)...)
	}
	return expr.NewScope(&hcl.EvalContext{Functions: s.functions}, symbols.objects()), diags
}

func (s *fileScope) resolve(ref addr.Ref, into symbols) diag.List {
	if name, ok := nameUnder("run", ref); ok {
		i := slices.IndexFunc(s.file.Runs, func(r *Run) bool { return r.Name == name })
		if i < 0 {
			return diag.ErrorAt(ref.Range, "Reference to unknown run block", "This file has no run block %q.", name)
		} else if s.file.Runs[i].outputs == cty.NilVal {
			return diag.ErrorAt(ref.Range, "Reference to unavailable run block", "The run %q has not given any outputs yet. Refer to an earlier run.", name)
		}
		into.put("run", name, s.file.Runs[i].outputs)
		return nil
	}
	if ref.Kind != addr.RefVariable {
		return diag.ErrorAt(ref.Range, "Invalid reference", "Outside its assertions, a test file sees only variables (var.name) and the outputs of earlier runs (run.name.output).")
	}
	inRoot := s.suite.Root.Variables[ref.Name]
	input, diags := s.variable(ref.Name, inRoot)
	if diags.HasErrors() {
		return diags
	} else if input.Value == cty.NilVal {
		return diag.ErrorAt(ref.Range, "Reference to unavailable variable", "This file has no variable %q. Set it in the file's variables block, or declare it in a variable block.%s",
			ref.Name, diag.Suggest(ref.Name, slices.Collect(maps.Keys(s.file.Variables))))
	}
	if inRoot != nil && (inRoot.Sensitive || inRoot.Ephemeral) {
		input.Value = input.Value.Mark(value.Hidden)
	}
	into.put("var", ref.Name, input.Value)
	if s.file.Variables[ref.Name] == nil && s.file.Declared[ref.Name] == nil {
		return diag.WarnAt(ref.Range, "Variable referenced without definition", "The value of %q comes from outside this file. Declare it here with a variable block.", ref.Name)
	}
	return diags
}

// symbols gathers values by root and name.
type symbols map[string]map[string]cty.Value

func (s symbols) put(root, name string, v cty.Value) {
	if s[root] == nil {
		s[root] = map[string]cty.Value{}
	}
	s[root][name] = v
}

func (s symbols) objects() map[string]cty.Value {
	objects := map[string]cty.Value{}
	for root, attributes := range s {
		objects[root] = cty.ObjectVal(attributes)
	}
	return objects
}

// inputsOf returns the variables that a run sets, and those that its module takes from the file or from outside.
func (s *fileScope) inputsOf(r *Run) (inputs engine.Inputs, diags diag.List) {
	inputs = engine.Inputs{}
	for name, attribute := range r.Variables {
		input, more := s.input(attribute.Expr)
		if inputs[name], diags = input, append(diags, more...); r.Config.Variables[name] == nil && !r.assertsRead(name) {
			diags = append(diags, diag.WarnAt(attribute.Expr.Range(), "Value for undeclared variable", "The run %q sets %q, but its module does not declare that variable.%s",
				r.Name, name, diag.Suggest(name, slices.Collect(maps.Keys(r.Config.Variables))))...)
		}
	}
	for name, declared := range r.Config.Variables {
		if r.Variables[name] != nil {
			continue
		}
		input, more := s.variable(name, declared)
		if diags = append(diags, more...); input.Value != cty.NilVal {
			inputs[name] = input
		} else if declared.Default == cty.NilVal && !more.HasErrors() {
			diags = append(diags, diag.ErrorAt(declared.Range, "No value for required variable",
				"The run %q needs a value for %q. Set it in a variables block of the run or of its file, or with -var or -var-file.", r.Name, name)...)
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
