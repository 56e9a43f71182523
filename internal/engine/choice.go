package engine

import (
	"slices"

	"loam/internal/addr"
	"loam/internal/lang/config"
)

// choice is what the uses of one option, -target or -exclude, name.
type choice struct {
	selectors []addr.Selector
	// What the patterns among them have matched.
	instances map[addr.Instance]bool
	blocks    map[addr.ConfigResource]bool
}

func newChoice(selectors []addr.Selector, matched []addr.Instance) choice {
	if len(selectors) == 0 {
		return choice{}
	}
	c := choice{selectors, map[addr.Instance]bool{}, map[addr.ConfigResource]bool{}}
	for _, at := range matched {
		c.instances[at], c.blocks[at.Config()] = isExact(at), true
	}
	return c
}

// isGiven holds also where nothing matches, so that a mistaken -target never widens a plan.
func (c choice) isGiven() bool { return len(c.selectors) > 0 }

// touches reports whether an instance of the node can be named. A module stands for its resources alone.
func (c choice) touches(node *config.Node) bool {
	return isResource(node) && (c.blocks[node.Addr()] ||
		slices.ContainsFunc(c.selectors, func(s addr.Selector) bool { return !s.IsPattern() && s.Address.Touches(node.Addr()) }))
}

func (c choice) contains(at addr.Instance) bool { return c.instances[at] || contains(c.selectors, at) }

func (c choice) mayContain(at addr.Instance) bool {
	return c.contains(at) || !isExact(at) && slices.ContainsFunc(c.selectors, func(s addr.Selector) bool { return s.MayContain(at) })
}

func contains(selectors []addr.Selector, at addr.Instance) bool {
	return slices.ContainsFunc(selectors, func(s addr.Selector) bool { return s.Contains(at) })
}
