package engine

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/eval"
	"loam/internal/engine/event"
	"loam/internal/engine/order"
	"loam/internal/engine/plan"
	"loam/internal/graph"
	"loam/internal/lang/config"
	"loam/internal/lang/funcs"
	"loam/internal/state"
)

// Applied is the outcome of an apply, whether or not it failed.
type Applied struct {
	State  *state.State
	Stored bool        // that state is
	Totals plan.Totals // of what was done
	// Attempts are the operations that were begun.
	Attempts []plan.Attempt
	// Release is nil unless the plan deferred something. It closes the ephemeral resources that were left open for the later rounds.
	Release func() diag.List `json:"-"`

	// Begun says that the plan's prior state was stored, and with it the plan's moves and imports.
	Begun     bool
	Succeeded bool // all that was to run has, and without an error

	// These are for Rounds.
	Owed   []addr.Instance
	Drawn  plan.Drawn
	Shared []string
	Held   []*plan.Deferred // the destroys that another root has kept for a later round

	// These are for the next step, and are set only by ApplyStep.
	Done    []bool // by operation
	Deposed map[addr.Object]addr.DeposedKey
}

// applier carries out a plan. As a source of values it reads the state that it is changing:
// the schedule sees to it that a cell is first asked for only after its resources have settled.
type applier struct {
	*reader
	plan     *plan.Plan
	step     *Step                         // nil unless the plan is carried out in steps
	kept     map[addr.Object]*state.Object // see keptLinks
	options  eval.Options
	recorder state.Recorder
	halt     context.CancelFunc // lets no further operation start
	unsaved  atomic.Bool        // halt was called, since a result could not be recorded
	outbox   outbox

	deposed  sync.Map // *plan.Change → addr.DeposedKey, for the old object of a create-first replacement
	foreseen sync.Map // *plan.Change → foresight

	// These are for a step that may be taken over, or is.
	indexes  map[step]int
	legacy   legacy
	stoppage diag.List
}

// Apply carries out the plan, and writes every result through the recorder.
func (e *Engine) Apply(ctx context.Context, p *plan.Plan, ephemeral Inputs, recorder state.Recorder) (Applied, diag.List) {
	a, schedule, diags := e.newApplier(ctx, p, recorder, ephemeral, nil)
	if a == nil {
		return Applied{State: p.Previous}, diags
	}
	a.evaluate(a.options)
	a.settleOutputs()
	results := a.execute(schedule)
	a.account(schedule, results, func(step) bool { return false })
	a.warnOfLostWork(schedule, results)
	applied, diags := a.close(p.Checks, true, a.totals(schedule, results))
	applied.Attempts = a.attempts(schedule, results)
	return applied, diags
}

// newApplier stores the state to start from. The step may be nil. The applier is nil after an error.
func (e *Engine) newApplier(
	ctx context.Context, p *plan.Plan, recorder state.Recorder, ephemeral Inputs, step *Step,
) (*applier, *order.Schedule, diag.List) {
	inputs, diags := e.applyInputs(p, ephemeral)
	if diags.HasErrors() {
		return nil, nil, diags
	}
	r, diags := e.begin(ctx, funcs.Env{PlanTime: p.Timestamp}, p.Prior)
	if r == nil {
		return nil, nil, diags
	}
	r.diags.Drain() // planning has shown these warnings
	selected := r.selectNodes(p.Options, p.Matched, p.Prior)
	source := &reader{run: r, state: step.startOf(p), opens: true, waiting: waitingIn(p), selected: selected}
	a := &applier{reader: source, plan: p, recorder: recorder}
	schedule, diags := order.Build(r.graph, p, selected.nodes)
	if !r.report(diags) || step != nil && !a.enter(step, schedule) || !r.report(saveFailed(recorder.Save(a.storable()))) {
		return nil, nil, r.end()
	}
	a.options = eval.Options{Source: a.reader, Inputs: inputs, Unknowns: eval.Assume, Applying: true, Watch: r.holdToReadings(p.Readings)}
	if p.Mode == plan.Destroy {
		a.options.Source, a.options.Conditions = &reader{run: r, state: p.Prior, opens: true}, eval.Overlook
	}
	if deferred := len(p.Changes.Deferred()); len(p.Drawn)+deferred > 0 {
		r.drawing = newDrawing(r.graph, p.Drawn, deferred > 0)
	}
	return a, schedule, nil
}

// close stores the state that the operations have left. Where nothing is left to do after them, it settles that first.
func (a *applier) close(earlier []state.Check, isEnd bool, totals plan.Totals) (Applied, diag.List) {
	a.state.Checks = a.checks.results(a.graph, earlier)
	if isEnd && !a.failed() {
		a.settle(a.selected)
	}
	a.state.HiddenKeys = a.hiddenKeysOf(a.storable())
	stored := a.report(saveFailed(a.recorder.Save(a.storable())))
	applied, diags := a.conclude(totals)
	applied.Stored = stored
	return applied, diags
}

func (a *applier) conclude(totals plan.Totals) (applied Applied, diags diag.List) {
	applied = Applied{State: a.state, Totals: totals, Begun: true, Owed: a.owedReplacements()}
	if a.drawing != nil {
		applied.Drawn, applied.Shared = a.drawing.all, a.sharedWithDeferred()
	}
	if a.drawing != nil && len(a.drawing.opened) > 0 && !a.failed() {
		applied.Release, diags = a.linger()
	} else {
		diags = a.end()
	}
	applied.Succeeded = !diags.HasErrors()
	return applied, diags
}

func saveFailed(err error) diag.List { return diag.FromError("Failed to save the state", err) }

func (e *Engine) applyInputs(p *plan.Plan, ephemeral Inputs) (Inputs, diag.List) {
	if p.Errored {
		return nil, diag.Errorf("Cannot apply incomplete plan",
			"Planning failed, so this plan is partial. Correct the errors and plan again.")
	}
	inputs := maps.Collect(maps.All(ephemeral))
	maps.DeleteFunc(inputs, func(name string, _ Input) bool {
		return e.Config.Variables[name] == nil || !e.Config.Variables[name].Ephemeral
	})
	for name, v := range p.Variables {
		inputs[name] = Input{Value: v}
	}
	var diags diag.List
	for _, name := range p.EphemeralVariables {
		if _, isSet := inputs[name]; !isSet {
			diags = append(diags, diag.ErrorAt(e.Config.Variables[name].Range, "No value for required variable",
				"The ephemeral variable %q was set for the plan, which does not store it. Set it again for the apply.", name)...)
		}
	}
	return inputs, diags
}

// execute runs the schedule, and tells for each operation how it ended.
func (a *applier) execute(schedule *order.Schedule) []result {
	total, counts := 0, map[addr.Provider]int{}
	for index, op := range schedule.Ops {
		total += schedule.Tasks[index].Weight
		if op.Kind == order.Configure {
			counts[op.Provider.Provider]++
			a.processes.prestart(op.Provider.Provider, counts[op.Provider.Provider])
		}
	}
	done := a.phase(event.Apply, total)
	for _, change := range a.plan.Changes.All() {
		if change.Importing != nil && (a.step == nil || !a.step.Before.Begun) { // the saved prior state holds it
			imported := a.track(event.Work{Addr: change.Addr, Verb: event.Import, Provider: change.Provider.Provider}, change.Before)
			imported(change.Before, nil)
		}
	}

	var ctx context.Context
	ctx, a.halt = context.WithCancel(a.ctx)
	defer a.halt()
	defer a.drain() // after a panic too
	results := make([]result, len(schedule.Ops))
	a.Parallelism.constrain(schedule)
	path := graph.Run(ctx, schedule.Tasks, a.Parallelism.limits(), func(index int) bool {
		results[index] = opFailed
		if a.resume(schedule.Ops[index]) {
			results[index] = opDone
		}
		return results[index] == opDone
	})
	a.drain()
	var critical []event.Step
	for _, span := range path {
		if name := schedule.Ops[span.Task].String(); name != "" {
			critical = append(critical, event.Step{Name: name, Elapsed: span.Elapsed})
		}
	}
	done(critical...)
	return results
}

func (a *applier) perform(op order.Op) bool {
	switch op.Kind {
	case order.Evaluate:
		return a.evaluateNode(op.Node, op.Module)
	case order.Configure:
		via := a.connect(*op.Provider)
		return via != nil && !a.refusesUnknown(via)
	case order.Make:
		return a.make(op.Node, op.Change)
	case order.Destroy:
		return a.destroy(op.Change)
	case order.Forget:
		defer a.emit(event.Forgot{Addr: op.Change.Addr})
		return a.record(state.Entry{Addr: op.Change.Addr})
	case order.Invoke:
		return a.catchUp() && a.mark(stepOf(op), false) && a.invoke(op.Invocation) && a.mark(stepOf(op), true)
	default:
		return true
	}
}

func (a *applier) evaluateNode(node *config.Node, module addr.ModuleInstance) bool {
	v, status := a.evaluator.Value(node, module)
	if node.Kind == config.OutputNode && module.IsRoot() && status == (eval.Status{}) {
		output := outputOf(node.Output, v)
		output.Value = cty.UnknownAsNull(a.plannedOutput(node, output.Value)) // it reads instances that targeting left out
		a.mu.Lock()
		defer a.mu.Unlock()
		setOutput(a.state, node.Output.Name, output)
	}
	return !status.Failed
}

// settleOutputs makes the changes of outputs that wait for no operation, and so hold even if one fails.
func (a *applier) settleOutputs() {
	for _, output := range a.plan.Changes.Outputs() {
		if output.Action == plan.Delete {
			delete(a.state.Outputs, output.Name)
		} else if a.plan.Mode.OnlyReads() && !output.After.IsWhollyKnown() { // it reads objects that are gone
			setOutput(a.state, output.Name, state.Output{
				Value: cty.UnknownAsNull(output.After), Sensitive: output.Sensitive, Hidden: output.Hidden,
			})
		}
	}
}

// settle makes the last edits of an apply that succeeded.
func (a *applier) settle(selected selection) {
	if a.plan.Mode == plan.Destroy {
		for _, entry := range selected.doomed(a.plan.Prior) {
			if entry.Addr.Mode == addr.Data {
				a.state.Set(entry.Addr, nil)
			}
		}
		a.state.Checks = nil
	}
	if selected.isPartial() && a.plan.Mode != plan.Invoke && len(a.plan.Changes.Deferred()) == 0 {
		a.report(diag.Warnf("Applied changes may be incomplete",
			"The plan covered only part of the configuration, so changes may be pending and outputs out of date. "+
				"To see them, run:\n  loam plan"))
	}
}

func (a *applier) totals(schedule *order.Schedule, results []result) plan.Totals {
	planned := a.plan.Changes.Totals()
	totals := plan.Totals{Import: planned.Import, Move: planned.Move}
	for index, op := range schedule.Ops {
		switch {
		case results[index] != opDone:
		case op.Kind == order.Destroy:
			totals.Destroy++
		case op.Kind == order.Forget:
			totals.Forget++
		case op.Kind == order.Invoke:
			totals.Invoke++
		case op.Kind != order.Make:
		case op.Change.Action.Creates():
			totals.Add++
			if op.Change.Action.Forgets() {
				totals.Forget++
			}
		case op.Change.Action == plan.Update:
			totals.Change++
		case op.Change.Action == plan.Read:
			totals.Read++
		}
	}
	if a.plan.Mode == plan.Destroy {
		totals.Spared = totals.Forget
	}
	return totals
}
