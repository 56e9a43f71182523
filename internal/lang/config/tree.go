package config

import (
	"slices"

	"loam/internal/addr"
)

// All returns the tree and everything below it: parents first, and siblings by name.
func (t *Tree) All() []*Tree { return t.appendAll(nil) }

func (t *Tree) appendAll(all []*Tree) []*Tree {
	all = append(all, t)
	for _, name := range sortedKeys(t.Children) {
		all = t.Children[name].appendAll(all)
	}
	return all
}

// Root returns the tree of the root module.
func (t *Tree) Root() *Tree {
	for t.Parent != nil {
		t = t.Parent
	}
	return t
}

// Descendant returns the module at a path relative to t, or nil.
func (t *Tree) Descendant(path addr.Module) *Tree {
	for _, name := range path.Names() {
		t = t.Children[name]
		if t == nil {
			return nil
		}
	}
	return t
}

// Resource returns the block at an address relative to t, or nil.
func (t *Tree) Resource(address addr.ConfigResource) *Resource {
	if module := t.Descendant(address.Module); module != nil {
		return module.Resources[address.Resource]
	}
	return nil
}

// Requirements returns the providers that the tree needs, each with its distinct version constraints.
// The field of the same name, which holds one module's, is t.Module.Requirements.
func (t *Tree) Requirements() map[addr.Provider][]string {
	all := map[addr.Provider][]string{}
	for _, node := range t.All() {
		for _, r := range node.Module.Requirements {
			all[r.Provider] = append(all[r.Provider], r.Constraints...)
		}
	}
	for provider, constraints := range all {
		slices.Sort(constraints)
		all[provider] = slices.Compact(constraints)
	}
	return all
}
