package engine

import (
	"maps"
	"slices"
	"testing"

	"loam/internal/addr"
	"loam/internal/engine/order"
	"loam/internal/engine/plan"
	"loam/internal/graph"
)

func objectNamed(name string) addr.Object {
	return addr.Resource{Type: "t", Name: name}.In(addr.ModuleInstance{}).At(addr.Key{}).Current()
}

func TestPlanAddsUp(t *testing.T) {
	a, b := objectNamed("a"), objectNamed("b")
	old := addr.Object{Instance: a.Instance, Deposed: "00000001"}
	type objects = []addr.Object
	for name, c := range map[string]struct {
		books
		want []string
	}{
		"each in one place": {books: books{
			declared: objects{a, b}, stored: objects{a, old}, postings: []posting{{a, unchanged}, {b, postponed}, {old, changed}},
		}},
		"covered by its block": {books: books{stored: objects{a}, covered: func(at addr.Object) bool { return at == a }}},
		"behind an error":      {books: books{declared: objects{a}, stored: objects{b}, lost: []string{"x"}, failed: true}},
		"an instance is missing": {
			books{declared: objects{a, b}, stored: objects{b}, postings: []posting{{a, changed}}},
			[]string{"t.b is declared, but the plan has no place for it"},
		},
		"a deposed object is missing": {
			books{declared: objects{a}, stored: objects{a, old}, postings: []posting{{a, changed}}},
			[]string{old.String() + " is in the state, but the plan has no place for it"},
		},
		"in two places": {
			books{declared: objects{a}, postings: []posting{{a, changed}, {a, leftOut}}},
			[]string{"t.a is both a change and left out"},
		},
		"from nowhere": {
			books{postings: []posting{{a, changed}}}, []string{"t.a is a change, but is neither declared nor in the state"},
		},
		"a block is lost": {books{lost: []string{"x"}}, []string{"x"}},
	} {
		if c.covered == nil {
			c.covered = func(addr.Object) bool { return false }
		}
		if got := c.discrepancies(); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestApplyAddsUp(t *testing.T) {
	replace := &plan.Change{Addr: objectNamed("a"), Action: plan.DeleteThenCreate}
	update := &plan.Change{Addr: objectNamed("b"), Action: plan.Update}
	changes := &plan.Changes{}
	changes.Add(replace)
	changes.Add(update)
	changes.Add(&plan.Change{Addr: objectNamed("same")})
	chain := func(last order.Op) *order.Schedule {
		return &order.Schedule{
			Ops:   []order.Op{{Kind: order.Destroy, Change: replace}, {Kind: order.Make, Change: replace}, {}, last},
			Tasks: []graph.Task{{Next: []graph.Edge{{To: 1}}}, {Next: []graph.Edge{{To: 2}}}, {Next: []graph.Edge{{To: 3}}}, {}},
		}
	}
	whole := chain(order.Op{Kind: order.Make, Change: update})
	done := []result{opDone, opDone, opDone, opDone}
	for name, c := range map[string]struct {
		execution
		skipped map[string][]string
		want    []string
	}{
		"all done": {execution: execution{Schedule: whole, results: done}},
		"after a failure": {
			execution: execution{Schedule: whole, results: []result{opFailed, notStarted, notStarted, notStarted}, failed: true},
			skipped:   map[string][]string{"Loam failed to destroy t.a": {"create t.a", "update t.b"}},
		},
		"interrupted": {
			execution: execution{Schedule: whole, results: []result{opDone, opDone, notStarted, notStarted}, halted: "stop"},
			skipped:   map[string][]string{"stop": {"update t.b"}},
		},
		"a silent failure": {
			execution: execution{Schedule: whole, results: []result{opDone, opDone, opDone, opFailed}},
			want:      []string{"update t.b failed, and no error says why"},
		},
		"a silent skip": {
			execution: execution{Schedule: whole, results: []result{opDone, opDone, opDone, notStarted}, failed: true},
			want:      []string{"update t.b was skipped for no reason"},
		},
		"a wrong schedule": {
			execution: execution{Schedule: chain(whole.Ops[1]), results: done},
			want:      []string{"create t.a was scheduled twice", "update t.b was planned, but never scheduled"},
		},
	} {
		skipped, got := c.settle(promises(changes, nil))
		if !slices.Equal(got, c.want) || !maps.EqualFunc(skipped, c.skipped, slices.Equal) {
			t.Errorf("%s: skipped %q, and found %q", name, skipped, got)
		}
	}
}
