package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/eval"
	"loam/internal/engine/order"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/provider/builtin"
	"loam/internal/state"
)

// Step is the part of a root's apply that falls into one stage of an estate's. Its slices go by the operations of the root's Border.
type Step struct {
	Stage order.Stage
	Run   []bool
	// Blocked marks those of the stage that follow something undone, and Because says why.
	Blocked []bool
	Because string
	// Final says that no step follows in this round, and Held marks the destroys that wait for the next.
	Final bool
	Held  []bool
	// KeepsLinks says that a reader still has work left, whose order may rest on this root's former edges.
	KeepsLinks bool
	// Before is the outcome of the steps so far. It is the zero value for the first.
	Before Applied
	// Trail is nil unless another process may have to take the step over, and Takeover unless this one does.
	Trail    Trail `json:"-"`
	Takeover *Takeover
}

// Border returns the schedule of a plan that is part of an estate's.
func (e *Engine) Border(p *plan.Plan, neighbours order.Neighbours) (*order.Border, diag.List) {
	g, diags := e.Graph()
	if diags.HasErrors() {
		return nil, diags
	}
	p = p.WithRereads()
	schedule, diags := order.Build(g, p, e.selectNodes(p.Options, p.Matched, p.Prior).nodes)
	if diags.HasErrors() {
		return nil, diags
	}
	return order.NewBorder(g, p, schedule, neighbours), nil
}

// CheckSchedule refuses a step whose operations go by another schedule than the one that this engine gives the plan.
func (e *Engine) CheckSchedule(p *plan.Plan, digest []byte) diag.List {
	border, diags := e.Border(p, order.Neighbours{})
	if diags == nil && !slices.Equal(border.Digest(), digest) {
		return diag.Errorf("The order of operations differs between machines",
			"Nothing of this step was applied. Give all workers the same build of Loam, and plan again.")
	}
	return diags
}

// ApplyStep is Apply for one step. Its outcome covers the earlier steps too.
func (e *Engine) ApplyStep(ctx context.Context, p *plan.Plan, ephemeral Inputs, recorder state.Recorder, step Step) (Applied, diag.List) {
	a, whole, diags := e.newApplier(ctx, p.WithRereads(), recorder, ephemeral, &step)
	if a == nil {
		failed := step.Before
		failed.State, failed.Stored, failed.Succeeded = cmp.Or(failed.State, p.Previous), false, false
		return failed, diags
	}
	if step.Stage == order.Early && p.Mode == plan.Normal {
		a.options.Source, a.options.Conditions = a.beforeUpstream(), eval.Skip
	}
	a.evaluate(a.options)
	if step.Stage == order.Main && !slices.Contains(step.Blocked, true) || p.Mode == plan.Destroy {
		a.settleOutputs()
	}
	schedule := whole.Only(step.Run)
	results := a.execute(schedule)
	a.report(a.stoppage)
	a.accountForStep(whole, schedule, results)

	earlier := p.Checks
	if step.Before.Begun {
		earlier = step.Before.State.Checks
	}
	isWhole := !slices.Contains(step.Blocked, true) && (step.Before.Succeeded || !step.Before.Begun)
	if step.Final && isWhole && !a.failed() && len(p.Changes.Deferred()) == 0 {
		a.kept = step.keptLinks(p, true)
	}
	applied, diags := a.close(earlier, step.Final && isWhole, a.totals(schedule, results))
	applied.Succeeded = applied.Succeeded && isWhole
	applied.Attempts = slices.Concat(step.Before.Attempts, a.attempts(whole, step.ranOf(results)))
	return a.carryOn(applied, whole, results), diags
}

// enter makes the applier that of a step, which goes on from the earlier steps and tries.
func (a *applier) enter(own *Step, whole *order.Schedule) bool {
	a.step, a.kept, a.indexes = own, own.keptLinks(a.plan, false), map[step]int{}
	if own.Trail != nil {
		for index, op := range whole.Ops {
			a.indexes[stepOf(op)] = index
		}
	}
	var diags diag.List
	if own.Takeover != nil {
		a.legacy, diags = readLegacy(own.Takeover, whole, own.Run, a.state)
	}
	for at, key := range a.deposedKeys() {
		a.deposed.Store(a.plan.Changes.Of(at), key)
	}
	a.stopAtDoubts(whole)
	return a.report(diags)
}

// startOf returns the state that a step begins with, or for nil a whole apply.
// An output stays as stored until what stands behind it is done.
func (step *Step) startOf(p *plan.Plan) *state.State {
	if step == nil {
		return p.Prior.Clone()
	}
	start := cmp.Or(step.Before.State, p.Prior).Clone()
	if p.Mode == plan.Normal && !step.Before.Begun {
		start.Outputs = maps.Clone(p.Previous.Outputs)
	}
	return start
}

// keptLinks returns the instances of terraform_remote_state that stay in the stored state as they were, in place of the new ones.
// Until a root has finished, they tell the next run which roots its old objects have read, and that it has yet to catch up with them.
func (step *Step) keptLinks(p *plan.Plan, hasFinished bool) map[addr.Object]*state.Object {
	kept, keepsFormer := map[addr.Object]*state.Object{}, step.KeepsLinks || p.Mode != plan.Normal || !p.IsComplete()
	for _, link := range p.Links {
		old := p.Previous.Get(link.From.Current())
		if old != nil && link.Root != "" && p.Mode != plan.Destroy && (!hasFinished || link.Kind == plan.Former && keepsFormer) {
			kept[link.Addr.Current()] = old
		}
	}
	return kept
}

// storable returns the state with the kept links.
func (a *applier) storable() *state.State {
	if len(a.kept) == 0 {
		return a.state
	}
	stored := a.state.Clone()
	for at, old := range a.kept {
		stored.Set(at, old)
	}
	return stored
}

// beforeUpstream is the source of values for early destroys. Their providers read the world as it is stored.
func (a *applier) beforeUpstream() *reader {
	view, unsettled := a.state.Clone(), &plan.Changes{}
	for _, change := range a.plan.Changes.All() {
		if change.Action == plan.Read && view.Get(change.Addr) == nil {
			view.Set(change.Addr, a.plan.Previous.Get(change.Addr))
		}
	}
	for _, link := range a.plan.Links {
		if at := link.Addr.Current(); link.Kind == plan.Former {
			view.Set(at, a.kept[at])
		}
	}
	for _, link := range a.plan.Links {
		if at := link.Addr.Current(); len(link.Changed) > 0 && view.Get(at) != nil {
			stored := valueOf(view.Get(at), a.schemas.Resource(addr.Builtin(), at.Resource))
			if stored.IsKnown() {
				unsettled.Add(&plan.Change{Addr: at, After: builtin.WithUnknownOutputs(stored, link.Changed)})
			}
		}
	}
	return &reader{run: a.run, state: view, planned: unsettled, opens: true}
}

// refusesUnknown reports, with an error, a provider that an early destroy cannot use.
func (a *applier) refusesUnknown(via *connection) bool {
	if a.step == nil || a.step.Stage != order.Early || a.plan.Mode != plan.Normal || !via.unknown {
		return false
	}
	return !a.report(diag.Errorf("A provider is not known before the upstream root changes",
		"Objects of %s must go before another root changes, but its configuration reads values that only that change gives. "+
			"Destroy them first, with -target in this root, or apply the other root first, with -root.", via.addr))
}

// accountForStep is account for a step, and says what other roots have kept from running.
func (a *applier) accountForStep(whole, schedule *order.Schedule, results []result) {
	elsewhere := map[step]bool{}
	var blocked []string
	for index, op := range whole.Ops {
		elsewhere[stepOf(op)] = !a.step.Run[index]
		isReread := op.Kind == order.Make && config.IsRemoteState(op.Change.Addr.Resource)
		if a.step.Blocked[index] && (whole.Tasks[index].Weight > 0 || op.Kind == order.Forget) && !isReread {
			blocked = append(blocked, describeOp(op))
		}
	}
	a.account(schedule, results, func(s step) bool { return elsewhere[s] })
	if len(blocked) > 0 {
		a.report(diag.Warnf(skippedSummary, "Because %s:\n  %s\n\n%s", a.step.Because, strings.Join(blocked, "\n  "), skippedRemedy))
	}
	a.warnOfLostWork(whole, a.step.ranOf(results))
}

// ranOf leaves only the results of the step's own operations.
func (step *Step) ranOf(results []result) []result {
	own := make([]result, len(results))
	for index, run := range step.Run {
		if run {
			own[index] = results[index]
		}
	}
	return own
}

// carryOn adds to a step's outcome that of the earlier ones.
func (a *applier) carryOn(applied Applied, whole *order.Schedule, results []result) Applied {
	before := a.step.Before
	applied.Done, applied.Deposed = make([]bool, len(results)), map[addr.Object]addr.DeposedKey{}
	for change, key := range a.deposed.Range {
		applied.Deposed[change.(*plan.Change).Addr] = key.(addr.DeposedKey)
	}
	for index, op := range whole.Ops {
		applied.Done[index] = before.IsDone(index) || a.step.Run[index] && results[index] == opDone
		if a.step.Held[index] && op.Kind == order.Destroy {
			applied.Held = append(applied.Held, &plan.Deferred{
				Addr: op.Change.Addr.Instance, Deposed: cmp.Or(applied.Deposed[op.Change.Addr], op.Change.Addr.Deposed),
				Previous: op.Change.Addr.Instance, Action: plan.Delete, WaitsOn: "its deferred dependents in another root",
			})
		}
	}
	if before.Begun {
		applied.Totals.Import, applied.Totals.Move = 0, 0
		applied.Totals = applied.Totals.Plus(before.Totals)
	}
	if a.step.Stage == order.Last {
		applied.Drawn, applied.Shared = before.Drawn, before.Shared
	}
	return applied
}

// IsDone reports whether a step has carried out the operation.
func (a Applied) IsDone(op int) bool { return a.Done != nil && a.Done[op] }
