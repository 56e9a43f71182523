package engine

import (
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/event"
	"loam/internal/engine/lifecycle"
	"loam/internal/engine/plan"
	"loam/internal/graph"
	"loam/internal/lang/config"
	"loam/internal/provider"
	"loam/internal/state"
	"loam/internal/value"
)

// stored is an object of the state on its way through upgrade and refresh. Each step happens once.
type stored struct {
	state.Entry
	previous addr.Instance

	loading, refreshing sync.Once

	object   lifecycle.Object // the latest that is known
	deferred provider.Deferral
	failed   bool
	claimed  bool // a declared instance has dealt with it
}

func (p *planner) indexStored() {
	entries := p.moved.State.All()
	p.entries = entries
	all := make([]stored, len(entries))
	p.stored = make(map[addr.Object]*stored, len(entries))
	for index, entry := range entries {
		all[index].Entry, all[index].previous = entry, p.moved.Origin(entry.Addr.Instance)
		p.stored[entry.Addr] = &all[index]
	}
}

// load upgrades the object, or has it taken over where a move changed its type or provider.
func (p *planner) load(i *instance, s *stored) {
	s.loading.Do(func() {
		var diags diag.List
		if s.previous.Type != s.Addr.Type || s.previous.Resource != s.Addr.Resource && s.Provider.Provider != i.Provider.Provider {
			s.object, diags = i.Move(p.calls, s.previous.Type, s.Object)
		} else {
			s.object, diags = i.Load(p.calls, s.Object)
		}
		s.failed = !i.report(diags)
	})
}

// refresh reads the object from its provider, unless -refresh=false is set, and notes drift.
func (p *planner) refresh(i *instance, s *stored) {
	p.load(i, s)
	s.refreshing.Do(func() {
		if s.failed || p.Refresh == plan.RefreshNone || !s.object.Exists() {
			return
		}
		done := p.track(event.Work{Addr: s.Addr, Verb: event.Refresh, Provider: i.Provider.Provider}, s.object.Value)
		fresh, deferred, diags := i.Refresh(p.calls, s.object)
		done(fresh.Value, diags)
		if s.failed, s.deferred = !i.report(diags), deferred; !s.failed && deferred == provider.NotDeferred {
			p.noteDrift(i, s, fresh)
			s.object = fresh
		}
	})
}

func (p *planner) noteDrift(i *instance, s *stored, fresh lifecycle.Object) {
	if p.plan.Mode == plan.Destroy {
		return // as in the references: nothing is left for drift to affect
	}
	drift := plan.Change{
		Addr: s.Addr, Previous: s.previous, Provider: i.Provider, Action: plan.Update,
		Before: s.object.Value, After: fresh.Value, BeforeIdentity: s.object.Identity, AfterIdentity: fresh.Identity,
	}
	if !fresh.Exists() {
		drift.Action, drift.After = plan.Delete, cty.NullVal(i.Schema.Block.Type())
	} else if same(s.object.Value, fresh.Value) {
		drift.Action = plan.NoOp
	}
	if s.Addr.Deposed == "" && (drift.Action != plan.NoOp || drift.Moved() && p.Mode == plan.RefreshOnly) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.plan.Drift = append(p.plan.Drift, new(drift))
	}
}

// same compares two values, whatever their marks.
func same(a, b cty.Value) bool {
	if a.RawEquals(b) {
		return true
	}
	a, _ = value.Unmark(a)
	b, _ = value.Unmark(b)
	return a.RawEquals(b)
}

// keep writes the object's latest value into the prior state. Edit may be nil.
func (p *planner) keep(i *instance, s *stored, edit func(*state.Object)) {
	object := i.Store(s.object)
	if object != nil {
		inherit(object, s.Object)
		if edit != nil {
			edit(object)
		}
	}
	p.setPrior(s.Addr, object)
}

// refreshAhead refreshes the objects of blocks that must wait for others, since a refresh needs only the provider.
func (p *planner) refreshAhead(running *graph.Group) {
	if p.Refresh != plan.RefreshAll || p.NoShortcuts {
		return
	}
	waits := p.graph.Downstream(func(node *config.Node) bool { return node.Is(addr.Managed) || node.Is(addr.Data) })
	byProvider, mayHide := map[addr.ProviderConfig][]*stored{}, mayHideKeys(p.graph)
	for _, resource := range p.moved.State.Resources() {
		node := p.graph.Resource(resource.Config())
		if node == nil || !node.Is(addr.Managed) || node.Binding.Key != nil || mayHide(node) {
			continue
		}
		if provider := p.graph.Provider(node.Binding.Config); !waits.Has(provider) && slices.ContainsFunc(node.Deps, waits.Has) {
			for _, entry := range p.moved.State.Of(resource) {
				if p.selection.has(entry.Addr.Instance) && p.Earlier.changeOf(entry.Addr) == nil {
					byProvider[node.Binding.Config] = append(byProvider[node.Binding.Config], p.stored[entry.Addr])
				}
			}
		}
	}
	for at, objects := range byProvider {
		running.Go(func() {
			if via := p.connect(at); via != nil {
				p.workers.Each(len(objects), func(index int) {
					if i := p.bind(objects[index].Addr.Instance, via, nil); i != nil && !p.evaluator.Stopped() {
						p.refresh(i, objects[index])
					}
				})
			}
		})
	}
}

// passOver gives the stored value of an instance that targeting leaves out.
func (p *planner) passOver(i *instance) cty.Value {
	s := p.stored[i.Addr.Current()]
	if s == nil {
		return i.unknown()
	}
	return valueOf(s.Object, i.Schema)
}
