package expr_test

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/lang/expr"
	"loam/internal/value"
)

func TestLimits(t *testing.T) {
	mega := cty.StringVal(strings.Repeat("a", 1<<20))
	ctx := child(sampleScope(nil), map[string]cty.Value{"mega": mega, "kilo": cty.StringVal(strings.Repeat("a", 1<<10))})
	const many = `[for i in range(1000) : mega]`
	for want, sources := range map[error][]string{
		value.ErrTextTooLong: {
			`replace(mega, "a", kilo)`, `replace(mega, "", kilo)`, `replace(sensitive(mega), "/a/", kilo)`,
			`replace(mega, "/(a+)/", replace(kilo, "a", "$1"))`, `join(mega, range(1000))`, `join("", ` + many + `)`,
			`format(replace(kilo, "a", "%[1]s"), mega)`, `format("%v", ` + many + `)`, `formatlist("%s%d", mega, range(1000))`,
			`formatlist("%1000000d", range(1000))`, `indent(1000000, replace(kilo, "a", "\n"))`,
			`jsonencode(` + many + `)`, `yamlencode({a = ` + many + `})`,
			`"` + strings.Repeat("${mega}", 300) + `"`, `"%{for i in range(1000)}${mega}%{endfor}"`,
			`"%{for i in range(1000)}%{for j in range(1000)}${mega}%{endfor}%{endfor}"`,
			`templatestring(replace(kilo, "a", "$${m}"), {m = mega})`, `try(replace(mega, "a", kilo), "")`,
		},
		value.ErrTooMany: {
			`split("", join(mega, range(12)))`, `setproduct(range(1000), range(1000), range(1000))`,
		},
		value.ErrNumberRange: {
			`1e9000 * 1e9000`, `1e-9000 / 1e9000`, `"1e100000000" + 0`, `-"1e100000000"`, `"1e-100000000" >= 1`,
			`tonumber("1e100000000")`, `tonumber(sensitive("1e100000000"))`, `can(tonumber("1e100000000"))`, `floor("1e100000000")`,
			`sum(["1e100000000"])`, `format("%d", "1e100000000")`, `jsondecode("{\"a\": [1e100000000]}")`,
			`yamldecode("a: 1.0e+100000000")`,
			`convert({a = ["1e100000000"]}, object({a = set(number)}))`,
		},
		nil: {
			`replace(mega, "b", kilo)`, `replace(mega, "/b/", kilo)`, `replace(mega, mega, kilo)`, `join(mega, ["a"])`,
			`tostring(1e9000 * 10)`, `format("%s", "1e100000000")`, `"1e100000000" == "a"`, `1 / 0 > 1`, `try(tonumber("a"), 1)`,
		},
	} {
		for _, source := range sources {
			_, diags := expr.Optimize(parse(t, source)).Value(ctx)
			if diags.HasErrors() != (want != nil) || want != nil && !strings.Contains(diags[0].Detail, want.Error()) {
				t.Errorf("%.80s: got %.300v, want %v", source, diags, want)
			}
		}
	}
}
