package engine

import (
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/eval"
	"loam/internal/engine/event"
	"loam/internal/engine/lifecycle"
	"loam/internal/engine/order"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/provider"
	"loam/internal/state"
)

// make creates, updates or reads an object, between its conditions.
func (a *applier) make(node *config.Node, change *plan.Change) bool {
	b := a.declaredBlock(node, change)
	if b == nil {
		return false
	}
	key, block := change.Addr.Key, node.Resource
	if change.Action == plan.NoOp {
		return b.Check(key, block.Preconditions, cty.NilVal) && b.Check(key, block.Postconditions, change.After)
	}
	i := a.bind(change.Addr.Instance, a.connect(change.Provider), b)
	settings, ok := a.settingsOf(i, change)
	if !ok {
		return false
	}
	var result lifecycle.Object
	if change.Action == plan.Read {
		result, ok = a.readLate(i, settings)
	} else {
		result, ok = a.write(i, change, settings)
	}
	return ok && (!result.Exists() || b.Check(key, block.Postconditions, result.Value))
}

// declaredBlock returns the block of a change's instance, or nil once a failure is reported.
func (a *applier) declaredBlock(node *config.Node, change *plan.Change) *eval.Block {
	b := a.evaluator.Block(node, change.Addr.Module)
	if b != nil && b.Has(change.Addr.Key) {
		return b
	}
	if !a.failed() {
		a.report(diag.ErrorAt(node.Range, "Instances changed since the plan",
			"The plan has %s, but the configuration no longer gives it. "+
				"A count or for_each reads something that has changed, such as a file. Plan again.", change.Addr))
	}
	return nil
}

func (a *applier) readLate(i *instance, settings cty.Value) (lifecycle.Object, bool) {
	if !settings.IsWhollyKnown() {
		return lifecycle.Object{}, i.report(diag.Errorf("Configuration still unknown at apply",
			"The data source reads objects that this plan leaves out. Apply without -target."))
	}
	if !a.catchUp() {
		return lifecycle.Object{}, false
	}
	object, deferred, ok := a.read(i, settings)
	if ok && deferred != provider.NotDeferred {
		ok = i.report(diag.Errorf("Provider deferred a planned read", "Apply again to read it."))
	}
	read := state.Entry{Addr: i.Addr.Current(), Object: i.Store(object)}
	if a.kept[read.Addr] != nil {
		return object, ok && a.commit(nil, []state.Entry{read})
	}
	return object, ok && a.record(read)
}

func priorOf(change *plan.Change, old *state.Object) lifecycle.Object {
	return lifecycle.Object{Value: change.Before, Private: old.Private, Identity: change.BeforeIdentity, Tainted: old.Tainted}
}

// write plans an object again with final values, and creates or updates it.
func (a *applier) write(i *instance, planned *plan.Change, settings cty.Value) (lifecycle.Object, bool) {
	at, creates := i.Addr.Current(), planned.Action.Creates()
	intent, verb, old := state.Intent{Addr: at, Operation: state.Create}, event.Create, a.get(at)
	var prior lifecycle.Object
	if !creates {
		intent.Operation, verb, prior = state.Update, event.Update, priorOf(planned, old)
	}
	making := step{kind: order.Make, change: planned}
	if a.legacy.begun[making] {
		now, ok := a.reread(i, old)
		if prior = now; !ok {
			return prior, false
		}
	}
	var change *plan.Change
	replan := func() bool {
		request, ok := i.request(prior, settings)
		if !ok {
			return false
		}
		var diags diag.List
		change, diags = i.Replan(a.calls, planned, request)
		return i.report(diags) && a.ctx.Err() == nil
	}
	// The intent of a plain create is the same whatever the new plan says, so a remote recorder can have it meanwhile.
	deposes := planned.Action == plan.CreateThenDelete || planned.Action == plan.ForgetThenCreate
	early := creates && !deposes && a.poster() != nil
	if early && !a.beginDuring(intent, replan) || !early && !replan() {
		return prior, false
	}
	entryOf := func(object lifecycle.Object) state.Entry {
		stored := i.Store(object)
		if stored != nil {
			stored.CreateBeforeDestroy = planned.CreateBeforeDestroy
			i.describe(stored)
			if !creates {
				stored.Unknown = old.Unknown
			}
		}
		return state.Entry{Addr: at, Object: stored}
	}
	if change.Action == plan.NoOp {
		prior.Value = change.After
		if a.legacy.begun[making] { // which ends its doubt
			return prior, a.finish(intent, false, entryOf(prior))
		}
		return prior, a.mark(making, false) && a.record(entryOf(prior))
	}

	// An object that is to be forgotten stays in the state until there is a new one.
	var depose, restore, forget []state.Entry
	if deposes {
		aside := addr.Object{Instance: i.Addr, Deposed: addr.NewDeposedKey()}
		a.deposed.Store(planned, aside.Deposed)
		if planned.Action.Forgets() {
			forget = []state.Entry{{Addr: aside}}
		}
		depose, restore = []state.Entry{{Addr: at}, {Addr: aside, Object: old}}, []state.Entry{{Addr: aside}, {Addr: at, Object: old}}
	}
	if !early && !a.begin(intent, depose...) {
		return prior, false
	}
	if !a.mark(making, false) || a.ctx.Err() != nil { // interrupted while the intent was on its way
		a.finish(intent, false, restore...)
		return prior, false
	}
	done := a.track(i.work(verb), prior.Value)
	result, diags := i.Apply(a.calls, change, prior, settings)

	// A new object counts as tainted until its provisioners have ended.
	provisioners := creationProvisioners(i.node.Resource, creates && !diags.HasErrors())
	saved := result.Object
	saved.Tainted = saved.Tainted || len(provisioners) > 0
	edits := append(forget, entryOf(saved))
	if !saved.Exists() && restore != nil {
		edits = restore
	}
	if !diags.HasErrors() && !result.Lost && len(provisioners) == 0 {
		i.report(diags)
		return result.Object, a.post(intent, edits, func() { done(result.Value, diags) })
	}
	ok := a.finish(intent, result.Lost, edits...)
	ok = i.report(diags) && ok
	if ok && len(provisioners) > 0 {
		scopeOf := i.block.ProvisionerContexts(func(key addr.Key) cty.Value { return a.value(i.Addr.At(key), i.Schema) })
		diags = a.provision(i, provisioners, scopeOf(i.Addr.Key, result.Value))
		ok = a.report(diags) && a.record(entryOf(result.Object))
	}
	done(result.Value, diags)
	return result.Object, ok
}

// doomed returns where the object is that a change destroys.
func (a *applier) doomed(planned *plan.Change) addr.Object {
	at := planned.Addr
	if key, ok := a.deposed.Load(planned); ok {
		at.Deposed = key.(addr.DeposedKey)
	}
	return at
}

func (a *applier) destroy(planned *plan.Change) bool {
	at, destroying := a.doomed(planned), step{kind: order.Destroy, change: planned}
	old, i := a.get(at), a.bind(at.Instance, a.connect(planned.Provider), nil)
	if i == nil {
		return false
	}
	prior, change := priorOf(planned, old), *planned
	if planned.Action.IsReplace() {
		change.Action, change.Private = plan.Delete, old.Private
		change.After, change.AfterIdentity = cty.NullVal(i.Schema.Block.Type()), cty.NilVal
	}
	work := i.work(event.Destroy)
	work.Addr = at
	intent := state.Intent{Addr: at, Operation: state.Destroy}
	if a.legacy.begun[destroying] {
		if now, ok := a.reread(i, old); !ok || !now.Exists() {
			return ok && a.finish(intent, false, state.Entry{Addr: at})
		}
	}
	done, ok := a.beginDestroy(i, destroying, intent, work, prior)
	if !ok {
		return false
	}
	result, diags := i.Apply(a.calls, &change, prior, cty.NullVal(i.Schema.Block.Type()))
	left := i.Store(result.Object)
	if left != nil {
		left.Tainted = old.Tainted
		inherit(left, old)
	}
	edits := []state.Entry{{Addr: at, Object: left}}
	if !diags.HasErrors() && !result.Lost {
		i.report(diags)
		return a.post(intent, edits, func() { done(cty.NilVal, diags) })
	}
	ok = a.finish(intent, result.Lost, edits...)
	done(cty.NilVal, diags)
	return i.report(diags) && ok
}

// beginDestroy runs an object's destroy provisioners, and makes the intent durable.
func (a *applier) beginDestroy(
	i *instance, destroying step, intent state.Intent, work event.Work, prior lifecycle.Object,
) (done func(cty.Value, diag.List), ok bool) {
	at := intent.Addr
	provisioners := a.Config.DestroyProvisioners(at.Config())
	if len(provisioners) > 0 && !prior.Tainted && at.Deposed == "" && !a.legacy.begun[destroying] {
		if !a.catchUp() {
			return nil, false
		}
		in := a.graph.Root
		if declared := a.graph.Namespace(at.Module.Static()); declared != nil {
			in = declared
		}
		done = a.track(work, prior.Value)
		diags := a.provision(i, provisioners, a.evaluator.DestroyContext(in, at.Key, prior.Value))
		if !a.report(diags) {
			done(cty.NilVal, diags)
			return nil, false
		}
	}
	if ok = a.begin(intent); ok && !a.mark(destroying, false) {
		a.finish(intent, false)
		ok = false
	}
	if done == nil {
		if ok && a.ctx.Err() != nil { // interrupted while the intent was on its way
			a.finish(intent, false)
			return nil, false
		}
		done = a.track(work, prior.Value)
	}
	if !ok {
		done(cty.NilVal, diag.Errorf("Destroy not started", "Its intent could not be recorded."))
	}
	return done, ok
}
