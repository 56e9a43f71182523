package funcs_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"loam/internal/lang/funcs"
	"loam/internal/test/valuetest"
)

func TestNoErrorShowsASecretOrAStack(t *testing.T) {
	ctx := newContext(funcs.Env{Planning: true})
	arguments := []string{
		`sensitive("CANARY")`, `sensitive("/(CANARY/")`, `sensitive("%CANARY{[$${")`, `sensitive({CANARY = ["CANARY"]})`,
		`[sensitive("CANARY")]`, `{name = sensitive({CANARY = 1})}`, `sensitive(-987654)`, `"hello.tpl"`, `"%d"`, `"10.0.0.0/8"`,
		`null`, `tostring(null)`, `[null]`, `{a = null}`, `[]`, `1/0`, `-1/0`, `-1`, `0`, `0.5`, `1e30`, `local.u`, `local.ul`,
	}
	s := valuetest.New(1)
	for _, name := range slices.Sorted(maps.Keys(funcs.Signatures())) {
		f := ctx.Functions[name]
		for range 80 {
			args := make([]string, len(f.Params()))
			if f.VarParam() != nil {
				args = append(args, make([]string, s.IntN(3))...)
			}
			for i := range args {
				args[i] = valuetest.Pick(s, arguments...)
			}
			source := name + "(" + strings.Join(args, ", ") + ")"
			_, diags := evaluate(t, ctx, source)
			for _, d := range diags {
				shows := func(word string) bool { return strings.Contains(d.Detail, word) }
				if slices.ContainsFunc([]string{"CANARY", "'C'", "987654", "panic", "goroutine"}, shows) {
					t.Errorf("%s: %s", source, d.Detail)
				}
			}
		}
	}
}

func TestErrorsSayWhy(t *testing.T) {
	ctx := newContext(funcs.Env{})
	nested := func(open, shut string, depth int) string {
		return fmt.Sprintf("%q", strings.Repeat(open, depth)+"1"+strings.Repeat(shut, depth))
	}
	bomb := "a0: &a0 [1, 1]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for source, want := range map[string]string{
		`pow(-4, 0.5)`: "not a number",
		`templatefile("nope", {a = sensitive(1)})`:        `there is no file "nope"`,
		`templatefile("hello.tpl", {a = sensitive(1)})`:   `it lacks "name"`,
		`templatefile("self.tpl", {})`:                    "more than 1024 levels",
		`jsondecode(local.hidden)`:                        "not shown",
		`join(",", [[]])`:                                 `"lists" parameter: element 0: string required`,
		"jsondecode(" + nested("[", "]", 1000) + ")":      "",
		"jsondecode(" + nested("[", "]", 1001) + ")":      "more than 1000 levels",
		"jsondecode(" + nested(`["]",`, "]", 1001) + ")":  "more than 1000 levels",
		"yamldecode(" + nested("[", "]", 1000) + ")":      "",
		"yamldecode(" + nested("- ", "", 1001) + ")":      "more than 1000 levels",
		"yamldecode(" + nested("{a: ", "}", 100000) + ")": "more than 1000 levels",
		fmt.Sprintf("yamldecode(%q)", bomb):               "aliases expand",
	} {
		_, diags := evaluate(t, ctx, source)
		if diags.HasErrors() != (want != "") || !strings.Contains(diags.Error(), want) {
			t.Errorf("%.60s: got %.300v, want %q", source, diags, want)
		}
	}
}
