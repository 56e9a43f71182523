package engine

import (
	"maps"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/engine/plan"
	"loam/internal/graph"
	"loam/internal/lang/config"
	"loam/internal/value"
)

// drawing keeps the values that an apply draws, and gives those of earlier rounds again. See plan.Drawn.
//
// An ephemeral value is kept only if it can reach an object, as a password does. One that only configures
// providers is obtained anew in each round, since it may expire.
type drawing struct {
	earlier      plan.Drawn
	keeps        bool // another round may follow
	draws        graph.Memo[*config.Node, bool]
	feedsObjects config.NodeSet // only where it keeps

	mu     sync.Mutex
	all    plan.Drawn
	opened []*config.Node // the ephemeral resources that this apply has added to all
}

func newDrawing(g *config.Graph, earlier plan.Drawn, keeps bool) *drawing {
	d := &drawing{earlier: earlier, keeps: keeps, all: plan.Drawn{}}
	maps.Copy(d.all, earlier)
	if keeps {
		d.feedsObjects = inputsOf(g, func(node *config.Node) bool { return node.Is(addr.Managed) || node.Is(addr.Action) })
	}
	return d
}

// inputsOf returns the nodes that match, and those whose values they take other than through a provider or another object.
func inputsOf(g *config.Graph, match func(*config.Node) bool) config.NodeSet {
	var seeds []*config.Node
	for _, node := range g.Nodes {
		if match(node) {
			seeds = append(seeds, node)
		}
	}
	set := make(config.NodeSet, len(g.Nodes))
	config.Visit(seeds, func(node *config.Node) bool {
		set[node.ID] = match(node) || node.Kind != config.ProviderNode && !node.Is(addr.Managed)
		return set[node.ID]
	})
	return set
}

// revise gives what an earlier round drew in place of what was computed now.
func (d *drawing) revise(node *config.Node, module addr.ModuleInstance, computed cty.Value) cty.Value {
	cell := plan.Cell{Module: module, Name: node.Name}
	if v, ok := d.earlier[cell]; ok {
		return v
	}
	draws := d.keeps && d.draws.Get(node, func() bool { return mayDraw(node) })
	if draws && computed.IsWhollyKnown() && (d.feedsObjects.Has(node) || !value.Has(computed, value.Ephemeral)) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.all[cell] = computed
	}
	return computed
}

// stillOpen returns the value of an ephemeral resource that an earlier round has left open. It works on a nil drawing.
func (d *drawing) stillOpen(at addr.Instance) (v cty.Value, ok bool) {
	if d != nil {
		v, ok = d.earlier[cellOf(at)]
	}
	return v, ok
}

// leaveOpen keeps an ephemeral resource's value for the later rounds, if they may need it. It works on a nil drawing.
func (d *drawing) leaveOpen(i *instance, v cty.Value) {
	if d != nil && d.keeps && d.feedsObjects.Has(i.node) && i.block.Status.WaitsOn == "" {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.all[cellOf(i.Addr)], d.opened = v, append(d.opened, i.node)
	}
}

func cellOf(at addr.Instance) plan.Cell { return plan.Cell{Module: at.Module, Name: at.String()} }

// mayDraw reports whether the node may have another value each time. A variable may have it from its call's each.value.
func mayDraw(node *config.Node) bool {
	isImpure := func(name string) bool {
		switch strings.TrimPrefix(name, "core::") {
		case "uuid", "timestamp", "bcrypt", "templatefile", "templatestring": // a template may call the others
			return true
		}
		return false
	}
	call := node.In.CallNode
	return len(node.Code.Calls(isImpure)) > 0 || node.Kind == config.VariableNode && call != nil && len(call.Code.Calls(isImpure)) > 0
}
