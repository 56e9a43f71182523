package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/causes"
	"loam/internal/engine/eval"
	"loam/internal/engine/event"
	"loam/internal/engine/moves"
	"loam/internal/engine/order"
	"loam/internal/engine/plan"
	"loam/internal/engine/traps"
	"loam/internal/graph"
	"loam/internal/lang/config"
	"loam/internal/lang/funcs"
	"loam/internal/state"
)

// PlanRequest asks for a plan.
type PlanRequest struct {
	plan.Options
	Inputs Inputs
	// GenerateConfig lets an import block name a resource that has no block yet.
	GenerateConfig bool
	// Unreviewed says that the plan is applied at once, so no one needs telling of checks that wait for the apply.
	Unreviewed bool
	// Earlier is the record of the rounds before this one. It may be nil.
	Earlier *Rounds
}

// planner is the source of values while planning.
type planner struct {
	*run
	PlanRequest
	plan      *plan.Plan
	selection selection
	moved     *moves.Result
	stored    map[addr.Object]*stored // every object after moves; the map is read-only
	entries   []state.Entry           // the same, sorted
	early     map[*config.Node]*config.Node
	pinned    map[*config.Node]addr.Instance

	mu       sync.Mutex // guards plan.Prior, plan.Drift and postings
	postings []posting

	imports  graph.Memo[*config.Node, map[addr.Instance]*plan.Importing]
	hiding   graph.Memo[*config.Node, bool]
	blockers graph.Memo[*config.Node, []config.Blocker]
	pending  graph.Memo[pendingKey, *addr.Instance]
	fired    graph.Memo[addr.AbsResource, *plan.Change]

	neededToDestroy func() config.NodeSet
}

// Plan validates the configuration and plans it. Beside errors the plan is nil or partial.
func (e *Engine) Plan(ctx context.Context, previous *state.State, request PlanRequest) (*plan.Plan, diag.List) {
	if len(request.Invoke) > 0 {
		request.Mode = plan.RefreshOnly
	}
	return e.planWith(ctx, previous, request, (*planner).walk)
}

func (e *Engine) planWith(ctx context.Context, previous *state.State, request PlanRequest, work func(*planner)) (*plan.Plan, diag.List) {
	now := request.Earlier.timestamp()
	r, diags := e.begin(ctx, funcs.Env{Planning: true, PlanTime: now}, previous)
	if r == nil {
		return nil, diags
	}
	p := &planner{run: r, PlanRequest: request}
	p.neededToDestroy = sync.OnceValue(p.findNeededToDestroy)
	p.moved, diags = moves.Apply(r.graph, previous)
	if !r.report(diags) {
		return nil, r.end()
	}
	p.selection = selectNodes(r.graph, request.Options, p.moved.State)
	p.prestart()
	if !r.validate(request.GenerateConfig) {
		return nil, r.end()
	}

	done := r.phase(event.Plan, 0)
	p.plan = &plan.Plan{Options: request.Options, Timestamp: now, Previous: previous, Prior: p.moved.State.Clone(), Changes: &plan.Changes{}}
	p.recordInputs()
	p.indexStored()
	options := eval.Options{Source: p, KeysHidden: p.hideStoredKeys, Watch: r.watchPlan, Inputs: request.Inputs}
	if request.Mode != plan.Normal {
		options.Unknowns, options.Conditions = eval.Assume, eval.Warn
	} else if e.RefuseDeferral {
		options.Unknowns = eval.Refuse
	}
	r.evaluate(options)
	p.plan.WorkingDir = r.evaluator.WorkingDir
	work(p)
	p.finish()
	done()
	diags = r.end()
	p.plan.Errored = diags.HasErrors()
	return p.plan, diags
}

// prestart starts a process for each provider configuration in use, side by side.
func (p *planner) prestart() {
	used, counts := map[addr.ProviderConfig]bool{}, map[addr.Provider]int{}
	for _, node := range p.graph.Nodes {
		if at := node.Binding.Config; node.Kind == config.ResourceNode && p.selection.nodes.Has(node) && !used[at] {
			used[at] = true
			counts[at.Provider]++
			p.processes.prestart(at.Provider, counts[at.Provider])
		}
	}
}

func (p *planner) recordInputs() {
	p.plan.Variables = map[string]cty.Value{}
	for name, variable := range p.Config.Variables {
		switch input, isSet := p.Inputs[name]; {
		case isSet && variable.Ephemeral && !input.Value.IsNull():
			p.plan.EphemeralVariables = append(p.plan.EphemeralVariables, name)
		case isSet && !variable.Ephemeral:
			p.plan.Variables[name] = input.Value
		}
	}
	slices.Sort(p.plan.EphemeralVariables)
}

func (p *planner) walk() {
	p.early, p.pinned = p.spreadCreateBeforeDestroy(), p.pinnedByLeftovers()
	var refreshing graph.Group
	p.refreshAhead(&refreshing)
	p.evaluator.Walk(p.selection.nodes)
	refreshing.Wait()
	if p.evaluator.Stopped() {
		return
	}
	p.report(p.moved.Check(declarations{p}))
	p.checkMovesAreSelected()
	p.planOutputs()
	switch p.Mode {
	case plan.Normal:
		p.planUnclaimedImports()
		p.planOrphans()
	case plan.RefreshOnly:
		p.planOrphans()
		p.planInvoked()
	case plan.Destroy:
		p.planDestroy()
	}
	p.account()
	if !p.Unreviewed && !p.Testing {
		p.report(p.checks.pending)
	}
	if p.selection.isPartial() && len(p.Invoke) == 0 {
		p.report(diag.Warnf("Resource targeting is in effect",
			"This plan covers only part of the configuration, so other changes may be pending. Plan without -target and -exclude to see them."))
	}
}

func (p *planner) finish() {
	for _, node := range p.graph.Nodes {
		if node.Kind == config.CallNode && p.selection.nodes.Has(node) && !p.evaluator.Stopped() {
			instances := p.evaluator.Instances(node.Child)
			p.plan.Modules = append(p.plan.Modules, instances...)
			if len(instances) == 0 && !p.failed() {
				p.passChecksIn(node.Child)
			}
		}
	}
	slices.SortFunc(p.plan.Modules, addr.ModuleInstance.Compare)
	slices.SortFunc(p.plan.Drift, func(a, b *plan.Change) int { return a.Addr.Compare(b.Addr) })
	p.plan.Checks = p.checks.results(p.graph, nil)
	p.plan.Changes.Close()
	p.plan.Prior.HiddenKeys = p.hiddenKeysOfPlan(p.plan)
	if p.failed() {
		return
	}
	p.plan.Readings = p.finishReadings()
	causes.Fill(p.graph, p.plan)
	p.plan.Relevant = causes.Relevant(p.graph, p.plan)
	p.report(traps.Find(p.graph, p.plan))
	p.report(forgetWarning(p.plan.Changes))
	// Only destroys and actions can close a cycle that the static graph does not have.
	if totals := p.plan.Changes.Totals(); totals.Destroy+totals.Invoke > 0 {
		_, diags := order.Build(p.graph, p.plan, p.selection.nodes)
		p.report(diags)
	}
}

// Resource plans one block in one module instance.
func (p *planner) Resource(b *eval.Block) ([]cty.Value, eval.Status) {
	p.checks.expanded(b.Node)
	mode := b.Node.Resource.Addr.Mode
	switch {
	case b.Node.Kind == config.TriggerNode:
		return nil, p.planTriggers(b)
	case mode == addr.Action:
		return nil, eval.Status{}
	case b.Status.WaitsOn != "":
		return nil, p.deferBlock(b)
	case mode == addr.List:
		return p.list(b)
	case !b.Module.IsKnown(), p.Mode == plan.Destroy && p.plan.Previous.IsEmpty():
		return nil, eval.Status{}
	case mode == addr.Managed && p.Mode == plan.RefreshOnly && !b.Known():
		return nil, p.showObjects(b)
	case !b.Known():
		return nil, eval.Status{}
	case mode == addr.Ephemeral:
		return p.each(b, p.open)
	case mode == addr.Data && p.destroysAsStored():
		if values, ok := p.storedData(b); ok {
			return values, eval.Status{}
		}
	}
	values, status := p.planInstances(b)
	if !status.Failed && p.selection.isPartial() {
		declared := p.schemas.Resource(b.Node.Binding.Config.Provider, b.Node.Resource.Addr)
		p.selection.showLeftOut(b, values, declared, p.moved.State.Of(b.Addr()))
	}
	switch {
	case status.Failed || mode != addr.Managed:
	case p.Mode == plan.RefreshOnly:
		status = p.showObjects(b)
	case p.Mode == plan.Normal:
		status.Failed = !p.checkSiblingReads(b)
	}
	return values, status
}

func (p *planner) planInstances(b *eval.Block) ([]cty.Value, eval.Status) {
	compute := p.planManaged
	if b.Node.Is(addr.Data) {
		compute = p.dataPlanner(b)
	} else if !p.loadImports(b.Node) {
		return nil, failure
	}
	return p.each(b, func(i *instance) (cty.Value, eval.Status) {
		if !p.selection.has(i.Addr) {
			return p.passOver(i), eval.Status{}
		}
		return compute(i)
	})
}

func (p *planner) setPrior(at addr.Object, object *state.Object) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.plan.Prior.Set(at, object)
}

// checkMovesAreSelected refuses a partial plan that leaves out a moved object, unless it only depends on an excluded one.
func (p *planner) checkMovesAreSelected() {
	var remedy, list string
	for _, at := range p.moved.Arrivals() {
		switch {
		case contains(p.Excludes, at):
			remedy, list = "Do not exclude:", list+"\n  "+at.String()
		case len(p.Targets) > 0 && !p.selection.has(at) && len(p.Invoke) == 0:
			remedy, list = "Plan without targeting, or add:", list+"\n  -target='"+at.String()+"'"
		}
	}
	if list != "" {
		p.report(diag.Errorf("Moved resource instances excluded by targeting",
			"These instances have new addresses, and a plan must cover every move. %s%s", remedy, list))
	}
}

// declarations answers for the part of the configuration that is planned.
type declarations struct{ *planner }

func (d declarations) Instances(in *config.Namespace) []addr.ModuleInstance {
	if in.CallNode != nil && !d.selection.nodes.Has(in.CallNode) {
		return nil
	}
	return d.evaluator.Instances(in)
}

func (d declarations) HasModule(at addr.ModuleInstance) bool {
	call := d.graph.Namespace(at.Static()).CallNode
	return call == nil || d.selection.nodes.Has(call) && d.evaluator.Declares(at) == eval.Present
}

func (d declarations) HasInstance(at addr.Instance) bool { return d.declares(at) == eval.Present }
