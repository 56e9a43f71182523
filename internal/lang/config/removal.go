package config

import (
	"slices"

	"loam/internal/addr"
	"loam/internal/diag"
)

// Removal returns the removed block that decides for a resource, or nil. One that keeps the object beats any that
// destroys it, and else one for the resource beats one for its module. Of a module's blocks for one address, the first counts.
func (t *Tree) Removal(resource addr.ConfigResource) *Removed {
	var best *Removed
	for names := resource.Module.Names(); t != nil; t, names = t.Children[names[0]], names[1:] {
		for _, i := range t.removalsOf(names, resource.Resource) {
			removal := t.Removals[i]
			if !removal.Destroy {
				return removal
			} else if best == nil || best.From.IsModule() {
				best = removal
			}
		}
		if len(names) == 0 {
			break
		}
	}
	return best
}

// removalsOf returns the places in Removals, ascending, of the first blocks for a resource below the module and for the calls on its way.
func (m *Module) removalsOf(calls []string, resource addr.Resource) (places []int) {
	var at addr.ConfigResource
	note := func() {
		if i, found := m.firstRemoval[at]; found {
			places = append(places, i)
		}
	}
	for _, name := range calls {
		at.Module = at.Module.Child(name)
		note()
	}
	at.Resource = resource
	note()
	slices.Sort(places)
	return places
}

// checkRemovals reports the removed blocks whose subject is still declared.
func (g *Graph) checkRemovals() diag.List {
	var diags diag.List
	for _, s := range g.namespaces {
		for _, removal := range s.Removals {
			module := s.Path.Join(removal.From.Module.Static())
			node, kind := g.Resource(addr.ConfigResource{Module: module, Resource: removal.From.Resource}), "resource"
			if inner := g.namespaces[module]; removal.From.IsModule() && inner != nil {
				node, kind = inner.CallNode, "module"
			}
			if node != nil {
				diags = append(diags, diag.ErrorAt(node.Range, "Removed "+kind+" still exists",
					"The removed block at %s names %s, which this block still declares. Delete one of the two blocks.",
					removal.Range, node)...)
			}
		}
	}
	return diags
}

// DestroyProvisioners returns what runs before an object of the resource is destroyed.
func (t *Tree) DestroyProvisioners(resource addr.ConfigResource) []*Provisioner {
	var all []*Provisioner
	if block := t.Resource(resource); block != nil {
		all = block.Provisioners
	} else if removal := t.Removal(resource); removal != nil {
		all = removal.Provisioners
	}
	return slices.DeleteFunc(slices.Clone(all), func(p *Provisioner) bool { return !p.OnDestroy })
}
