package order

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"loam/internal/addr"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
)

// The table holds across the roots of an estate too, but a state does not say which outputs an object has read.
// Nor do today's outputs say what stood behind them then. So an old object counts as depending on all that the other root offers:
// its old objects, what stands behind its outputs, and all that the roots further upstream offer.

// Neighbours is a root's place in an estate.
type Neighbours struct {
	Upstream []string // the roots that it comes after
	After    []string // those of them on which all of it depends
	// Whole says that another root depends on all of this one.
	Whole bool
}

// Border is a root's schedule as the other roots see it. Operations go by their index.
type Border struct {
	*Schedule
	Neighbours
	graph *config.Graph
	plan  *plan.Plan

	rootsOf map[addr.ConfigResource][]string // by terraform_remote_state block
	offered map[addr.ConfigResource]bool
	exposed map[addr.ConfigResource]bool // the old ones of those that an output or a destroy touches; a failure holds up no others
	stages  []Stage
}

// NewBorder takes the schedule of a plan that has links.
func NewBorder(g *config.Graph, p *plan.Plan, schedule *Schedule, neighbours Neighbours) *Border {
	b := &Border{
		Schedule: schedule, Neighbours: neighbours, graph: g, plan: p, stages: make([]Stage, len(schedule.Ops)),
		rootsOf: map[addr.ConfigResource][]string{}, offered: map[addr.ConfigResource]bool{}, exposed: map[addr.ConfigResource]bool{},
	}
	for _, link := range p.Links {
		b.addLink(link.Addr.Config(), link.Root)
		if link.Kind == plan.Former {
			b.addLink(link.From.Config(), link.Root)
		}
	}
	b.findOffers()
	return b
}

// Digest is the same for two borders only if each index stands for the same operation.
func (b *Border) Digest() []byte {
	sum := sha256.New()
	for _, op := range b.Ops {
		if fmt.Fprintln(sum, op.Kind, op, op.Module); op.Change != nil {
			fmt.Fprintln(sum, op.Change.Addr)
		} else if op.Node != nil {
			fmt.Fprintln(sum, op.Node)
		}
	}
	return sum.Sum(nil)
}

func (b *Border) addLink(block addr.ConfigResource, root string) {
	roots := b.rootsOf[block]
	if slices.Contains(b.Upstream, root) && !slices.Contains(roots, root) {
		roots = append(roots, root)
	}
	b.rootsOf[block] = roots
}

func (b *Border) findOffers() {
	for _, resource := range slices.Concat(b.plan.Previous.Resources(), b.plan.Prior.Resources()) { // with those that have vanished
		b.offered[resource.Config()] = true
	}
	old, behind := maps.Clone(b.offered), map[addr.ConfigResource]bool{}
	for _, node := range b.graph.Root.Nodes {
		if node.Kind == config.OutputNode {
			for _, dep := range b.graph.Dependencies(node) {
				b.offered[dep], behind[dep] = true, true
			}
		}
	}
	exposesAll := b.Whole || b.droppedOutputs() != nil // nothing says what stood behind those
	for _, c := range b.plan.Changes.All() {
		if at := c.Addr.Config(); exposesAll || behind[at] || c.Action.Destroys() {
			b.exposed[at] = b.exposed[at] || old[at]
			for _, dep := range b.storedDependencies(c.Addr) {
				b.exposed[dep] = true
			}
		}
	}
}

func (b *Border) droppedOutputs() (names []string) {
	for _, o := range b.plan.Changes.Outputs() {
		if o.Action == plan.Delete {
			names = append(names, o.Name)
		}
	}
	return names
}

func (b *Border) storedDependencies(at addr.Object) []addr.ConfigResource {
	if old := b.plan.Prior.Get(at); old != nil {
		return old.Dependencies
	}
	return nil
}

// rootsAmong returns the roots that dependencies lead to. A block of which nothing is known may have named any.
func (b *Border) rootsAmong(deps []addr.ConfigResource) []string {
	roots := slices.Clone(b.After)
	for _, dep := range deps {
		if named, isKnown := b.rootsOf[dep]; isKnown {
			roots = append(roots, named...)
		} else if config.IsRemoteState(dep.Resource) {
			return b.Upstream
		}
	}
	return roots
}

// uses returns the roots on which an operation's object depends, as stored or as configured.
func (b *Border) uses(op Op) []string {
	deps := b.storedDependencies(op.Change.Addr)
	if node := b.graph.Resource(op.Change.Addr.Config()); node != nil {
		deps = slices.Concat(deps, b.graph.Dependencies(node))
	}
	return b.rootsAmong(deps)
}

func isWrite(op Op) bool {
	return op.Kind == Make && op.Change.Addr.Mode == addr.Managed && op.Change.Action != plan.NoOp
}

func isPlainDestroy(op Op) bool { return op.Kind == Destroy && !IsLate(op.Change) }

// isOffered reports whether the operation changes something on which an old object of another root may depend.
func (b *Border) isOffered(op Op) bool {
	return op.Kind == Destroy || isWrite(op) && b.offered[op.Change.Addr.Config()]
}
