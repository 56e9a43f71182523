package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/state"
)

// Rounds is the record of one apply that takes several plans. The zero value is ready. The loop is:
//
//	Plan, with the record in PlanRequest.Earlier and the same request each time
//	Check the plan, and have it reviewed
//	Apply it, and Add the round, even if it failed
//
// until the record is Done. Whoever stops before that, for any reason, reports what is Unfinished.
//
// The law: each instance is planned in one round alone. Later rounds take it as that one left it, and its
// change still counts for the triggers that name it. So the rounds end as one apply with known values would.
type Rounds struct {
	count    int
	planTime time.Time // of the first round
	totals   plan.Totals

	matched   []addr.Instance                 // by the first round's patterns
	movedFrom map[addr.Instance]addr.Instance // of objects that moved, and were deferred

	changes  map[addr.Object]*plan.Change // no-ops too
	drift    map[addr.Object]*plan.Change // the first that each object showed
	start    *state.State                 // as stored before the first round
	drawn    plan.Drawn
	readings map[plan.ReadingKey]plan.Reading // the first of each

	held   map[addr.Object]bool // the destroys that another root kept from the last round
	unread map[addr.Object]bool // the remote states that it has left as they were stored; see keptLinks

	waiting []*plan.Deferred // after the last round
	owed    []addr.Instance  // those of them that must be replaced, though a plan of another run would not know
	shared  []string         // the ephemeral resources that they read, and that an object has been given
	hidden  bool             // some keys are secrets
	failed  bool             // the last round did, or its plan was refused for want of progress
}

// Count returns the number of rounds that were added.
func (r *Rounds) Count() int { return r.count }

// Totals counts what all rounds have done.
func (r *Rounds) Totals() plan.Totals { return r.totals }

// Done reports whether the last round succeeded, and deferred nothing.
func (r *Rounds) Done() bool { return r.count > 0 && !r.failed && len(r.waiting) == 0 }

// Add records a round.
func (r *Rounds) Add(p *plan.Plan, applied Applied) {
	r.failed = !applied.Succeeded
	if !applied.Begun {
		return
	}
	if r.count == 0 {
		r.planTime, r.changes, r.drift = p.Timestamp, map[addr.Object]*plan.Change{}, map[addr.Object]*plan.Change{}
		r.start, r.readings = p.Previous, map[plan.ReadingKey]plan.Reading{}
		r.matched, r.movedFrom = p.Matched, map[addr.Instance]addr.Instance{}
	}
	r.count++
	r.totals = r.totals.Plus(applied.Totals)
	r.waiting, r.owed, r.drawn = slices.Concat(p.Changes.Deferred(), applied.Held), applied.Owed, applied.Drawn
	if len(r.waiting) == 0 {
		return // no round follows
	}
	r.shared, r.hidden = slices.Compact(slices.Sorted(slices.Values(append(r.shared, applied.Shared...)))), len(p.Prior.HiddenKeys) > 0
	for _, reading := range p.Readings {
		if _, repeated := r.readings[reading.Key()]; !repeated {
			r.readings[reading.Key()] = reading
		}
	}
	for _, change := range p.Changes.All() {
		if r.changes[change.Addr] == nil {
			r.changes[change.Addr] = change
		}
	}
	r.held, r.unread = map[addr.Object]bool{}, map[addr.Object]bool{}
	for _, link := range p.Links {
		r.unread[link.Addr.Current()] = r.unread[link.Addr.Current()] || link.Root != ""
	}
	for _, d := range applied.Held {
		delete(r.changes, d.Object())
		r.held[d.Object()] = true
	}
	for _, d := range r.waiting {
		if d.Previous != d.Addr {
			r.movedFrom[d.Addr] = d.Previous
		}
	}
	for _, drift := range p.Drift {
		if r.drift[drift.Addr] == nil || drift.Action == plan.Delete {
			r.drift[drift.Addr] = drift
		}
	}
}

// Unfinished warns of what the rounds leave to another run, and of what such a run would not find by itself.
func (r *Rounds) Unfinished() diag.List {
	var diags diag.List
	if len(r.waiting) > 0 && !r.failed {
		diags = diag.Warnf("More changes are left", "These were deferred:\n%s\nPlan and apply again to go on.", listDeferred(r.waiting))
	}
	if len(r.owed) > 0 {
		diags = append(diags, diag.Warnf("Deferred replacements were not made",
			"These objects were to be replaced in a later round, for a trigger that has now changed or for -replace. "+
				"No other run will know of that. To make up for it, run:\n  loam apply %s", replaceFlags(r.owed, r.hidden))...)
	}
	if len(r.shared) > 0 && len(r.waiting) > 0 {
		diags = append(diags, diag.Warnf("Deferred objects will get other ephemeral values",
			"Objects have been given the value of %s, which deferred ones read too. The next run opens it anew. "+
				"If all must agree, as on a password, have that run write it to the others again.", strings.Join(r.shared, ", "))...)
	}
	return diags
}

// WithOldAddresses returns a plan for reading, in which an object that was moved and deferred comes from where it was at the start.
// Otherwise no round's changes would show that move.
func (r *Rounds) WithOldAddresses(p *plan.Plan) *plan.Plan {
	if len(r.movedFrom) == 0 {
		return p
	}
	shown := *p
	shown.Changes = p.Changes.Edited(func(c *plan.Change) { c.Previous = r.oldAddress(c.Addr, c.Previous) })
	return &shown
}

// changeOf returns what an earlier round planned for an object, or nil. As all below, it works on a nil record.
func (r *Rounds) changeOf(at addr.Object) *plan.Change {
	if r == nil {
		return nil
	}
	return r.changes[at]
}

// instances lists what earlier rounds dealt with.
func (r *Rounds) instances() []addr.Instance {
	if r == nil {
		return nil
	}
	var all []addr.Instance
	for at := range r.changes {
		all = append(all, at.Instance)
	}
	for at := range r.drift {
		if r.isGone(at) {
			all = append(all, at.Instance)
		}
	}
	slices.SortFunc(all, addr.Instance.Compare)
	return all
}

// hasBegun reports whether a round has been applied.
func (r *Rounds) hasBegun() bool { return r != nil && r.count > 0 }

// oldAddress tells where an object that is yet to be planned was before the first round, given where it was before this one.
func (r *Rounds) oldAddress(at addr.Object, previous addr.Instance) addr.Instance {
	if r == nil || r.changes[at] != nil {
		return previous
	}
	return cmp.Or(r.movedFrom[at.Instance], previous)
}

// wasStored tells whether an object was in the state before the first round, given whether it is now.
func (r *Rounds) wasStored(at addr.Object, isStored bool) bool {
	if !r.hasBegun() {
		return isStored
	}
	if change := r.changes[at]; change != nil && !r.isGone(at) {
		return change.Action != plan.Create && change.Importing == nil
	}
	return isStored || r.isGone(at)
}

// isGone reports whether the object was stored at the start, but a refresh found nothing.
func (r *Rounds) isGone(at addr.Object) bool {
	return r.drift[at] != nil && r.drift[at].Action == plan.Delete
}

// timestamp is the value of plantimestamp(), which all rounds share.
func (r *Rounds) timestamp() time.Time {
	if r.hasBegun() {
		return r.planTime
	}
	return time.Now().UTC().Truncate(time.Second)
}

func listDeferred(all []*plan.Deferred) string {
	var text strings.Builder
	for _, d := range all {
		fmt.Fprintf(&text, "  - %s, for %s\n", d.Object(), d.WaitsOn)
	}
	return text.String()
}

func replaceFlags(instances []addr.Instance, someHidden bool) string {
	var flags []string
	for _, at := range instances {
		flags = append(flags, "-replace='"+at.String()+"'")
	}
	if someHidden {
		return strings.Join(flags, " ") + "\nWhere a key is hidden, \"loam state list\" shows it."
	}
	return strings.Join(flags, " ")
}
