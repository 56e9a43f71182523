package diagview

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"loam/internal/diag"
	"loam/internal/lang/config"
	"loam/internal/value"
	"loam/internal/view/style"
)

// evaluated returns the text of the error in the expression.
func evaluated(t *testing.T, source string, s style.Style) string {
	t.Helper()
	files := map[string][]byte{"main.tf": []byte("locals {\r\n  x = " + source + "\r\n}\r\n")}
	file, _ := hclsyntax.ParseConfig(files["main.tf"], "main.tf", hcl.InitialPos)
	secrets := cty.ListVal([]cty.Value{cty.StringVal("CANARY")})
	_, diags := file.Body.(*hclsyntax.Body).Blocks[0].Body.Attributes["x"].Expr.Value(&hcl.EvalContext{
		Functions: map[string]function.Function{"element": stdlib.ElementFunc},
		Variables: map[string]cty.Value{"var": cty.ObjectVal(map[string]cty.Value{
			"word": cty.StringVal("a\x1b"), "sensitive": secrets.Mark(value.Sensitive),
			"hidden": secrets.Mark(value.Hidden), "ephemeral": secrets.Mark(value.Ephemeral),
		})},
	})
	return Describe(diag.About("a.b", diags), Sources{Files: files})[0].Text(s)
}

func TestText(t *testing.T) {
	const want = `
Error: Error in function call

  with a.b,
  on main.tf line 2, in locals:
   2:   x = element(var.word, 1)
    ├────────────────
    │ while calling element(list, index)
    │ var.word is "a\x1b"

Call to function "element" failed:
cannot read elements from string.
`
	if got := evaluated(t, "element(var.word, 1)", style.Style{Width: 40}); got != want {
		t.Errorf("got%s\nwant%s", got, want)
	}
	got := evaluated(t, "1 + var.word", style.Style{Color: true})
	if !strings.HasPrefix(got, "\x1b[31m╷") || !strings.Contains(got, "1 + \x1b[4mvar.word\x1b[0m\n") {
		t.Errorf("want a frame and an underline, got %q", got)
	}
}

func TestValuesHideSecrets(t *testing.T) {
	for _, name := range []string{"var.sensitive", "var.hidden", "var.ephemeral"} {
		for _, source := range []string{"1 + X", "1 + X[0]", "[for s in X : 1 + s]", `"%{ for s in X }${1 + s}%{ endfor }"`} {
			if got := evaluated(t, strings.ReplaceAll(source, "X", name), style.Style{}); strings.Contains(got, "CANARY") {
				t.Errorf("%s leaks:%s", source, got)
			}
		}
	}
}

func TestSnippetsHideSecrets(t *testing.T) {
	const variables = "variable \"key\" {\n  sensitive = true\n  default = \"CANARY\"\n}\nvariable \"open\" {}\n"
	files := map[string][]byte{
		"main.tf": []byte(variables + "module \"m\" {\n  source = \"./m\"\n" +
			"  key = \"CANARY${var.open}\"\n  open = sensitive(\"CANARY\")\n}\n"),
		"m/main.tf":     []byte(variables),
		"a.tfvars":      []byte("open = \"visible\"\nkey = <<E\nCANARY\nE\nkye = \"CANARY\"\n"),
		"b.tfvars.json": []byte(`{"open": "visible", "key": {"a": "CANARY"}}`),
		"broken.tfvars": []byte("key = \"CANARY\nCANARY\"\n"),
		"broken.json":   []byte(`{"open": 1, "key": "CANARY"`),
		"urls.tf": []byte(`locals { a = ["https://visible:CANARY@h/x", "git::https://CANARY@h/x?sshkey=CANARY", ` +
			`sensitive("pg://u:CANARY@h/CANARY")] }`),
		"a.tftest.hcl": []byte("variables {\n  key = \"CANARY\"\n  open = \"visible\"\n}\n"),
	}
	snapshot := config.SnapshotFiles(map[string][]byte{"main.tf": files["main.tf"], "m/main.tf": files["m/main.tf"]})
	tree, diags := config.NewLoader(snapshot).Tree(".", config.TreeOptions{})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	for name, text := range files {
		for start := range text {
			place := hcl.Range{Filename: name, Start: hcl.Pos{Byte: start}, End: hcl.Pos{Byte: len(text)}}
			d := Describe(diag.ErrorAt(place, "Bad", ""), Sources{Files: files, Config: tree})[0]
			encoded, _ := json.Marshal(d)
			got := d.Text(style.Style{}) + string(encoded)
			if strings.Contains(got, "NAR") || start == 0 && strings.Contains(string(text), "visible") != strings.Contains(got, "visible") {
				t.Fatalf("%s shows too much or too little:%s", name, got)
			}
		}
	}
}

func TestRepeatedWarnings(t *testing.T) {
	var list diag.List
	for line := range 3 {
		list = append(list, diag.WarnAt(hcl.Range{Filename: "a.tf", Start: hcl.Pos{Line: line + 1}}, "Old", "Use new.")...)
	}
	list = append(list, diag.Warnf("Other", "")...)
	kept := Consolidate(list)
	if len(kept) != 2 || kept[0].Detail != "Use new.\n\n(and 2 more similar warnings elsewhere)" || list[0].Detail != "Use new." {
		t.Errorf("consolidated to %v", kept)
	}
	if got := Compact(list, style.Style{}); !strings.Contains(got, "- Old\n  on a.tf line 1 (and 2 more)\n- Other\n") {
		t.Errorf("compacted to %s", got)
	}
}

func TestContextIsTheBlockAroundTheSubject(t *testing.T) {
	const text = "first {}\nsecond \"a\" {}\n"
	for start, want := range map[int]string{0: "null", 6: `"first"`, 9: "null", 16: `"second \"a\""`} {
		place := hcl.Range{Filename: "a.tf", Start: hcl.Pos{Byte: start}, End: hcl.Pos{Byte: start + 1}}
		d := Describe(diag.ErrorAt(place, "Bad", ""), Sources{Files: map[string][]byte{"a.tf": []byte(text)}})[0]
		if got, _ := json.Marshal(d.Snippet.Context); string(got) != want {
			t.Errorf("at byte %d the context is %s, not %s", start, got, want)
		}
	}
}
