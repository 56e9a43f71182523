package engine

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/eval"
	"loam/internal/engine/event"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/value"
)

// actionPlanner plans invocations.
type actionPlanner struct {
	*run
	changes *plan.Changes
}

// planTriggered plans the actions that the changes of a resource fire.
func (p actionPlanner) planTriggered(b *eval.Block) eval.Status {
	for _, change := range p.changes.OfResource(b.Addr()) {
		events := []plan.TriggerEvent{plan.BeforeUpdate, plan.AfterUpdate}
		if change.Action.Creates() {
			events = []plan.TriggerEvent{plan.BeforeCreate, plan.AfterCreate}
		} else if change.Action != plan.Update {
			continue
		}
		if b.Status.WaitsOn != "" {
			return eval.Status{Failed: !p.report(diag.ErrorAt(b.Node.Range, "Action cannot be planned yet",
				"The actions of %s wait for %s. Apply that first, with -target.", change.Addr, b.Status.WaitsOn))}
		}
		for index, trigger := range b.Node.Resource.ActionTriggers {
			for _, moment := range events {
				invocation := plan.Invocation{Event: moment, Trigger: change.Addr.Instance, Block: index}
				if slices.Contains(trigger.Events, string(moment)) && !p.fire(b, trigger, invocation) {
					return failure
				}
			}
		}
	}
	return eval.Status{}
}

func (p actionPlanner) fire(b *eval.Block, trigger *config.ActionTrigger, invocation plan.Invocation) bool {
	key := invocation.Trigger.Key
	if trigger.Condition != nil {
		v, diags := b.Evaluate(&trigger.Condition, key)
		if !p.report(diags) {
			return false
		}
		v, _ = v.UnmarkDeep()
		v, err := convert.Convert(v, cty.Bool)
		switch {
		case err != nil || v.IsNull():
			return p.report(diag.ErrorAt(trigger.Condition.Range(), "Invalid condition", "A condition must be either true or false."))
		case !v.IsKnown():
			return p.report(diag.ErrorAt(trigger.Condition.Range(), "Condition must be known",
				"The plan must say which actions run, so the condition cannot depend on values known only after apply."))
		case v.False():
			return true
		}
	}
	for position, e := range trigger.Actions {
		at, _, diags := named(e, b, key)
		if !p.report(diags) {
			return false
		}
		invocation.Addr, invocation.Position = at, position
		action := p.evaluator.Block(p.graph.Resource(invocation.Addr.Config()), b.Module)
		if action != nil && !action.Has(invocation.Addr.Key) {
			return p.report(diag.ErrorAt(e.Range(), "Reference to non-existent action instance",
				"The configuration has no %s. Correct the key.", invocation.Addr))
		}
		if action == nil || !p.planInvocation(action, invocation) {
			return false
		}
	}
	return true
}

// planInvoked plans the actions that -invoke names.
func (p actionPlanner) planInvoked(targets []addr.Target) {
	for _, target := range targets {
		if !p.planMatches(target) && !p.failed() {
			p.report(diag.Errorf("Invalid action target",
				"The configuration has no action %s. Give -invoke an address such as action.TYPE.NAME.", target))
		}
	}
}

func (p actionPlanner) planMatches(target addr.Target) (found bool) {
	node := p.graph.Resource(target.Instance().Config())
	if node == nil || !node.Is(addr.Action) {
		return false
	}
	b := p.evaluator.Block(node, target.Module)
	if b == nil || !b.Known() {
		return false
	}
	for _, key := range b.Keys {
		if at := b.Addr().At(key); target.Contains(at) {
			found = true
			p.planInvocation(b, plan.Invocation{Addr: at})
		}
	}
	return found
}

// action binds one instance of an action block, and evaluates its configuration.
func (r *run) action(b *eval.Block, key addr.Key) (*instance, cty.Value) {
	at, ok := r.providerOf(b, key)
	if !ok || r.connect(at) == nil {
		return nil, cty.NilVal
	}
	i := r.bind(b.Addr().At(key), r.connect(at), b)
	settings, ok := i.config()
	if ok && i.report(i.Validate(r.calls, settings)) {
		return i, settings
	}
	return nil, cty.NilVal
}

func (p actionPlanner) planInvocation(b *eval.Block, invocation plan.Invocation) bool {
	i, settings := p.action(b, invocation.Addr.Key)
	if i == nil {
		return false
	}
	plain, _ := value.Unmark(settings)
	if !i.report(redact(i.Client.PlanAction(p.calls, i.Addr.Type, plain), settings)) {
		return false
	}
	invocation.Provider = i.Provider
	invocation.Config, _ = cty.Transform(i.Schema.Block.WithoutWriteOnly(settings), func(_ cty.Path, v cty.Value) (cty.Value, error) {
		if v.HasMark(value.Ephemeral) {
			return cty.NullVal(v.Type()), nil
		}
		return v, nil
	})
	p.changes.AddInvocation(&invocation)
	return true
}

func (a *applier) invoke(node *config.Node, invocation *plan.Invocation) bool {
	b := a.evaluator.Block(node, invocation.Addr.Module)
	if b == nil {
		return false
	}
	i, settings := a.action(b, invocation.Addr.Key)
	if i == nil {
		return false
	}
	plain, _ := value.Unmark(settings)
	if !plain.IsWhollyKnown() {
		return i.report(diag.Errorf("Action configuration unknown during apply",
			"The action reads objects that do not exist yet. Apply them first."))
	}
	work := event.Work{Addr: i.Addr.Current(), Verb: event.Invoke, Provider: i.Provider.Provider, Invocation: invocation}
	done := a.track(work, cty.NilVal)
	quiet := value.HasSecretOrEphemeral(settings)
	diags := i.Client.Invoke(a.calls, i.Addr.Type, plain, func(message string) {
		if quiet {
			message = suppressed
		}
		a.emit(event.Progress{Work: work, Message: message})
	})
	done(cty.NilVal, diags)
	return i.report(redact(diags, settings))
}
