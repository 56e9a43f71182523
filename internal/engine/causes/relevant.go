package causes

import (
	"loam/internal/addr"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/value"
)

// Relevant returns the resource attributes that the plan's changes read, however indirectly.
func Relevant(g *config.Graph, p *plan.Plan) []plan.Attribute {
	var queue []*config.Node
	seen := map[*config.Node]bool{nil: true}
	visit := func(nodes ...*config.Node) {
		for _, node := range nodes {
			if !seen[node] {
				seen[node], queue = true, append(queue, node)
			}
		}
	}
	for _, c := range p.Changes.All() {
		if c.Action != plan.NoOp && !c.After.IsNull() {
			visit(g.Resource(c.Addr.Config()))
		}
	}
	for _, output := range p.Changes.Outputs() {
		if output.Action != plan.NoOp {
			visit(g.Root.Output(output.Name))
		}
	}
	instances := map[addr.Module][]addr.ModuleInstance{addr.Root: {{}}}
	for _, module := range p.Modules {
		instances[module.Static()] = append(instances[module.Static()], module)
	}

	type read struct {
		node *config.Node
		key  addr.Key
		path string
	}
	var relevant []plan.Attribute
	for listed := (map[read]bool{}); len(queue) > 0; queue = queue[1:] {
		for _, link := range queue[0].Links {
			switch link.Kind {
			case addr.RefModule:
				visit(outputsOf(link)...)
			case addr.RefVariable:
				visit(link.Target.In.Input(link.Name))
			case addr.RefLocal:
				visit(link.Target)
			case addr.RefResource:
				path := value.PathOf(link.Rest)
				if at := (read{link.Target, link.Key, value.PathString(path)}); !listed[at] && link.Resource.Mode <= addr.Data {
					listed[at] = true
					for _, module := range instances[link.Target.In.Path] {
						relevant = append(relevant, plan.Attribute{Resource: link.Resource.In(module).At(link.Key), Path: path})
					}
				}
			}
		}
	}
	return relevant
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
