package addr

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// instanceAt reads [*] as an unknown key.
func instanceAt(t *testing.T, text string) Instance {
	t.Helper()
	return withKeys(mustTarget(t, strings.ReplaceAll(text, "[*]", "[999]")).Instance(), IntKey(999), UnknownKey)
}

func withKeys(i Instance, old Key, replacement func() Key) Instance {
	calls := append(i.Module.Calls(), Call{Key: i.Key})
	for n := range calls {
		if calls[n].Key == old {
			calls[n].Key = replacement()
		}
	}
	return i.In(ModuleInstance{}.Descend(calls[:len(calls)-1])).At(calls[len(calls)-1].Key)
}

func TestPatterns(t *testing.T) {
	const never, byItsText, byItsKey, always = 0, 1, 2, 3
	for _, c := range []struct {
		pattern, address string
		want             int
	}{
		{`a.web`, `a.web`, always},
		{`a.web`, `a.web[0]`, always},
		{`a.web`, `a.web2`, never},
		{`a.web`, `module.m.a.web`, never},
		{`a.web`, `data.a.web`, never},
		{`a`, `a.web`, always},
		{`resource.a.web[ 1 ]`, `a.web[1]`, always},
		{`a.web[1]`, `a.web[10]`, never},
		{`a.web[1]`, `a.web["1"]`, never},
		{`a.web[*]`, `a.web`, never},
		{`module.a`, `module.a["x"].a.b`, always},
		{`module.a`, `module.ab.a.b`, never},
		{`module.a.a.b`, `module.a[0].a.b`, never},
		{`module.*.a.b`, `module.x[0].module.y.a.b["k"]`, always},
		{`*.db`, `a.b["x.db.y"]`, never},
		{`*prod*`, `a.b["a-prod"]`, always},
		{`a.b["p*"]`, `a.b["prod"]`, always},
		{`a.b["é"]`, `a.b["é"]`, always},
		{`a.b`, `a.b[*]`, always},
		{`a.b[*]`, `a.b[*]`, always},
		{`module.m[*].a.*`, `module.m[*].a.b[*]`, always},
		{`a.b[7]`, `a.b[*]`, byItsKey},
		{`a.b["x\"]"]`, `a.b[*]`, byItsKey},
		{`a.b[*x*]`, `a.b[*]`, byItsKey},
		{`module.m["x"].a.b`, `module.m[*].a.b`, byItsKey},
		{`module.m.a.b`, `module.m[*].a.b`, byItsText}, // it may turn out to be enabled
		{`module.m["x"].a.c`, `module.m[*].a.b[*]`, never},
		{`module.m["x"].a.c["y"]`, `module.m[*].a.b`, never},
		{`*.db`, `a.b[*]`, never},
		{`*.db.*`, `a.b[*]`, byItsText},
	} {
		p, err := ParsePattern(c.pattern)
		at := instanceAt(t, c.address)
		got := [3]bool{p.MayCover(at), p.MayName(at), p.Covers(at)}
		if err != nil || got != [3]bool{c.want >= byItsText, c.want >= byItsKey, c.want >= always} {
			t.Errorf("%s on %s: may cover, may name, covers = %v, %v", c.pattern, c.address, got, err)
		}
	}
}

func TestMalformedPatterns(t *testing.T) {
	for _, text := range []string{
		"", " ", "a.", ".a", "a..b", "a.b[x]", "a.b[x*]", "a.b[", "a.b,c.d", "a.*,c.d", "* ", "a.*.", `*["x"`, "\xff",
	} {
		if p, err := ParsePattern(text); err == nil || p.MayCover(instanceAt(t, "a.b[*]")) {
			t.Errorf("%q is taken for a pattern", text)
		}
	}
}

func TestAStarInAQuotedKeyOfASelectorIsLiteral(t *testing.T) {
	for text, want := range map[string][2]bool{
		`a.b["*"]`: {true, false}, `a.*["*"]`: {true, false}, `a.b[*]`: {true, true}, `a.b["x*`: {false, true},
	} {
		s, err := ParseSelector(text)
		if got := [2]bool{s.Contains(instanceAt(t, `a.b["*"]`)), s.Contains(instanceAt(t, `a.b["x"]`))}; err != nil || got != want {
			t.Errorf("%s selects %v, %v", text, got, err)
		}
	}
	if _, err := ParseSelector("aws_instance"); err == nil {
		t.Error("text without a * must be an address")
	}
}

// A pattern made from an address covers it, and so may cover it while its keys are unknown. A regular expression says what else it covers.
func TestPatternsAgainstRegularExpressions(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	anyKey := func() Key {
		return []Key{{}, IntKey(1), IntKey(12), StringKey("a"), StringKey(`a"].a.b`), StringKey(`\`)}[dice.IntN(6)]
	}
	anyShape := func() Instance {
		return instanceAt(t, []string{"a.b[*]", "a.ab[*]", "module.a[*].a.b", "module.a[*].module.b[*].data.a.b[*]"}[dice.IntN(4)])
	}
	for range 2000 {
		shape := anyShape()
		at, other := withKeys(shape, UnknownKey(), anyKey), withKeys(anyShape(), UnknownKey(), anyKey)
		text := at.String()
		for range 1 + dice.IntN(2) {
			from := dice.IntN(len(text))
			text = text[:from] + "*" + text[from+dice.IntN(len(text)-from+1):]
		}
		p, err := ParsePattern(text)
		if err != nil || !p.Covers(at) || !p.MayCover(shape) {
			t.Fatalf("%s misses %s: %v", text, at, err)
		}
		whole := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(text), `\*`, ".*") + "$")
		want := false
		for _, step := range regexp.MustCompile(`\w+|\[(\d+|"(\\.|[^"\\])*")\]`).FindAllStringIndex(other.String(), -1) {
			want = want || whole.MatchString(other.String()[:step[1]])
		}
		if p.Covers(other) != want {
			t.Fatalf("%s covers %s: want %v", text, other, want)
		}
	}
}
