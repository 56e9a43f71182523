package eval_test

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/engine/eval"
	"loam/internal/host"
	"loam/internal/lang/config"
	"loam/internal/value"
)

const earlyModule = `
variable "given" { type = object({ n = number, o = optional(string, "filled") }) }
variable "null" {
  default  = "fallback"
  nullable = false
}
variable "secret" {
  default   = "s"
  sensitive = true
}
variable "unset" {}
locals {
  converted = "${var.given.n + 1} ${var.given.o} ${var.null}"
  places    = "${path.module} ${path.root} ${path.cwd} ${tofu.workspace}"
  marked    = upper(var.secret)
  late      = try(a.b.id, "forgiven")
  loop      = local.loop
  needy     = var.unset
  typo      = path.home
}`

// Each local is read twice from one evaluator, so a failure must be told to every reader, and spoil no other.
func TestEarly(t *testing.T) {
	root, _ := config.NewLoader(config.SnapshotFiles(map[string][]byte{"main.tf": []byte(earlyModule)})).Module(".")
	asked := map[string]int{}
	early := eval.NewEarly(host.New("/project", nil), "blue", "", func(v *config.Variable) (cty.Value, diag.List) {
		asked[v.Name]++
		return map[string]cty.Value{
			"given": cty.ObjectVal(map[string]cty.Value{"n": cty.StringVal("1")}), "null": cty.NullVal(cty.String),
		}[v.Name], nil
	})
	tree := &config.Tree{Module: root}
	for range 2 {
		for name, want := range map[string]string{
			"converted": "2 filled fallback", "places": ". . /project blue", "marked": "secret S", "late": "Value read too early",
			"loop": "Circular reference", "needy": "No value for required variable", "typo": `Invalid "path" attribute`,
		} {
			v, diags := early.Value(tree, root.Locals[name].Expr)
			var got string
			for _, d := range diags {
				got += d.Summary
			}
			if value.IsSecret(v) {
				got += "secret "
			}
			plain, _ := v.Unmark()
			if plain.IsKnown() {
				got += plain.AsString()
			}
			if got != want && (plain.IsKnown() || !strings.Contains(got, want)) {
				t.Errorf("local.%s gives %q, want %q", name, got, want)
			}
		}
	}
	for name, times := range asked {
		if times != 1 {
			t.Errorf("var.%s was asked for %d times", name, times)
		}
	}
}
