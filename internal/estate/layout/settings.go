package layout

import (
	"maps"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/eval"
	"loam/internal/host"
	"loam/internal/lang/config"
	"loam/internal/lang/expr"
	"loam/internal/lang/funcs"
	"loam/internal/project"
)

const settingsFile = "loam.hcl"

// settings is loam.hcl, with its locals evaluated.
type settings struct {
	text   []byte // nil where there is no such file
	ignore []string
	blocks []block
	scope  *hcl.EvalContext

	mu    sync.Mutex
	reads []project.PathRead // by its functions, so far
}

// block is a root block.
type block struct {
	label     string
	arguments hcl.Attributes
	place     hcl.Range
}

func parseSettings(h host.Host, text []byte) (*settings, diag.List) {
	file, diags := config.Parse(text, settingsFile)
	if diags.HasErrors() {
		return nil, diags
	}
	content, diags := file.Body.Content(&hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "ignore"}},
		Blocks:     []hcl.BlockHeaderSchema{{Type: "locals"}, {Type: "root", LabelNames: []string{"name"}}},
	})
	s := &settings{text: text}
	for _, b := range content.Blocks.OfType("root") {
		inner, more := b.Body.Content(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{
			{Name: "path", Required: true}, {Name: "for_each"}, {Name: "workspace"}, {Name: "backend_config"},
			{Name: "var_files"}, {Name: "vars"}, {Name: "env"}, {Name: "after"}, {Name: "queue"},
		}})
		s.blocks, diags = append(s.blocks, block{b.Labels[0], inner.Attributes, b.DefRange}), append(diags, more...)
		if b.Labels[0] == "" {
			diags = append(diags, diag.ErrorAt(b.DefRange, "Invalid root name", "The label may name the root, so it cannot be empty.")...)
		}
	}
	s.scope = s.functions(h)
	if diags = append(diags, s.evaluateLocals(content.Blocks.OfType("locals"))...); diags.HasErrors() {
		return nil, diags
	}
	e := evaluation{scope: s.scope, attributes: content.Attributes}
	s.ignore = e.patterns("ignore")
	return s, e.diags
}

// functions returns a scope whose functions note the files that they read.
func (s *settings) functions(h host.Host) *hcl.EvalContext {
	table := funcs.Table(funcs.Env{Host: h, Planning: true, Optimize: expr.Optimize})
	watch := &funcs.Watch{Table: table, Host: h, Optimize: expr.Optimize, See: func(reading funcs.Reading) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		if reading.Paths != nil {
			s.reads = append(s.reads, project.ReadOf(h, reading.Paths...))
		}
		return nil
	}}
	all := map[string]function.Function{}
	maps.Copy(all, table)
	maps.Copy(all, watch.Functions())
	return &hcl.EvalContext{Functions: all, Variables: map[string]cty.Value{}}
}

func (s *settings) evaluateLocals(blocks hcl.Blocks) diag.List {
	var diags diag.Sink
	module, refs := &config.Module{Locals: map[string]*config.Local{}}, []addr.Ref(nil)
	for _, b := range blocks {
		attributes, more := b.Body.JustAttributes()
		diags.Add(more)
		for name, attribute := range attributes {
			if earlier := module.Locals[name]; earlier != nil {
				diags.Add(diag.ErrorAt(attribute.NameRange, "Duplicate local value definition",
					"%q is already defined on line %d. Rename one of the two.", name, earlier.Range.Start.Line))
			}
			module.Locals[name] = &config.Local{Name: name, Expr: attribute.Expr, Range: attribute.Range}
			refs = append(refs, addr.Ref{Kind: addr.RefLocal, Name: name, Range: attribute.NameRange})
		}
	}
	static := eval.NewStatic(onlyLocals{}, eval.Options{
		Functions: func(*config.Module) map[string]function.Function { return s.scope.Functions }, Report: diags.Add,
	})
	if scope, _ := static.Scope(&config.Tree{Module: module}, refs); scope != nil && refs != nil { // each reference is to a declared local
		s.scope.Variables["local"], _ = hcl.Traversal{hcl.TraverseRoot{Name: "local"}}.TraverseAbs(scope)
	}
	return withoutArguments(diags.List())
}

// onlyLocals is the source for locals that can read nothing but each other.
type onlyLocals struct{ eval.StaticSource }

func (onlyLocals) Reference(ref addr.Ref) (cty.Value, diag.List) {
	if ref.Kind == addr.RefLocal {
		return cty.NilVal, nil
	}
	return cty.NilVal, diag.ErrorAt(ref.Range, "Invalid reference",
		"A local in %s can use only functions and other locals. Use each and root.path in a root block.", settingsFile)
}
