package expect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/engine/plan"
	"loam/internal/value"
)

func document(members string) string {
	return `{"format_version":"1.2","planned_values":{},` + members + `}`
}

// resources is a JSON plan with one change of t.a for each text.
func resources(changes ...string) string {
	for i, c := range changes {
		changes[i] = `{"address":"t.a","mode":"managed",` + c + `}`
	}
	return document(`"resource_changes":[` + strings.Join(changes, ",") + `]`)
}

func creates(after string) string {
	return resources(`"change":{"actions":["create"],"after":` + after + `}`)
}

func parsed(t *testing.T, text string) *Changes {
	t.Helper()
	c, err := ParseJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func assertDifferences(t *testing.T, want string, found []Difference) {
	t.Helper()
	var lines []string
	for _, d := range found {
		lines = append(lines, d.Subject+": "+d.Detail)
	}
	if diff := cmp.Diff(want, strings.Join(lines, "\n")); diff != "" {
		t.Error(diff)
	}
}

func TestCompareJSONPlans(t *testing.T) {
	none := resources()
	deposed := func(key, id string) string {
		return fmt.Sprintf(`"deposed":%q,"change":{"actions":["delete"],"before":{"id":%q}}`, key, id)
	}
	does := func(actions string) string {
		return resources(`"change":{"actions":[` + actions + `],"before":{},"after":{}}`)
	}
	imports := func(how string) string { return resources(`"change":{"actions":["no-op"],"importing":` + how + `}`) }
	invokes := func(position int, message string) string {
		return document(fmt.Sprintf(`"action_invocations":[{"address":"action.t.n","config_values":{"m":%q},"lifecycle_action_trigger":`+
			`{"triggering_resource_address":"t.a","action_trigger_event":"AfterCreate","actions_list_index":%d}}]`, message, position))
	}
	long := strings.Repeat("x", 200)
	for name, c := range map[string]struct{ expected, planned, want string }{
		"no-op":   {does(`"no-op"`), none, ""},
		"drift":   {document(`"resource_drift":[{"address":"t.a","change":{"actions":["delete"]}}]`), none, ""},
		"missing": {does(`"update"`), does(`"no-op"`), "t.a: expected update, planned no change"},
		"extra":   {none, does(`"forget"`), "t.a: expected no change, planned forget"},
		"order":   {does(`"create","delete"`), does(`"delete","create"`), "t.a: expected create then delete, planned delete then create"},
		"strange": {does(`"teleport"`), none, "t.a: expected teleport, planned no change"},
		"move": {
			resources(`"previous_address":"t.b","change":{"actions":["no-op"]}`), none,
			"t.a: expected move from t.b, planned no change",
		},
		"import": {imports(`{"id":"1"}`), imports(`{"id":"2"}`), `t.a: the import: expected "1", planned "2"`},
		"identity": {
			imports(`{"identity":{"n":1}}`), imports(`{"identity":{"n":2}}`), `t.a: the import, n: expected 1, planned 2`,
		},
		"ephemeral": {
			document(`"resource_changes":[{"address":"ephemeral.t.a","mode":"ephemeral","change":{"actions":["open"]}}]`),
			none, "",
		},
		"deposed keys": {resources(deposed("aa", "1"), deposed("bb", "2")), resources(deposed("cc", "2"), deposed("dd", "1")), ""},
		"deposed objects": {
			resources(deposed("aa", "1"), deposed("bb", "2"), deposed("cc", "2")), resources(deposed("aa", "3"), deposed("bb", "2")),
			"t.a (deposed): before, id: expected \"1\", planned \"3\"\nt.a (deposed): expected delete, planned no change",
		},
		"deferred": {
			none, document(`"deferred_changes":[{"resource_change":{"address":"t.a[*]","change":{"actions":["create"]}}}]`),
			"t.a[*] (deferred): expected no change, planned create",
		},
		"invocation": {
			invokes(0, "a"), invokes(0, "b"),
			`action.t.n (after_create of t.a, trigger 1, action 1): after, m: expected "a", planned "b"`,
		},
		"invocation's place": {invokes(0, "a"), invokes(1, "a"),
			"action.t.n (after_create of t.a, trigger 1, action 1): expected invoke, planned no change\n" +
				"action.t.n (after_create of t.a, trigger 1, action 2): expected no change, planned invoke"},
		"output": {
			document(`"output_changes":{"o":{"actions":["create"],"after_unknown":true}}`),
			document(`"output_changes":{"o":{"actions":["create"],"after":1}}`),
			"output.o: after: expected (known after apply), planned 1",
		},
		"spellings": {creates(`{"n":[1.0,1e3,-0]}`), creates(`{"n":[1,1000,0]}`), ""},
		"past float64": {
			creates(`{"n":9007199254740993}`), creates(`{"n":9007199254740992}`),
			"t.a: after, n: expected 9007199254740993, planned 9007199254740992",
		},
		"types":    {creates(`{"n":1}`), creates(`{"n":"1"}`), `t.a: after, n: expected 1, planned "1"`},
		"null key": {creates(`{"m":{"a b":null}}`), creates(`{"m":{}}`), `t.a: after, m["a b"]: expected null, planned nothing`},
		"unknown, null": {
			creates(`{"l":[null]},"after_unknown":{"l":[true]}`), creates(`{"l":[null]}`),
			"t.a: after, l[0]: expected (known after apply), planned null",
		},
		"long text": {
			creates(`{"s":"` + long + `a"}`), creates(`{"s":"` + long + `b"}`),
			"t.a: after, s: expected …" + long[:20] + `a", planned …` + long[:20] + `b"`,
		},
	} {
		t.Run(name, func(t *testing.T) { assertDifferences(t, c.want, Compare(parsed(t, c.expected), parsed(t, c.planned))) })
	}
}

func TestSecretsAreComparedAndNeverShown(t *testing.T) {
	const differs = ": a sensitive value differs"
	for name, c := range map[string]struct{ one, other, want string }{
		"only a mark": {creates(`{"s":"canary"},"after_sensitive":{"s":true}`), creates(`{"s":"canary"}`), ""},
		"one side":    {creates(`{"s":"x"},"after_sensitive":{"s":true}`), creates(`{"s":"canary"}`), "t.a: after, s" + differs},
		"keys": {
			creates(`{"m":{"a":true}},"after_sensitive":{"m":true}`), creates(`{"m":{"canary":true}}`),
			"t.a: after, m" + differs,
		},
		"inside": {
			creates(`{"l":[{"s":"canary"}]},"after_sensitive":{"l":[{"s":true}]}`), creates(`{"l":null}`),
			"t.a: after, l" + differs,
		},
		"secret before": {
			resources(`"change":{"actions":["update"],"before":{"s":"x"},"before_sensitive":{"s":true},"after":{"s":"canary"}}`),
			resources(`"change":{"actions":["update"],"before":{"s":"x"},"after":{"s":"y"}}`), "t.a: after, s" + differs,
		},
		"copy": {
			creates(`{"s":"canary","url":"u:canary@h"},"after_sensitive":{"s":true}`), creates(`{"s":"canary","url":"u"}`),
			"t.a: after, url" + differs,
		},
		"copied keys": {
			creates(`{"m":{"canary":true},"c":{"canary":true}},"after_sensitive":{"m":true}`), creates(`{"m":{"canary":true},"c":{}}`),
			"t.a: after, c" + differs,
		},
		"copy of a variable": {
			document(`"variables":{"v":{"value":"canary"}},"configuration":{"root_module":{"variables":{"v":{"sensitive":true}}}},` +
				`"output_changes":{"o":{"actions":["create"],"after":"canary"}}`),
			document(`"output_changes":{"o":{"actions":["create"],"after":"x"}}`), "output.o: after" + differs,
		},
	} {
		t.Run(name, func(t *testing.T) {
			assertDifferences(t, c.want, Compare(parsed(t, c.one), parsed(t, c.other)))
			assertDifferences(t, c.want, Compare(parsed(t, c.other), parsed(t, c.one)))
		})
	}
}

func TestCompareWithTypedValues(t *testing.T) {
	a, b := cty.StringVal("a"), cty.StringVal("b")
	for name, c := range map[string]struct {
		expected string
		planned  cty.Value
		want     string
	}{
		"set order":   {`{"v":["b","a"]}`, cty.SetVal([]cty.Value{a, b}), ""},
		"nested sets": {`{"v":[["b","a"],[]]}`, cty.SetVal([]cty.Value{cty.SetValEmpty(cty.String), cty.SetVal([]cty.Value{a, b})}), ""},
		"set element": {
			`{"v":["a","a"]}`, cty.SetVal([]cty.Value{a, b}),
			"t.a: after, v: expected the element \"a\"\nt.a: after, v: planned the element \"b\"",
		},
		"list order": {
			`{"v":["b","a"]}`, cty.ListVal([]cty.Value{a, b}),
			"t.a: after, v[0]: expected \"b\", planned \"a\"\nt.a: after, v[1]: expected \"a\", planned \"b\"",
		},
		"float":       {`{"v":0.1}`, cty.NumberFloatVal(0.1), ""},
		"unknown":     {`{},"after_unknown":{"v":true}`, cty.UnknownVal(cty.String).RefineNotNull(), ""},
		"hidden copy": {`{"v":{"canary":1}}`, cty.EmptyObjectVal.Mark(value.Hidden), "t.a: after, v: a sensitive value differs"},
	} {
		t.Run(name, func(t *testing.T) {
			at, p := addr.Resource{Type: "t", Name: "a"}.In(addr.ModuleInstance{}).At(addr.Key{}), &plan.Plan{Changes: &plan.Changes{}}
			after := cty.ObjectVal(map[string]cty.Value{"v": c.planned})
			p.Changes.Add(&plan.Change{Addr: at.Current(), Previous: at, Action: plan.Create, After: after})
			assertDifferences(t, c.want, Compare(parsed(t, creates(c.expected)), ChangesOf(p, nil)))
		})
	}
}
