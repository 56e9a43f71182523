package lifecycle

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/value"
)

func TestPropose(t *testing.T) {
	for _, c := range []struct{ name, prior, config, want string }{
		{"create", `null`, `size = 1`, `size = 1`},
		{"computed stays", `id = "i", zone = "z", size = 1`, ``, `id = "i", zone = "z"`},
		{"configuration wins", `zone = "z"`, `zone = unknown`, `zone = unknown`},
		{
			"list by index", `list = [{name = "a", id = 1}]`, `list = [{name = "b"}, {name = "a"}]`,
			`list = [{name = "b", id = 1}, {name = "a"}]`,
		},
		{"map by key", `map = {a = {id = 1}, b = {id = 2}}`, `map = {b = {}, c = {}}`, `map = {b = {id = 2}, c = {}}`},
		{
			"set by content", `set = [{name = "a", id = 1}, {name = "b", id = 2}]`, `set = [{name = "b"}, {name = unknown}]`,
			`set = [{name = "b", id = 2}, {name = unknown}]`,
		},
		{"nested attribute", `one = {name = "a", id = 1}`, `one = {name = "b"}`, `one = {name = "b", id = 1}`},
		{"configured object removed", `one = {name = "a", id = 1}`, ``, ``},
		{"computed object stays", `one = {id = 1}`, ``, `one = {id = 1}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			assertDisk(t, propose(diskSchema().Block, disk(t, c.prior), disk(t, c.config)), c.want)
		})
	}
}

func traversals(t *testing.T, list string) []hcl.Traversal {
	var all []hcl.Traversal
	for _, source := range strings.Fields(list) {
		traversal, diags := hclsyntax.ParseTraversalAbs([]byte(source), "main.tf", hcl.InitialPos)
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		all = append(all, traversal)
	}
	return all
}

// Hidden marks and warnings apart, these are Terraform 1.15's results.
func TestIgnoreChanges(t *testing.T) {
	for _, c := range []struct{ ignore, prior, config, want, warning string }{
		{`size`, `size = 1`, `size = 2, zone = "z"`, `size = 1, zone = "z"`, ""},
		{`zone`, `zone = "a"`, `zone = unknown`, `zone = "a"`, ""},
		{`size`, `size = sensitive(1)`, `size = 2`, `size = sensitive(1)`, ""},
		{`size`, `size = 1`, `size = sensitive(2)`, `size = 1`, ""},
		{`tags["a"] tags["b"] tags["c"]`, `tags = {a = 1, b = 1}`, `tags = {a = 2, c = 2, d = 2}`, `tags = {a = 1, b = 1, d = 2}`, ""},
		{`tags["a"]`, `tags = {a = 1}`, ``, `tags = {a = 1}`, ""},
		{`tags["a"]`, ``, `tags = {a = 1}`, `tags = {}`, ""},
		{`tags["a"]`, `tags = {}`, ``, ``, ""},
		{`tags["a"]`, `tags = sensitive({a = 1})`, `tags = sensitive({a = 2})`, `tags = sensitive({a = 1})`, ""},
		{`tags["a"]`, `tags = sensitive({a = 1})`, `tags = {a = 2}`, `tags = {a = hidden(1)}`, ""},
		{`tags.a`, `tags = {a = 1}`, `tags = {a = 2}`, `tags = {a = 2}`, `Write tags["a"] instead`},
		{`tags`, `tags = {a = 1}`, `tags = unknownMap`, `tags = unknownMap`, "the whole map is unknown"},
		{`any["a"]`, `any = {a = 1, b = 1}`, `any = {a = 1, b = 2}`, `any = {a = 1, b = 1}`, ""},
		{`any.a`, `any = {a = 1, b = 1}`, `any = {a = 2, b = 2}`, `any = {a = 1, b = 2}`, ""},
		{`any.a`, `any = {b = 1}`, `any = {a = 2}`, `any = {a = 2}`, ""},
		{`any["a"].b`, `any = tomap({a = {b = 1}})`, `any = tomap({a = {b = 2}})`, `any = tomap({a = {b = 1}})`, ""},
		{`list[0].name list[1]`, `list = [{name = "a"}]`, `list = [{name = "b"}, {name = "c"}]`, `list = [{name = "a"}, {name = "c"}]`, ""},
	} {
		t.Run(c.ignore+" "+c.config, func(t *testing.T) {
			got, diags := ignoreChanges(disk(t, c.prior), disk(t, c.config), traversals(t, c.ignore))
			assertDisk(t, got, c.want)
			assertDiags(t, diags, c.warning)
		})
	}
}

func assertProblems(t *testing.T, problems []problem, want string) {
	t.Helper()
	var texts []string
	for _, p := range problems {
		texts = append(texts, value.PathString(p.path)+": "+p.text)
	}
	if got := strings.Join(texts, "; "); (got == "") != (want == "") || !strings.HasPrefix(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCheckPlan(t *testing.T) {
	for _, c := range []struct{ prior, config, planned, want string }{
		{`null`, `size = 1`, `size = 1, id = unknown, zone = "z", one = {id = 1}`, ""},
		{`zone = "A"`, `zone = "a"`, `zone = "A"`, ""},
		{
			`null`, `list = [{}], set = [{name = 1}], one = {}`,
			`list = [{id = unknown}], set = [{name = 1, id = unknown}], one = {id = 1}`, "",
		},
		{`null`, ``, `null`, ": is configured, but missing"},
		{`size = 1`, ``, `size = 1`, "size: is planned as 1, but is neither set"},
		{`null`, `zone = "a"`, `zone = unknown`, "zone: is planned as an unknown value, but"},
		{`null`, `zone = unknown`, `zone = "a"`, `zone: is planned as "a", but`},
		{`null`, `one = {name = 1}`, `one = {name = 2}`, "one.name: is planned as"},
		{`null`, `list = [{}]`, ``, "list: has 0 planned elements"},
		{`null`, `set = [{name = 1}]`, ``, "set: has 0 planned elements"},
		{`null`, `map = {a = {}}`, `map = {b = {}}`, `map["a"]: configured element is missing`},
		{`null`, `list = unknown`, ``, "list: planned a known value"},
		{`null`, ``, `list = unknown`, "list: is configured, but planned as unknown"},
		{`null`, ``, `login = {}`, "login: is planned, but not configured"},
	} {
		t.Run(c.planned, func(t *testing.T) {
			assertProblems(t, checkPlan(diskSchema().Block, nil, disk(t, c.prior), disk(t, c.config), disk(t, c.planned)), c.want)
		})
	}
	assertProblems(t,
		checkPlan(diskSchema().Block, nil, disk(t, `null`), disk(t, `tags = {a = "x-${unknown}"}`), disk(t, `tags = {a = unknown}`)), "")
}

func TestCheckOutcome(t *testing.T) {
	for _, c := range []struct{ planned, actual, want string }{
		{`id = unknown, tags = {a = unknown}, list = unknown`, `id = 1, tags = {a = 1}, list = [{}]`, ""},
		{`set = [{name = unknown}, {name = 1}]`, `set = [{name = 1}]`, ""},
		{`id = "x-${unknown}"`, `id = "x-1"`, ""},
		{`id = "x-${unknown}"`, `id = "y"`, "id: got"},
		{``, `null`, ": the planned object is missing"},
		{`size = 1`, `size = 2`, "size: planned 1, got 2"},
		{`id = 1`, `id = unknown`, "id: planned a known value"},
		{``, `tags = {}`, "tags: planned null"},
		{`any = unknown`, `any = []`, "any: planned the type"},
		{`tags = {a = 1}`, `tags = {b = 1}`, `tags: the planned element "a" is missing; tags: the element "b" was not planned`},
		{`list = [{}]`, `list = [{}, {}]`, "list: planned 1 blocks, got 2"},
		{`map = {a = {name = 1}}`, `map = {a = {name = 2}}`, `map["a"].name: planned "1"`},
		{`set = [{name = 1, id = unknown}]`, `set = [{name = 2, id = 1}]`, "set: a planned element of the set"},
		{`set = [{name = unknown}]`, `set = [{name = 1}, {name = 2}]`, "set: planned 1 elements"},
	} {
		t.Run(c.planned, func(t *testing.T) {
			assertProblems(t, checkOutcome(diskSchema().Block, nil, disk(t, c.planned), disk(t, c.actual)), c.want)
		})
	}
}

func TestNormalize(t *testing.T) {
	got, _ := normalize(diskSchema().Block, disk(t, `list = null, set = null, map = null, login = null, tags = null`))
	assertDisk(t, got, ``)
}

func TestDropRemoved(t *testing.T) {
	for stored, want := range map[string]string{
		`{"size": 1, "tags": {"x": "y"}}`:                        `{"size": 1, "tags": {"x": "y"}}`,
		`{"gone":1,"size":12345678901234567890123}`:              `{"size":12345678901234567890123}`,
		`{"map":{"k":{"gone":1}},"set":[{"gone":1,"id":"i"}]}`:   `{"map":{"k":{}},"set":[{"id":"i"}]}`,
		`{"any":{"type":"string","value":"v"},"gone":1,"one":7}`: `{"any":{"type":"string","value":"v"},"one":7}`,
	} {
		if got := value.DropExtraJSON([]byte(stored), diskSchema().Block.Type()); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestHideOutput(t *testing.T) {
	got := hideOutput(value.Marks{Sensitive: []cty.Path{cty.GetAttrPath("input").GetAttr("pin"), cty.GetAttrPath("triggers_replace")}})
	if !value.SamePaths(got.Hidden, []cty.Path{cty.GetAttrPath("output").GetAttr("pin")}) || len(got.Sensitive) != 2 {
		t.Errorf("%#v", got)
	}
}
