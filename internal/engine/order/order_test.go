package order_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/engine/order"
	"loam/internal/engine/plan"
	"loam/internal/state"
	"loam/internal/test/configtest"
)

// sequence lists the creates (+) and destroys (-) in order. It joins two with < only if the first must end before the second.
func sequence(s *order.Schedule) string {
	var precedes func(from, to int) bool
	precedes = func(from, to int) bool {
		for _, edge := range s.Tasks[from].Next {
			if edge.To == to || precedes(edge.To, to) {
				return true
			}
		}
		return false
	}
	var ops []int
	for i := range s.Ops {
		if s.Tasks[i].Weight > 0 {
			ops = append(ops, i)
		}
	}
	var text strings.Builder
	for last := -1; len(ops) > 0; {
		isFree := func(op int) bool {
			return !slices.ContainsFunc(ops, func(other int) bool { return precedes(other, op) })
		}
		next := slices.IndexFunc(ops, isFree)
		if last >= 0 && precedes(last, ops[next]) {
			text.WriteString("< ")
		}
		last = ops[next]
		ops = slices.Delete(ops, next, next+1)
		text.WriteString(map[order.Kind]string{order.Make: "+", order.Destroy: "-"}[s.Ops[last].Kind] + s.Ops[last].Change.Addr.Name + " ")
	}
	return strings.TrimSpace(text.String())
}

func TestBuild(t *testing.T) {
	const (
		a        = "resource \"x\" \"a\" {}\n"
		b        = "resource \"x\" \"b\" {}\n"
		bReadsA  = a + `resource "x" "b" { v = x.a.id }`
		aReadsB  = b + `resource "x" "a" { v = x.b.id }`
		indirect = a + "locals { l = x.a.id }\n" + `resource "x" "b" { v = local.l }`
	)
	for name, test := range map[string]struct {
		config    string
		a, b      plan.Action
		bStoredOn bool // b's object depends on a
		want      string
	}{
		"unrelated":              {a + b, plan.Create, plan.Create, false, "+a +b"},
		"creates":                {aReadsB, plan.Create, plan.Create, false, "+b < +a"},
		"through a local":        {indirect, plan.Create, plan.Create, false, "+a < +b"},
		"destroys":               {"", plan.Delete, plan.Delete, true, "-b < -a"},
		"replacements":           {bReadsA, plan.DeleteThenCreate, plan.DeleteThenCreate, true, "-b < -a < +a < +b"},
		"create first":           {bReadsA, plan.CreateThenDelete, plan.CreateThenDelete, true, "+a < +b < -b < -a"},
		"update before old goes": {bReadsA, plan.CreateThenDelete, plan.Update, true, "+a < +b < -a"},
		"dependent goes first":   {a, plan.Update, plan.Delete, true, "-b < +a"},
		"reversed dependency":    {aReadsB, plan.DeleteThenCreate, plan.DeleteThenCreate, true, "-b < -a < +b < +a"},
	} {
		t.Run(name, func(t *testing.T) {
			g, p := configtest.Graph(t, test.config), &plan.Plan{Prior: state.New(), Changes: &plan.Changes{}}
			for text, action := range map[string]plan.Action{"x.a": test.a, "x.b": test.b} {
				at, old := configtest.Instance(t, text), &state.Object{}
				if text == "x.b" && test.bStoredOn {
					old.Dependencies = []addr.ConfigResource{configtest.Instance(t, "x.a").Config()}
				}
				if action != plan.Create {
					p.Prior.Set(at.Current(), old)
				}
				p.Changes.Add(&plan.Change{
					Addr: at.Current(), Previous: at, Action: action, Before: cty.EmptyObjectVal, After: cty.EmptyObjectVal,
				})
			}
			p.Changes.Close()
			schedule, diags := order.Build(g, p, configtest.Everything(g))
			if diags.HasErrors() {
				t.Fatal(diags)
			}
			if got := sequence(schedule); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}
