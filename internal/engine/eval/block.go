package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/lang/config"
)

// Block is a declaration in one module instance, ready to be evaluated:
// its dependencies are computed and its instances are known.
type Block struct {
	Node   *config.Node
	Module addr.ModuleInstance
	Status Status // never failed
	Expansion

	evaluator *Evaluator
	module    *module
	scope     *hcl.EvalContext // shared by all instances
	shown     cty.Value        // see ShowObjects
}

// Addr returns the address of a resource's block.
func (b *Block) Addr() addr.AbsResource { return b.Node.Resource.Addr.In(b.Module) }

// Block returns a node's block in a module instance. It returns nil where there is no such
// instance or something failed. It does not compute the node's own value.
func (e *Evaluator) Block(node *config.Node, in addr.ModuleInstance) *Block {
	if m, _ := e.find(in); m != nil && !m.isStoodIn() {
		return e.prepare(m, node)
	}
	return nil
}

func (e *Evaluator) prepare(m *module, node *config.Node) *Block {
	c := &m.cells[node.Index]
	c.prepared.Do(func() {
		status := e.awaitDeps(m, node)
		if status.Failed {
			return
		}
		b := &Block{Node: node, Module: m.addr, Status: status, evaluator: e, module: m, scope: e.scope(m, node)}
		diags := b.expand()
		if e.Report(diags) {
			c.block = b
		}
	})
	return c.block
}

// Context returns the scope of one instance. Self may be cty.NilVal.
func (b *Block) Context(key addr.Key, self cty.Value) *hcl.EvalContext {
	return b.bind(b.scope, key, self)
}

// Evaluate computes an expression of the block, given by its place in the configuration.
func (b *Block) Evaluate(source *hcl.Expression, key addr.Key) (cty.Value, diag.List) {
	return b.evaluator.evaluate(source, b.Context(key, cty.NilVal))
}

// ProvisionerContexts returns a Context for provisioners, which may also name their own resource.
func (b *Block) ProvisionerContexts(sibling func(addr.Key) cty.Value) func(key addr.Key, self cty.Value) *hcl.EvalContext {
	if !slices.ContainsFunc(b.Node.Links, func(link config.Link) bool { return link.Target == b.Node }) {
		return b.Context
	}
	values := make([]cty.Value, len(b.Keys))
	for i, key := range b.Keys {
		values[i] = sibling(key)
	}
	scope := b.evaluator.scopeWith(b.module, b.Node, b.collect(values))
	return func(key addr.Key, self cty.Value) *hcl.EvalContext { return b.bind(scope, key, self) }
}

// ShowObjects lets a Source give a block with count or for_each the value of the objects that exist, whichever keys
// it declares. Gap fills the indexes that are missing below the highest. It does nothing to any other block.
func (b *Block) ShowObjects(objects map[addr.Key]cty.Value, gap cty.Value) {
	var byIndex []cty.Value
	byName := map[string]cty.Value{}
	for key, v := range objects {
		if key.Kind == addr.KeyString {
			byName[key.Name] = v
		} else if key.Kind == addr.KeyInt && key.Index >= 0 && key.Index < MaxInstances {
			for len(byIndex) <= key.Index {
				byIndex = append(byIndex, gap)
			}
			byIndex[key.Index] = v
		}
	}
	switch b.Repeat {
	case Count:
		b.shown = cty.TupleVal(byIndex)
	case ForEach:
		b.shown = b.conceal(cty.ObjectVal(byName))
	}
}

// DestroyContext is the scope of a destroy provisioner, whose instance may be gone from the configuration.
func (e *Evaluator) DestroyContext(in *config.Namespace, key addr.Key, self cty.Value) *hcl.EvalContext {
	return (&Expansion{hidden: e.Mask.Hides(key)}).bind(e.base(in), key, self)
}

// ProviderKey returns the instance of a provider with for_each that an instance of the block uses.
func (b *Block) ProviderKey(key addr.Key) (cty.Value, diag.List) {
	binding := &b.Node.Binding
	if binding.KeyCall == nil {
		return b.Evaluate(&binding.Key, key)
	}
	m := b.module
	for m.in.Tree != binding.KeyCall {
		m = m.parent
	}
	return m.call.block.Evaluate(&binding.Key, m.addr.Call().Key)
}
