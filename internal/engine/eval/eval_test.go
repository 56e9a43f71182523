package eval_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/eval"
	"loam/internal/lang/config"
	"loam/internal/lang/funcs"
	"loam/internal/test/configtest"
	"loam/internal/value"
)

// source lists the instances that it is asked for. A resource named broken fails.
type source struct {
	mu    sync.Mutex
	asked []string
	mask  *addr.Mask
}

func (s *source) Resource(b *eval.Block) (values []cty.Value, status eval.Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range b.Keys {
		s.asked = append(s.asked, s.mask.Instance(b.Addr().At(key)).String())
		values = append(values, cty.ObjectVal(map[string]cty.Value{
			"name": cty.StringVal(b.Addr().Name), "later": cty.UnknownVal(cty.Number), "copy": cty.StringVal("secret").Mark(value.Hidden),
		}))
	}
	return values, eval.Status{Failed: b.Addr().Name == "broken"}
}

func TestWalk(t *testing.T) {
	resource := func(name, body string) string { return `resource "x" "` + name + "\" {\n" + body + "\n}\n" }
	a := resource("a", "")
	const call = "module \"m\" {\n source = \"./m\"\n for_each = {p = 1, q = 2}\n n = each.value\n}\n-- m/main.tf --\nvariable \"n\" {}\n"
	for name, test := range map[string]struct {
		config   string
		unknowns eval.Unknowns
		want     string // the instances, and then the errors
	}{
		"count":           {resource("b", "count = 2") + resource("c", "count = 0"), eval.Defer, "x.b[0] x.b[1]"},
		"from a resource": {a + resource("b", "for_each = toset([x.a.name])"), eval.Defer, `x.a x.b["a"]`},
		"read twice":      {a + resource("b", "v = [x.a, x.a]") + resource("c", "v = x.a"), eval.Defer, "x.a x.b x.c"},
		"modules": {
			call + resource("b", "count = var.n"), eval.Defer, `module.m["p"].x.b[0] module.m["q"].x.b[0] module.m["q"].x.b[1]`,
		},
		"the same in each module": {
			strings.Replace(call, " n =", " all = [1]\n n =", 1) + "variable \"all\" {}\n" +
				"locals { own = [for v in var.all : v * var.n] }\n" +
				resource("b", `for_each = toset(["${length(var.all)}-${sum([var.n])}-${sum(local.own)}"])`),
			eval.Defer, `module.m["p"].x.b["1-1-1"] module.m["q"].x.b["1-2-2"]`,
		},
		"the same only in one call": {
			call + "module \"o\" {\n source = \"../o\"\n count = 2\n all = range(var.n)\n}\n-- o/main.tf --\nvariable \"all\" {}\n" +
				resource("b", "count = length(var.all) - 1"),
			eval.Defer, `module.m["q"].module.o[0].x.b[0] module.m["q"].module.o[1].x.b[0]`,
		},
		"deferred":       {a + resource("b", "count = x.a.later"), eval.Defer, "x.a x.b[*]"},
		"refused":        {a + resource("b", "count = x.a.later"), eval.Refuse, "x.a Invalid count argument"},
		"symbolic":       {resource("b", "count = 0"), eval.Symbolic, "x.b[*]"},
		"failure":        {a + resource("broken", "") + resource("b", "v = try(x.broken.name, 1)"), eval.Defer, "x.a x.broken"},
		"sensitive keys": {resource("b", "for_each = sensitive({k = 1})"), eval.Defer, "Invalid for_each argument"},
		"copied keys":    {a + resource("b", "for_each = toset([x.a.copy])"), eval.Defer, `x.a x.b["(sensitive 1)"]`},
		"too many":       {resource("b", "count = 1e9"), eval.Defer, "Too many instances"},
		"secret output":  {`output "o" { value = [sensitive(1)] }`, eval.Defer, "Output refers to sensitive values"},
		"unset variable": {"variable \"v\" {}\n" + resource("b", "v = var.v"), eval.Defer, "No value for required variable"},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := configtest.Graph(t, test.config), &source{mask: &addr.Mask{}}
			var diags diag.Sink
			eval.New(t.Context(), eval.Options{
				Graph: g, Source: s, Unknowns: test.unknowns, Mask: s.mask, Report: diags.Add, Checked: func(eval.Outcome) {},
				Functions: func(*config.Module) map[string]function.Function { return funcs.Table(funcs.Env{}) },
			}).Walk(configtest.Everything(g))
			slices.Sort(s.asked)
			for _, d := range diags.List() {
				s.asked = append(s.asked, d.Summary)
			}
			if got := strings.Join(s.asked, " "); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}
