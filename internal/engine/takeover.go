package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/lifecycle"
	"loam/internal/engine/order"
	"loam/internal/engine/plan"
	"loam/internal/state"
)

// A step whose process has died can be taken over by another. The state says what has come of each call, but not who made it,
// and a new object can look just like the one that it replaces. So a step also marks each call in a trail: after the intent is
// durable, and before the provider hears of it. The law: no create and no action runs twice, and nobody else's change passes for ours.

// Trail keeps a step's marks. It is safe for concurrent use.
type Trail interface {
	// Add returns once whoever takes the step over will see the mark.
	Add(Mark) error
}

// Mark says that an operation's call is about to be made, or that an action has succeeded.
type Mark struct {
	Op       int
	HasEnded bool
}

// Takeover is what the earlier tries of a step have left.
type Takeover struct {
	Marks   []Mark
	Stored  *state.State    // nil where they have not changed it
	InDoubt []addr.Instance // the creates that are
}

// mark reports whether the call may go ahead.
func (a *applier) mark(s step, hasEnded bool) bool {
	if a.step == nil || a.step.Trail == nil {
		return true
	}
	err := a.step.Trail.Add(Mark{a.indexes[s], hasEnded})
	if err != nil {
		a.unsaved.Store(true)
		a.halt()
	}
	return a.report(diag.FromError("Failed to record the progress", err))
}

// legacy is a takeover, read against the step's schedule. The zero value is that of a first try.
type legacy struct {
	begun, ended map[step]bool
	deposed      map[addr.Object]addr.DeposedKey
	inDoubt      []addr.Instance
	before       *state.State // the step's start
}

// readLegacy brings the state that a step starts from up to date with the earlier tries. It fails if anybody else has changed an object.
func readLegacy(t *Takeover, whole *order.Schedule, run []bool, start *state.State) (l legacy, diags diag.List) {
	l = legacy{begun: map[step]bool{}, ended: map[step]bool{}, deposed: map[addr.Object]addr.DeposedKey{}, before: start.Clone()}
	ours := map[addr.Instance]bool{}
	for _, mark := range t.Marks {
		s := stepOf(whole.Ops[mark.Op])
		if l.begun[s], l.ended[s] = true, l.ended[s] || mark.HasEnded; s.change != nil {
			at := s.change.Addr // an object that was being updated must still be there
			ours[at.Instance] = s.change.Action != plan.Update || t.Stored == nil || t.Stored.Get(at) != nil
		}
	}
	for index, op := range whole.Ops {
		if run[index] && op.Kind == order.Make && op.Change.Action.Creates() && slices.Contains(t.InDoubt, op.Change.Addr.Instance) {
			l.inDoubt, ours[op.Change.Addr.Instance] = append(l.inDoubt, op.Change.Addr.Instance), true
		} else if run[index] && op.Kind == order.Forget {
			ours[op.Change.Addr.Instance] = true
		}
	}
	if t.Stored == nil {
		return l, nil
	}
	for _, entry := range slices.Concat(start.All(), t.Stored.All()) {
		old, now := l.before.Get(entry.Addr), t.Stored.Get(entry.Addr)
		switch {
		case entry.Addr.Mode != addr.Managed: // reads are made again
		case ours[entry.Addr.Instance]:
			if start.Set(entry.Addr, now); old == nil && entry.Addr.Deposed != "" {
				l.deposed[entry.Addr.Current()] = entry.Addr.Deposed
			}
		case !state.Same(old, now):
			return l, diag.Errorf("The state has changed since the plan",
				"This root's apply was cut off, and somebody else has changed %s before it could be taken over. Plan again.", entry.Addr)
		}
	}
	return l, nil
}

// stopAtDoubts blocks all of a step that an earlier try has not seen through, if that has left a create in doubt.
func (a *applier) stopAtDoubts(whole *order.Schedule) {
	if a.legacy.inDoubt == nil {
		return
	}
	own := a.step
	own.Run, own.Blocked, own.Because = slices.Clone(own.Run), slices.Clone(own.Blocked), "a create is in doubt"
	for index, op := range whole.Ops {
		if own.Run[index] && a.fateOf(op) != opDone {
			own.Run[index], own.Blocked[index] = false, true
		}
	}
	var names []string
	for _, at := range a.legacy.inDoubt {
		names = append(names, "  - "+at.String())
	}
	a.stoppage = diag.Errorf("A create is in doubt",
		"This root's apply was cut off while it created these, so each may exist without a record:\n%s\n\nLook whether each exists. "+
			"Import those that do, and then apply with -accept-duplicates to create the others.", strings.Join(names, "\n"))
}

// fateOf tells how an operation has ended in the earlier tries. One that may safely be repeated counts as not started.
func (a *applier) fateOf(op order.Op) result {
	l, c := a.legacy, op.Change
	switch {
	case !l.begun[stepOf(op)] || op.Kind == order.Make && !c.Action.Creates():
		return notStarted
	case op.Kind == order.Invoke && l.ended[stepOf(op)], op.Kind == order.Make && a.wasMade(c):
		return opDone
	case op.Kind != order.Destroy:
		return opFailed
	}
	at, isReplaced := a.doomed(c), c.Action == plan.DeleteThenCreate && l.begun[step{kind: order.Make, change: c}]
	if isReplaced || a.get(at) == nil || c.Action == plan.CreateThenDelete && at.Deposed == "" {
		return opDone
	}
	return notStarted
}

// wasMade reports whether a create that was begun has left a sound object, which is not the old one put back.
func (a *applier) wasMade(c *plan.Change) bool {
	l, now := a.legacy, a.get(c.Addr)
	switch {
	case now == nil || now.Tainted || slices.Contains(l.inDoubt, c.Addr.Instance):
		return false
	case c.Action == plan.CreateThenDelete:
		return l.deposed[c.Addr] != "" || l.begun[step{kind: order.Destroy, change: c}]
	}
	return c.Action != plan.ForgetThenCreate || !state.Same(now, l.before.Get(c.Addr))
}

// resume is perform, but for what an earlier try has dealt with.
func (a *applier) resume(op order.Op) bool {
	switch fate := a.fateOf(op); {
	case a.stoppage != nil: // only what is done is left, and a provider's settings may read what is not
		return true
	case fate == notStarted:
		return a.perform(op)
	case fate == opFailed:
		return a.report(diag.Errorf("An operation is not repeated",
			"This root's apply was cut off after it began to %s, and that has failed or was not seen through. "+
				"The next plan shows what is left to do.", stepOf(op)))
	case op.Kind != order.Make:
		return true
	}
	b, key := a.declaredBlock(op.Node, op.Change), op.Change.Addr.Key
	return b != nil && b.Check(key, op.Node.Resource.Preconditions, cty.NilVal) &&
		b.Check(key, op.Node.Resource.Postconditions, valueOf(a.get(op.Change.Addr), a.schemaOf(op.Node)))
}

// reread returns an object as it is now, for an update or a destroy that an earlier try may have carried out in part.
func (a *applier) reread(i *instance, stored *state.Object) (lifecycle.Object, bool) {
	object, diags := i.Load(a.calls, stored)
	if !i.report(diags) {
		return object, false
	}
	object, _, diags = i.Refresh(a.calls, object)
	return object, i.report(diags)
}

// deposedKeys returns where the old objects of create-first replacements are, after the earlier steps and tries.
func (a *applier) deposedKeys() map[addr.Object]addr.DeposedKey {
	keys := map[addr.Object]addr.DeposedKey{}
	maps.Copy(keys, a.step.Before.Deposed)
	maps.Copy(keys, a.legacy.deposed)
	return keys
}
