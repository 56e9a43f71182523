package eval

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/graph"
	"loam/internal/lang/config"
)

// StaticSource stands where a Source does, for an evaluator that knows no resources.
type StaticSource interface {
	// Input returns what a root variable is set to, with cty.NilVal for nothing. It is called once, and only
	// for a variable that is read. The scope is that of the variable's Expr.
	Input(v *config.Variable, scope *hcl.EvalContext) (Input, diag.List)
	// Reference is a config.Outside.
	Reference(addr.Ref) (cty.Value, diag.List)
}

// Static is an Evaluator on a config.StaticGraph, where each module has one instance. It is safe for concurrent use.
type Static struct {
	evaluator *Evaluator
	graph     *config.StaticGraph
	modules   graph.Memo[*config.Namespace, *module]
}

// NewStatic needs Functions and Report among the options, and heeds Workspace and WorkingDir.
func NewStatic(source StaticSource, options Options) *Static {
	e := &Evaluator{Options: options, ctx: context.Background(), static: source}
	return &Static{evaluator: e, graph: config.NewStaticGraph(source.Reference)}
}

// Scope returns what the references name in a module. It is nil where one of them is faulty, which the diagnostics
// tell, or where something that they read has failed, which Report was told once.
func (s *Static) Scope(in *config.Tree, refs []addr.Ref) (*hcl.EvalContext, diag.List) {
	node, diags := s.graph.Probe(in, refs)
	scope := s.evaluator.probe(s.module(node.In), node)
	if diags.HasErrors() {
		return nil, diags
	}
	return scope, diags
}

// reads returns the variables and locals that the references lead to, without evaluating any.
func (s *Static) reads(in *config.Tree, refs []addr.Ref) (found []*config.Node) {
	probe, _ := s.graph.Probe(in, refs) // Scope reports on them
	config.Visit(probe.Deps, func(node *config.Node) bool {
		found = append(found, node)
		return true
	})
	return found
}

func (s *Static) module(in *config.Namespace) *module {
	return s.modules.Get(in, func() *module {
		if in.Outer == nil {
			return newRoot(in)
		}
		parent := s.module(in.Outer)
		once := &Block{Module: parent.addr, module: parent, Expansion: Expansion{Keys: []addr.Key{{}}}}
		return s.evaluator.instantiate(once, in).children[0]
	})
}
