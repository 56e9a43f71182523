package funcs

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	limits "loam/internal/lang/nesting"
	"loam/internal/value"
)

const maxTemplateDepth = 1024

// renderer evaluates templates, and parses each text once.
type renderer struct {
	read     func(path string, vars cty.Value) (string, error)
	root     *hcl.EvalContext
	optimize func(hcl.Expression) hcl.Expression
	parsed   sync.Map // templateSource → *template

	// skipped, if set, is told of each call that renders nothing because its variables are unknown.
	skipped func(name string, source cty.Value)
	isAhead bool // it renders even then; see Ahead
}

type templateSource struct{ name, text string }

type template struct {
	body      hcl.Expression
	variables []hcl.Traversal
}

// nesting follows one outermost call through the templates that it renders.
type nesting struct {
	depth int
	// overflowed ends every call of a runaway recursion. HCL goes on after an error, so a template
	// that calls itself twice would otherwise take 2^1024 steps to fail.
	overflowed *bool
	open       []templateSource // the templates under way, when looking ahead
}

func newRenderer(disk files, table map[string]function.Function, optimize func(hcl.Expression) hcl.Expression) *renderer {
	read := func(path string, _ cty.Value) (string, error) { return disk.text(path) }
	return &renderer{read: read, root: &hcl.EvalContext{Functions: table}, optimize: optimize}
}

func (r *renderer) varsParam() function.Parameter {
	vars := param("vars", cty.DynamicPseudoType)
	if r.isAhead {
		vars.AllowUnknown, vars.AllowDynamicType = true, true
	}
	return vars
}

func (r *renderer) fileFunc(n nesting) function.Function {
	return function.New(&function.Spec{
		Description: "Renders a template file with the given variables.",
		Params:      params{param("path", cty.String), r.varsParam()},
		Type:        function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			text, err := r.read(args[0].AsString(), args[1])
			if err != nil {
				return cty.NilVal, err
			}
			return r.render(templateSource{args[0].AsString(), text}, args[1], n)
		},
	})
}

func (r *renderer) stringFunc(n nesting) function.Function {
	return function.New(&function.Spec{
		Description: "Renders a string as a template with the given variables.",
		Params:      params{param("template", cty.String), r.varsParam()},
		Type: func(args []cty.Value) (cty.Type, error) {
			if !args[0].IsKnown() || !args[1].IsKnown() {
				return cty.String, nil
			}
			return cty.DynamicPseudoType, nil
		},
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			result, err := r.render(templateSource{"<templatestring argument>", args[0].AsString()}, args[1], n)
			if err != nil || !result.Type().IsPrimitiveType() { // Terraform refuses a collection; OpenTofu returns it
				return result, err
			}
			return value.Convert(result, cty.String)
		},
	})
}

func (r *renderer) parse(source templateSource) (*template, error) {
	if known, ok := r.parsed.Load(source); ok {
		return known.(*template), nil
	}
	if diags := limits.Template([]byte(source.text), source.name); diags.HasErrors() {
		return nil, diags
	}
	body, diags := hclsyntax.ParseTemplate([]byte(source.text), source.name, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	parsed := &template{body, body.Variables()}
	if r.optimize != nil {
		parsed.body = r.optimize(body)
	}
	r.parsed.Store(source, parsed)
	return parsed, nil
}

func (r *renderer) render(source templateSource, vars cty.Value, n nesting) (cty.Value, error) {
	if r.isAhead {
		if slices.Contains(n.open, source) && !vars.IsWhollyKnown() { // nothing known may end this recursion
			return cty.DynamicVal, nil
		}
		n.open = append(slices.Clip(n.open), source)
	}
	parsed, err := r.parse(source)
	if err != nil {
		return cty.NilVal, err
	}
	ctx := r.root.NewChild()
	ctx.Variables, err = parsed.bind(vars)
	if err != nil {
		return cty.NilVal, function.NewArgError(1, err)
	}
	if n.depth == 0 {
		n.overflowed = new(bool)
	}
	*n.overflowed = *n.overflowed || n.depth == maxTemplateDepth
	if !*n.overflowed {
		ctx.Functions = r.nestedFunctions(nesting{n.depth + 1, n.overflowed, n.open})
		result, diags := parsed.body.Value(ctx)
		switch {
		case *n.overflowed:
		case diags.HasErrors():
			return cty.NilVal, diags
		default:
			return result, nil
		}
	}
	return cty.NilVal, fmt.Errorf("templates call each other more than %d levels deep, from %s; give the recursion an end",
		maxTemplateDepth, source.name)
}

func (r *renderer) nestedFunctions(n nesting) map[string]function.Function {
	table := map[string]function.Function{}
	for name, f := range map[string]function.Function{"templatefile": r.fileFunc(n), "templatestring": r.stringFunc(n)} {
		f = r.tellingSkips(name, guard(name, f))
		table[name], table[namespace+name] = f, f
	}
	return table
}

func (r *renderer) tellingSkips(name string, f function.Function) function.Function {
	if r.skipped == nil {
		return f
	}
	return around(f, func(args []cty.Value) (cty.Value, error) {
		if !args[1].IsKnown() {
			r.skipped(name, args[0])
		}
		return f.Call(args)
	})
}

// bind checks that vars holds all that the template reads, in branches not taken too.
func (t *template) bind(vars cty.Value) (map[string]cty.Value, error) {
	if !vars.IsKnown() {
		bound := map[string]cty.Value{}
		for _, used := range t.variables {
			bound[used.RootName()] = cty.DynamicVal
		}
		return bound, nil
	}
	if ty := vars.Type(); !ty.IsMapType() && !ty.IsObjectType() {
		return nil, fmt.Errorf("a template's variables come in a map or an object, not in a %s", ty.FriendlyName())
	}
	bound := vars.AsValueMap()
	for _, name := range slices.Sorted(maps.Keys(bound)) {
		if !hclsyntax.ValidIdentifier(name) {
			return nil, fmt.Errorf("%q cannot name a template's variable: use a letter, then letters, digits and underscores", name)
		}
	}
	for _, used := range t.variables {
		if _, given := bound[used.RootName()]; !given {
			return nil, fmt.Errorf("it lacks %q, which the template reads at %s", used.RootName(), used[0].SourceRange())
		}
	}
	return bound, nil
}
