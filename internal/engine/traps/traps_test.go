package traps_test

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/engine/plan"
	"loam/internal/engine/traps"
	"loam/internal/state"
	"loam/internal/test/configtest"
	"loam/internal/value"
)

// step changes the name of an object. "" stands for no object, and a name that begins with ! is sensitive.
type step struct{ at, before, after string }

func object(name string) cty.Value {
	v := cty.StringVal(name)
	if name == "" {
		return cty.NullVal(cty.Object(map[string]cty.Type{"name": cty.String}))
	} else if name[0] == '!' {
		v = v.Mark(value.Sensitive)
	}
	return cty.ObjectVal(map[string]cty.Value{"name": v})
}

func planOf(t *testing.T, steps []step) *plan.Plan {
	p := &plan.Plan{Previous: state.New(), Changes: &plan.Changes{}}
	for _, s := range steps {
		at, action := configtest.Instance(t, s.at), plan.Create
		if s.before != "" {
			p.Previous.Set(at.Current(), &state.Object{})
			action = plan.CreateThenDelete
			if s.after == "" {
				action = plan.Delete
			}
		}
		p.Changes.Add(&plan.Change{Addr: at.Current(), Previous: at, Action: action, Before: object(s.before), After: object(s.after)})
	}
	p.Prior = p.Previous
	p.Changes.Close()
	return p
}

func TestFind(t *testing.T) {
	const (
		single      = `resource "x" "web" { name = "" }`
		counted     = "resource \"x\" \"web\" {\n count = 1\n name = \"\"\n}"
		provisioned = "resource \"x\" \"web\" {\n provisioner \"local-exec\" {\n when = destroy\n command = \"\"\n }\n}"
		kept        = "removed {\n from = x.old\n lifecycle { destroy = false }\n}"
	)
	for name, test := range map[string]struct {
		config string
		steps  []step
		target string
		want   string // a part of the only warning, or "" for none
	}{
		"rename":          {single, []step{{"x.old", "a", ""}, {"x.web", "", "a"}}, "", "from = x.old\n    to   = x.web"},
		"other arguments": {single, []step{{"x.old", "a", ""}, {"x.web", "", "b"}}, "", ""},
		"other type":      {single, []step{{"y.old", "a", ""}, {"x.web", "", "a"}}, "", ""},
		"two renames": {
			single, []step{{"x.db", "a", ""}, {"x.api", "a", ""}, {"x.web", "", "a"}}, "", "x.api, x.db and the new x.web",
		},
		"renamed block": {
			counted, []step{{"x.old[0]", "a", ""}, {"x.old[1]", "a", ""}, {"x.web[0]", "", "a"}, {"x.web[1]", "", "a"}}, "",
			"from = x.old[1]\n    to   = x.web[1]",
		},
		"other keys": {
			counted, []step{{"x.old[1]", "a", ""}, {"x.old[2]", "a", ""}, {"x.web[0]", "", "a"}, {"x.web[1]", "", "a"}}, "",
			"not certain",
		},
		"shift": {
			counted, []step{{"x.web[0]", "a", "b"}, {"x.web[1]", "b", ""}}, "", "from = x.web[1]\n    to   = x.web[\"b\"]",
		},
		"shifted secrets":  {counted, []step{{"x.web[0]", "!a", "!b"}, {"x.web[1]", "!b", ""}}, "", `to   = x.web["key1"]`},
		"no shift":         {counted, []step{{"x.web[0]", "a", "c"}, {"x.web[1]", "b", ""}}, "", ""},
		"misspelt target":  {single, nil, "x.wbe", "Did you mean x.web?"},
		"matching target":  {single, []step{{"x.web", "", "a"}}, "x.web", ""},
		"created first":    {provisioned, []step{{"x.web", "a", "b"}}, "", "destroyed without its provisioners"},
		"provisioner runs": {provisioned, []step{{"x.web", "a", ""}}, "", ""},
		"removed block":    {kept, []step{{"x.old", "a", ""}}, "", "although this block says destroy = false"},
	} {
		t.Run(name, func(t *testing.T) {
			p := planOf(t, test.steps)
			if test.target != "" {
				p.Targets = []addr.Selector{configtest.Instance(t, test.target).Target().Selector()}
			}
			diags := traps.Find(configtest.Graph(t, test.config), p, nil)
			if len(diags) != min(len(test.want), 1) ||
				len(diags) > 0 && (diags.HasErrors() || !strings.Contains(diags[0].Detail, test.want)) {
				t.Errorf("got %v, want %q", diags, test.want)
			}
		})
	}
}
