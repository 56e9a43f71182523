package engine

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/addr"
	"loam/internal/engine/plan"
	"loam/internal/graph"
	"loam/internal/lang/config"
	"loam/internal/state"
)

// The keys of a for_each over a copy of a secret are secrets. The run's mask learns them as they are
// evaluated, and the state remembers them for the objects that outlive their block or the secret.

// keyHider hides the keys that a block's objects have already. A state from another tool does not list them.
type keyHider struct {
	graph   *config.Graph
	mask    *addr.Mask
	entries []state.Entry
	done    graph.Memo[*config.Node, bool]
}

func (h *keyHider) hide(node *config.Node) {
	h.done.Get(node, func() bool {
		for _, entry := range h.entries {
			key := addr.Key{}
			if at := entry.Addr; node.Kind == config.CallNode && node.Child.Path.Contains(at.Module.Static()) {
				key = at.Module.Ancestor(node.Child.Depth).Call().Key
			} else if node.Kind == config.ResourceNode && h.graph.Resource(at.Config()) == node {
				key = at.Key
			}
			if key.Kind == addr.KeyString {
				h.mask.Hide(key.Name)
			}
		}
		return true
	})
}

// mayHideKeys returns a test for the instances whose addresses could turn out to hold a secret, and so must not be shown early.
func mayHideKeys(g *config.Graph) func(addr.Instance) bool {
	copies := g.Downstream(func(node *config.Node) bool {
		return node.Kind == config.ResourceNode && node.Binding.Config.Provider == addr.Builtin()
	})
	readsCopy := func(node *config.Node, forEach hcl.Expression) bool {
		return forEach != nil && slices.ContainsFunc(node.Links, func(link config.Link) bool {
			return copies.Has(link.Target) && forEach.Range().Overlaps(link.Range)
		})
	}
	return func(at addr.Instance) bool {
		for module := at.Module; !module.IsRoot(); module = module.Parent() {
			if in := g.Namespace(module.Static()); in != nil && readsCopy(in.CallNode, in.Call.ForEach) {
				return true
			}
		}
		node := g.Resource(at.Config())
		return node != nil && readsCopy(node, node.Resource.ForEach)
	}
}

// hiddenKeysOf returns the secret keys of a state's objects.
func (r *run) hiddenKeysOf(s *state.State) []string {
	if r.mask.IsEmpty() {
		return nil
	}
	return r.mask.Among(instancesOf(s))
}

// hiddenKeysOfPlan returns the secret keys that showing or applying the plan can meet.
func (r *run) hiddenKeysOfPlan(p *plan.Plan) []string {
	if r.mask.IsEmpty() {
		return nil
	}
	all := slices.Concat(instancesOf(p.Previous), instancesOf(p.Prior))
	for _, change := range p.Changes.All() {
		all = append(all, change.Addr.Instance)
	}
	for _, deferred := range p.Changes.Deferred() {
		all = append(all, deferred.Addr)
	}
	for _, invocation := range p.Changes.Invocations() {
		all = append(all, invocation.Addr)
	}
	for _, module := range p.Modules {
		all = append(all, addr.Resource{}.In(module).At(addr.Key{}))
	}
	return r.mask.Among(all)
}

func instancesOf(s *state.State) (all []addr.Instance) {
	for _, entry := range s.All() {
		all = append(all, entry.Addr.Instance)
	}
	return all
}
