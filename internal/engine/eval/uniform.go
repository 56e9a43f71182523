package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/lang/config"
	"loam/internal/lang/expr"
)

// share computes a uniform node once for all instances of its module's call.
// So a large collection that each is handed, or derives, costs its size once.
func (e *Evaluator) share(m *module, node *config.Node, compute func() (cty.Value, Status)) (cty.Value, Status) {
	if e.NoShortcuts || m.parent == nil || len(m.call.children) == 1 || !e.isUniform(node) {
		return compute()
	}
	all := &m.call.shared[node.Index]
	all.computed.Do(func() { all.value, all.valueStatus = compute() })
	return all.value, all.valueStatus
}

// siblingsIn shares the parts of expressions that read only uniform nodes, such as length(var.names), in the same way.
func (e *Evaluator) siblingsIn(in *config.Namespace) *expr.Siblings {
	return &expr.Siblings{IsUniform: func(traversal hcl.Traversal) bool {
		var node *config.Node
		switch ref, diags := addr.ParseRef(traversal); {
		case diags.HasErrors():
		case ref.Kind == addr.RefVariable:
			node = in.Input(ref.Name)
		case ref.Kind == addr.RefLocal:
			node = in.Local(ref.Name)
		}
		return node != nil && e.isUniform(node)
	}}
}

// isUniform reports whether a node of a called module is sure to have one value in all instances of one call.
func (e *Evaluator) isUniform(node *config.Node) bool {
	return e.uniform.Get(node, func() bool {
		switch node.Kind {
		case config.VariableNode, config.ValidationNode:
			argument := node.In.Call.Arguments[node.Variable.Name]
			return argument == nil || expr.IsInvariant(argument.Expr)
		case config.LocalNode:
			differs := func(link config.Link) bool { return !e.isUniform(link.Target) }
			return expr.IsInvariant(node.Local.Expr) && !slices.ContainsFunc(node.Links, differs)
		}
		return false
	})
}
