package causes_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/engine/causes"
	"loam/internal/engine/plan"
	"loam/internal/test/configtest"
)

// object has an id and v, of which "?" is unknown.
func object(id, v string) cty.Value {
	attributes := map[string]cty.Value{}
	for name, text := range map[string]string{"id": id, "v": v} {
		attributes[name] = cty.StringVal(text)
		if text == "?" {
			attributes[name] = cty.UnknownVal(cty.String)
		}
	}
	return cty.ObjectVal(attributes)
}

func TestFill(t *testing.T) {
	const call = "module \"m\" {\n source = \"./m\"\n in = x.a.v\n}\n-- m/main.tf --\nvariable \"in\" {}\noutput \"out\" { value = var.in }"
	old := object("1", "old")
	for name, test := range map[string]struct {
		argument string    // of x.b
		a, b     cty.Value // after the plan; both were old
		drifted  bool      // x.b has become old outside Loam
		want     string
	}{
		"edit":                    {`"new"`, old, object("1", "new"), false, "edit v"},
		"known change":            {"x.a.v", object("1", "new"), object("1", "new"), false, "upstream v x.a"},
		"unknown":                 {"x.a.id", object("?", "old"), object("1", "?"), false, "unknown v x.a"},
		"through a module":        {"module.m.out", object("1", "new"), object("1", "new"), false, "upstream v x.a"},
		"another attribute":       {`"${x.a.id}!"`, object("1", "new"), object("1", "1!"), false, "edit v"},
		"drift":                   {`"new"`, old, object("1", "new"), true, "drift v"},
		"provider alone":          {`"old"`, old, object("?", "old"), false, "provider id"},
		"provider beside an edit": {`"new"`, old, object("?", "new"), false, "edit v"},
	} {
		t.Run(name, func(t *testing.T) {
			g := configtest.Graph(t, "resource \"x\" \"a\" {}\nresource \"x\" \"b\" { v = "+test.argument+" }\n"+call)
			b := &plan.Change{Addr: configtest.Instance(t, "x.b").Current(), Action: plan.Update, Before: old, After: test.b}
			p := &plan.Plan{Changes: &plan.Changes{}, Modules: []addr.ModuleInstance{addr.Root.Child("m").Unkeyed()}}
			if test.drifted {
				p.Drift = []*plan.Change{{Addr: b.Addr, Action: plan.Update, Before: test.b, After: old}}
			}
			p.Changes.Add(&plan.Change{Addr: configtest.Instance(t, "x.a").Current(), Action: plan.Update, Before: old, After: test.a})
			p.Changes.Add(b)
			p.Changes.Close()
			causes.Fill(g, p, func(addr.Object) *plan.Change { return nil })
			var found []string
			for _, cause := range b.Causes {
				found = append(found, fmt.Sprint(cause.Kind, " ", cause.Attribute))
				if cause.Source != (addr.Instance{}) {
					found = append(found, cause.Source.String())
				}
			}
			if got := strings.Join(found, " "); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}
