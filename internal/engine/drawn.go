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
type drawing struct {
	earlier plan.Drawn
	draws   graph.Memo[*config.Node, bool]

	mu  sync.Mutex
	all plan.Drawn
}

func newDrawing(earlier plan.Drawn) *drawing {
	d := &drawing{earlier: earlier, all: plan.Drawn{}}
	maps.Copy(d.all, earlier)
	return d
}

// recall gives what an earlier round drew in place of what was computed now.
func (d *drawing) recall(node *config.Node, module addr.ModuleInstance, computed cty.Value) cty.Value {
	if v, ok := d.earlier[plan.Cell{Module: module, Name: node.Name}]; ok {
		return v
	}
	return computed
}

// keep is recall for an apply, which also draws values of its own.
func (d *drawing) keep(node *config.Node, module addr.ModuleInstance, computed cty.Value) cty.Value {
	v := d.recall(node, module, computed)
	draws := d.draws.Get(node, func() bool { return mayDraw(node) })
	if draws && v.IsWhollyKnown() && !value.Has(v, value.Ephemeral) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.all[plan.Cell{Module: module, Name: node.Name}] = v
	}
	return v
}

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
