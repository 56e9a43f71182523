package schema

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"loam/internal/value"
)

func parse(t testing.TB, source string) hcl.Body {
	t.Helper()
	file, diags := hclsyntax.ParseConfig([]byte(source), "main.tf", hcl.InitialPos)
	if strings.HasPrefix(source, "{") {
		file, diags = hcljson.Parse([]byte(source), "main.tf.json")
	}
	if diags.HasErrors() {
		t.Fatal(diags, source)
	}
	return file.Body
}

func testContext() *hcl.EvalContext {
	list := cty.ListVal([]cty.Value{cty.StringVal("4"), cty.StringVal("5")})
	return &hcl.EvalContext{Variables: map[string]cty.Value{
		"text": cty.StringVal("3"), "secret": cty.StringVal("6").Mark(value.Sensitive), "token": list.Mark(value.Ephemeral),
		"list": list, "secrets": list.Mark(value.Sensitive),
		"unknown": cty.DynamicVal, "unknownSecrets": cty.UnknownVal(list.Type()).Mark(value.Sensitive),
	}}
}

func legacyBlock() *Block {
	inner := &Block{Attributes: map[string]*Attribute{
		"pin": {Type: cty.String, Optional: true, Sensitive: true}, "n": {Type: cty.Number, Optional: true},
	}}
	outer := &Block{
		Attributes: map[string]*Attribute{"wo": {Type: cty.String, Optional: true, WriteOnly: true}},
		Blocks:     map[string]*Nested{"inner": {Nesting: NestingList, Block: inner}},
	}
	return &Block{
		Attributes: map[string]*Attribute{
			"arn": {Type: cty.String, Computed: true},
			"old": {Type: cty.Map(cty.Number), Optional: true, Doc: Doc{Deprecated: true}},
			"route": {
				Optional: true,
				Type: cty.List(cty.Object(map[string]cty.Type{
					"to": cty.String, "hop": cty.Set(cty.Object(map[string]cty.Type{"ip": cty.String})),
				})),
			},
		},
		Blocks: map[string]*Nested{"outer": {Nesting: NestingList, Block: outer}, "bag": {Nesting: NestingSet, Block: inner}},
	}
}

func pathList(paths []cty.Path) string {
	var texts []string
	for _, path := range paths {
		texts = append(texts, value.PathString(path))
	}
	return strings.Join(texts, " ")
}

func decode(t *testing.T, source string) cty.Value {
	t.Helper()
	v, diags := legacyBlock().Prepare(parse(t, source), nil).Value(testContext())
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return v
}

func dynamic(name, forEach, content string) string {
	return fmt.Sprintf("dynamic %q {\nfor_each = %s\ncontent {\n%s\n}\n}\n", name, forEach, content)
}

func TestAttributesAsBlocks(t *testing.T) {
	for source, want := range map[string]string{
		"route { to = 1 }":                           `[{"hop":null,"to":"1"}]`,
		"route {\nhop { ip = text }\n}":              `[{"hop":[{"ip":"3"}],"to":null}]`,
		"route = []":                                 `[]`,
		dynamic("route", "[]", ""):                   `null`,
		dynamic("route", "list", "to = route.value"): `[{"hop":null,"to":"4"},{"hop":null,"to":"5"}]`,
		`{"route": [{"to": "a", "hop": null}]}`:      `[{"hop":null,"to":"a"}]`,
	} {
		got, _ := (ctyjson.SimpleJSONValue{Value: decode(t, source).GetAttr("route")}).MarshalJSON()
		if string(got) != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestMarkedForEachInLegacyBlock(t *testing.T) {
	_, marks := value.Unmark(decode(t, dynamic("outer", "secrets", "wo = 1\ninner { n = outer.value }")))
	const marked = "outer[0].wo outer[1].wo; outer[0].inner[0].n outer[1].inner[0].n"
	if got := pathList(marks.Sensitive) + "; " + pathList(marks.Hidden); got != marked {
		t.Error(got)
	}
	_, marks = value.Unmark(decode(t, dynamic("outer", "token", "inner { n = outer.value }")))
	if got := pathList(marks.Ephemeral); got != "outer[0].inner[0].n outer[1].inner[0].n" {
		t.Error(got)
	}
}

func TestDecodeErrors(t *testing.T) {
	ctx := testContext()
	ctx.Variables["keyed"] = cty.MapVal(map[string]cty.Value{"CANARY": cty.StringVal("x")}).Mark(value.Sensitive)
	for source, want := range map[string]string{
		`arn = "a"`:            "Value for unconfigurable attribute",
		`arn = null`:           "no diagnostics",
		"route = []\nroute {}": "Unsupported block type",
		`old = keyed`:          `"old" cannot take this value: map of number required`,
	} {
		_, diags := legacyBlock().Prepare(parse(t, source), nil).Value(ctx)
		if !strings.Contains(diags.Error(), want) {
			t.Errorf("%s: %v", source, diags)
		}
	}
}

func TestFlaggedPaths(t *testing.T) {
	b := legacyBlock()
	v := decode(t, "outer {\nwo = secret\ninner { n = secret }\n}\nouter {}\nbag {}\nbag { n = 1 }")
	const paths = "bag outer[0].inner[0].pin; outer[0].wo outer[1].wo"
	if got := pathList(b.SensitivePaths(v)) + "; " + pathList(b.WriteOnlyPaths(v)); got != paths {
		t.Error(got)
	}
	if got := b.WithoutWriteOnly(v); !got.RawEquals(decode(t, "outer {\ninner { n = secret }\n}\nouter {}\nbag {}\nbag { n = 1 }")) {
		t.Errorf("%#v", got)
	}
}

func TestCoerce(t *testing.T) {
	for source, want := range map[string]string{
		`{outer = [{wo = 1}], old = {a = "2"}}`: "",
		`{nope = 1}`:                            `unexpected attribute "nope"`,
		`{outer = [{inner = [{n = "x"}]}]}`:     "outer[0].inner[0].n: a number is required",
		`{outer = {}}`:                          "a list of objects is required",
	} {
		e, _ := hclsyntax.ParseExpression([]byte(source), "", hcl.InitialPos)
		given, _ := e.Value(nil)
		got, err := legacyBlock().Coerce(given)
		fits := err == nil && got.RawEquals(decode(t, "outer { wo = 1 }\nold = {a = 2}"))
		refused := err != nil && strings.Contains(value.ErrorText(err), want)
		if want == "" && !fits || want != "" && !refused {
			t.Errorf("%s: %#v, %v", source, got, err)
		}
	}
}

func TestCheckTraversal(t *testing.T) {
	for source, want := range map[string]string{
		"r.outer[0].inner[1].n": "no diagnostics", "r.route[0].to": "no diagnostics", "r.bag": "no diagnostics",
		"r.arm": `Did you mean "arn"?`, "r.outer.wo": "Invalid operation", "r.bag[0]": "Cannot index a set value",
		"r.route[0].nope": "Unsupported attribute", `r["arn"]`: "Invalid index operation", "r.old": "Deprecated attribute",
	} {
		traversal, _ := hclsyntax.ParseTraversalAbs([]byte(source), "main.tf", hcl.InitialPos)
		if diags := legacyBlock().CheckTraversal(traversal[1:]); !strings.Contains(diags.Error(), want) {
			t.Errorf("%s: %v", source, diags)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	block := legacyBlock()
	for i := range 60 {
		block.Attributes[fmt.Sprint("attribute_", i)] = &Attribute{Type: cty.String, Optional: true}
	}
	decoder := block.Prepare(parse(b, "attribute_1 = text\nattribute_2 = \"a\"\nouter {\ninner { n = 1 }\n}"), nil)
	ctx := testContext()
	for b.Loop() {
		decoder.Value(ctx)
	}
}
