package ordering

import (
	"iter"
	"slices"
	"testing"

	"loam/internal/graph"
	"loam/internal/test/testprovider/cloud"
)

// operation is one provider call that a plan promises.
type operation struct {
	change
	root   string // in an estate
	verb   string
	late   bool
	stored []string // nil for a new object
	isNew  bool
}

func (o operation) destroys() bool { return o.verb == "delete" }

func (o operation) block() string {
	return (&block{name: o.Name, inModule: o.Module != ""}).address()
}

func (o operation) matches(call cloud.Call) bool {
	return call.Op == o.verb && (o.destroys() && call.ID == o.Change.Before.ID || !o.destroys() && call.Name == o.Change.After.Name)
}

// when returns the place of an event of the operation among the calls, or -1.
func (o operation) when(event cloud.Event, calls []cloud.Call) int {
	return slices.IndexFunc(calls, func(call cloud.Call) bool { return call.Event == event && o.matches(call) })
}

// overtakes reports whether the operation started while another had not succeeded.
func (o operation) overtakes(first operation, calls []cloud.Call) bool {
	ended, started := first.when(cloud.Done, calls), o.when(cloud.Begin, calls)
	return started >= 0 && (ended < 0 || ended > started)
}

func operations(changes []change, state map[string]record) []operation {
	var ops []operation
	for _, c := range changes {
		old, exists := state[c.Change.Before.ID]
		actions := c.Change.Actions
		late := actions[0] == "create" || len(actions) == 1 && (old.Early || c.Deposed != "")
		for _, verb := range slices.DeleteFunc(slices.Clone(actions), func(verb string) bool { return verb == "no-op" }) {
			ops = append(ops, operation{c, "", verb, late, old.Dependencies, !exists})
		}
	}
	return ops
}

// relations spells out the ordering table pair by pair: next[i] lists what may start only after i has ended.
func relations(ops []operation, configured map[string][]string) [][]int {
	next := make([][]int, len(ops))
	for i, a := range ops {
		for j, b := range ops {
			if a.root == b.root && a.Module != "" && b.Module != "" && a.Module != b.Module {
				continue
			}
			byConfig, byState := slices.Contains(configured[b.block()], a.block()), slices.Contains(b.stored, a.block())
			var aFirst, bFirst bool
			switch {
			case a.Address == b.Address && a.Deposed == b.Deposed && a.destroys() && !b.destroys():
				aFirst, bFirst = !a.late, a.late
			case !a.destroys() && !b.destroys():
				aFirst = byConfig
			case a.destroys() && b.destroys():
				bFirst = byState
			case b.destroys():
				aFirst, bFirst = byState && b.late, byState && !b.late
			case byState || b.isNew && byConfig:
				aFirst, bFirst = !a.late, a.late
			}
			if aFirst {
				next[i] = append(next[i], j)
			} else if bFirst {
				next[j] = append(next[j], i)
			}
		}
	}
	return next
}

// checkOrder holds the cloud's record against the relations, but for those that contradict each other.
func checkOrder(t *testing.T, ops []operation, next [][]int, calls []cloud.Call) {
	knots := graph.Knots(len(ops), func(i int) iter.Seq[int] { return slices.Values(next[i]) })
	for i, first := range ops {
		for _, j := range next[i] {
			if (knots == nil || knots[i] == 0 || knots[i] != knots[j]) && ops[j].overtakes(first, calls) {
				t.Fatalf("%s %s started before %s %s had ended:\n%v", ops[j].verb, ops[j].Address, first.verb, first.Address, calls)
			}
		}
	}
}
