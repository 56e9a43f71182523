package causes

import (
	"cmp"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/addr"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
)

// query asks which change reaches an expression.
type query struct {
	module addr.ModuleInstance // where the expression stands
	// key is that of the asking instance. Which element a computed index picks is not
	// recorded, so the element with the same key is taken if it changes, and else the first that does.
	key     addr.Key
	unknown bool // only a change that leaves the value unknown counts
}

type step struct {
	node      *config.Node
	attribute string
	query
}

// tracer follows references through variables, locals and outputs to the resources behind them.
type tracer struct {
	changes   *plan.Changes
	earlier   func(addr.Object) *plan.Change
	instances map[addr.ModuleInstance][]addr.ModuleInstance // by parent
	exists    map[addr.ModuleInstance]bool
	traced    map[step]*plan.Change
}

func newTracer(p *plan.Plan, earlier func(addr.Object) *plan.Change) tracer {
	t := tracer{
		p.Changes, earlier, map[addr.ModuleInstance][]addr.ModuleInstance{}, map[addr.ModuleInstance]bool{}, map[step]*plan.Change{},
	}
	for _, module := range p.Modules {
		t.instances[module.Parent()], t.exists[module] = append(t.instances[module.Parent()], module), true
	}
	return t
}

func (t *tracer) once(at step, find func() *plan.Change) *plan.Change {
	found, ok := t.traced[at]
	if !ok {
		found = find()
		t.traced[at] = found
	}
	return found
}

func (t *tracer) firstOf(links []config.Link, q query) *plan.Change {
	for _, link := range links {
		var found *plan.Change
		switch link.Kind {
		case addr.RefResource:
			found = t.resource(link, q)
		case addr.RefModule:
			found = t.module(link, q)
		default:
			found = t.value(link.Target, q)
		}
		if found != nil {
			return found
		}
	}
	return nil
}

func (t *tracer) value(node *config.Node, q query) *plan.Change {
	return t.once(step{node: node, query: q}, func() *plan.Change {
		if node.Variable == nil {
			return t.firstOf(node.Links, q)
		} else if q.module.IsRoot() {
			return nil
		}
		given := node.In.Input(node.Variable.Name)
		q.module, q.key = q.module.Parent(), q.module.Call().Key
		if found := t.firstOf(given.Links, q); found != nil {
			return found
		}
		argument := node.In.Call.Arguments[node.Variable.Name]
		if argument != nil && readsEach(argument.Expr) {
			return t.firstOf(node.In.CallNode.Links, q)
		}
		return nil
	})
}

func readsEach(e hcl.Expression) bool {
	for _, traversal := range e.Variables() {
		if traversal.RootName() == "each" {
			return true
		}
	}
	return false
}

func attributeOf(link config.Link) string {
	if len(link.Rest) > 0 {
		if step, ok := link.Rest[0].(hcl.TraverseAttr); ok && (link.Target.Resource.ForEach == nil || !link.Key.IsNone()) {
			return step.Name
		}
	}
	return ""
}

func (t *tracer) resource(link config.Link, q query) *plan.Change {
	resource, name := link.Resource.In(q.module), attributeOf(link)
	c := t.changes.Of(resource.At(cmp.Or(link.Key, q.key)).Current())
	if c != nil && t.answers(c, name, q) {
		return c
	} else if !link.Key.IsNone() {
		return nil
	}
	q.key = addr.Key{}
	return t.once(step{link.Target, name, q}, func() *plan.Change {
		for _, c := range t.changes.OfResource(resource) {
			if t.answers(c, name, q) {
				return c
			}
		}
		return nil
	})
}

// answers reports whether the change is one that is looked for. What an earlier round changed has a new value, but is known by now.
func (t *tracer) answers(c *plan.Change, name string, q query) bool {
	if !q.unknown {
		c = cmp.Or(t.earlier(c.Addr), c)
	}
	return affects(c, name, q.unknown)
}

func (t *tracer) module(link config.Link, q query) *plan.Change {
	outputs := outputsOf(link)
	within := func(child addr.ModuleInstance) *plan.Change {
		for _, output := range outputs {
			if found := t.value(output, query{module: child, unknown: q.unknown}); found != nil {
				return found
			}
		}
		return nil
	}
	if child := q.module.Child(link.Name, cmp.Or(link.Key, q.key)); t.exists[child] {
		if found := within(child); found != nil || !link.Key.IsNone() {
			return found
		}
	}
	q.key = addr.Key{}
	return t.once(step{link.Target, "module " + link.IndexedOutput, q}, func() *plan.Change {
		for _, child := range t.instances[q.module] {
			if child.Call().Name == link.Name {
				if found := within(child); found != nil {
					return found
				}
			}
		}
		return nil
	})
}

// outputsOf returns the outputs that a reference to a module reads.
func outputsOf(link config.Link) []*config.Node {
	if link.Target.Kind == config.OutputNode {
		return []*config.Node{link.Target}
	}
	var outputs []*config.Node
	for _, node := range link.Target.Child.Nodes {
		if node.Kind == config.OutputNode && (link.IndexedOutput == "" || link.IndexedOutput == node.Output.Name) {
			outputs = append(outputs, node)
		}
	}
	return outputs
}
