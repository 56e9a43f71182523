package diff

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/provider/schema"
	"loam/internal/value"
)

func printed(n *Node) string {
	var text strings.Builder
	Printer{Out: &text}.Print(n, 0)
	return text.String()
}

// randomValue marks each part that holds the word CANARY, or something around it.
func randomValue(r *rand.Rand, depth int, covered bool) cty.Value {
	if !covered && r.IntN(4) == 0 {
		return randomValue(r, depth, true).Mark([]value.Mark{value.Sensitive, value.Hidden}[r.IntN(2)])
	}
	word := strconv.Itoa(r.IntN(3)) + when(covered, "CANARY")
	switch r.IntN(5 + 3*min(depth, 1)) {
	case 0:
		return cty.NullVal(cty.DynamicPseudoType)
	case 1:
		return cty.DynamicVal
	case 2:
		return cty.StringVal(word)
	case 3:
		return cty.StringVal(word + "\nline")
	case 4:
		return cty.StringVal(`{"` + word + `":[1]}`)
	case 5:
		return cty.ObjectVal(map[string]cty.Value{word: randomValue(r, depth-1, covered), "id": randomValue(r, depth-1, covered)})
	default:
		items := make([]cty.Value, r.IntN(4))
		for i := range items {
			items[i] = randomValue(r, depth-1, covered)
		}
		return cty.TupleVal(items)
	}
}

func TestSecretsStayHiddenAndChangesAreSeen(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		before, after := cty.UnknownAsNull(randomValue(r, 3, false)), randomValue(r, 3, false)
		n := Values(before, after)
		if text := printed(n); strings.Contains(text, "CANARY") {
			t.Fatalf("%#v\n%#v\nshow as\n%s", before, after, text)
		}
		plainBefore, _ := before.UnmarkDeep()
		plainAfter, _ := after.UnmarkDeep()
		if !plainBefore.RawEquals(plainAfter) && !n.Changed() {
			t.Fatalf("no change from\n%#v\nto\n%#v", before, after)
		}
		if Values(before, before).Changed() {
			t.Fatalf("%#v differs from itself", before)
		}
	}
}

func TestAlignGivesACommonSubsequence(t *testing.T) {
	before, after := strings.Split("xabcbdabz", ""), strings.Split("xbdcabaz", "")
	matches := align(before, after)
	if len(matches) != 7 || matches[6] != (match{9, 8}) {
		t.Fatalf("want six matches and the lengths, got %v", matches)
	}
	for i, m := range matches[:6] {
		if before[m.before] != after[m.after] || m.before >= matches[i+1].before || m.after >= matches[i+1].after {
			t.Errorf("%v is no subsequence", matches)
		}
	}
}

func TestNestedCollections(t *testing.T) {
	inner := &schema.Block{Attributes: map[string]*schema.Attribute{"n": {Type: cty.Number}}}
	s := &schema.Block{
		Attributes: map[string]*schema.Attribute{
			"list": {Nested: &schema.Nested{Block: inner, Nesting: schema.NestingList}},
			"map":  {Nested: &schema.Nested{Block: inner, Nesting: schema.NestingMap}},
		},
		Blocks: map[string]*schema.Nested{"labelled": {Block: inner, Nesting: schema.NestingMap}},
	}
	object := func(n int64) cty.Value {
		item := func(n int64) cty.Value { return cty.ObjectVal(map[string]cty.Value{"n": cty.NumberIntVal(n)}) }
		byKey := cty.MapVal(map[string]cty.Value{"a": item(0), "b": item(n)})
		return cty.ObjectVal(map[string]cty.Value{"list": cty.ListVal([]cty.Value{item(0), item(n)}), "map": byKey, "labelled": byKey})
	}
	const want = `{
      ~ list = [
          ~ {
              ~ n = 1 -> 2
            },
            # (1 unchanged element hidden)
        ]
      ~ map  = {
          ~ "b" = {
              ~ n = 1 -> 2
            },
            # (1 unchanged element hidden)
        }

      ~ labelled "b" { # forces replacement
          ~ n = 1 -> 2
        }

        # (1 unchanged block hidden)
    }`
	if got := printed(Objects(s, object(1), object(2), []cty.Path{cty.GetAttrPath("labelled")})); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	got := Drift(s, object(1), object(2), []cty.Path{cty.GetAttrPath("list").IndexInt(0), cty.GetAttrPath("map")}).ChangedNames()
	if len(got) != 1 || got[0] != "map" {
		t.Errorf("the relevant drift is in %q, want only map", got)
	}
}
