package expect

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/state"
)

const project = `
-- main.tf --
variable "size" {
  description = "How large"
  type        = object({ n = optional(number, 1) })
  default     = {}
  validation {
    condition     = var.size.n < 10
    error_message = "Too large."
  }
}
variable "region" { default = "north" }
locals {
  sum   = var.size.n + 2
  other = "unread"
}
provider "t" { region = var.region }
provider "t" {
  alias  = "spare"
  region = "spare"
}
data "t_x" "source" { filter = "first" }
resource "t_x" "waited" { name = "waited" }
action "t_x" "tell" {
  config { message = "hello" }
}
module "m" {
  source = "./m"
  count  = 1
  used   = "argument"
  unused = "ignored"
}
resource "t_x" "a" {
  size     = local.sum
  names    = [data.t_x.source.id, module.m[count.index].used, t_x.json.id]
  shadowed = "base"
  count    = 2
  rule { port = 80 }
  rule { port = 443 }
  depends_on = [t_x.waited]
  connection { host = "near" }
  provisioner "local-exec" { command = "create" }
  lifecycle {
    ignore_changes = [size]
    action_trigger {
      events  = [after_create]
      actions = [action.t_x.tell]
    }
  }
}
removed {
  from = t_x.gone
  lifecycle { destroy = true }
  provisioner "local-exec" {
    when    = destroy
    command = "farewell"
  }
}
-- override.tf --
resource "t_x" "a" { shadowed = "winner" }
-- more.tf.json --
{"resource": {"t_x": {"json": {"//": "a remark", "text": "${upper("j")}", "rule": {"port": 1}, "rule": {"port": 22}}}}}
-- m/main.tf --
variable "used" {}
variable "unused" {}
output "used" { value = lower(var.used) }
output "unused" { value = title(var.unused) }
`

// origin has a plan that creates t_x.a[0] and destroys t_x.gone.
func origin(t *testing.T, archive string) Origin {
	t.Helper()
	sources := map[string][]byte{}
	for _, file := range txtar.Parse([]byte(strings.ReplaceAll(archive, `("j")`, `(\"j\")`))).Files {
		sources[file.Name] = file.Data
	}
	locate := func(config.ModuleRequest) (string, diag.List) { return "m", nil }
	tree, diags := config.NewLoader(config.SnapshotFiles(sources)).Tree(".", config.TreeOptions{Locate: locate})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	graph, diags := config.NewGraph(tree)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	p, provider := &plan.Plan{Changes: &plan.Changes{}, Prior: state.New()}, addr.ProviderConfig{Provider: tree.ProviderFor("t")}
	for text, action := range map[string]plan.Action{"t_x.a[0]": plan.Create, "t_x.gone": plan.Delete} {
		at, _ := addr.ParseInstance(text)
		p.Changes.Add(&plan.Change{Addr: at.Current(), Previous: at, Provider: provider, Action: action})
	}
	return Origin{Plan: p, Graph: graph, Versions: map[addr.Provider]string{provider.Provider: "1.0.0"}}
}

func TestWhichEditsCount(t *testing.T) {
	for _, c := range []struct{ old, edited, subject string }{
		{"locals {", "# A remark.\n\n\nlocals { /* another */", ""},
		{"var.size.n + 2", "(\n(var.size.n)+2 # why\n)", ""},
		{"  shadowed = \"base\"\n  count    = 2\n", "  count = 2\n  shadowed = \"base\"\n", ""},
		{"-- main.tf --", "-- renamed.tf --", ""},
		{"How large", "The size", ""},
		{"a remark", "another", ""},
		{`"text": `, "\n\"text\":", ""},
		{"unread", "edited", ""},
		{`region = "spare"`, `region = "edited"`, ""},
		{`name = "waited"`, `name = "edited"`, ""},
		{"ignored", "edited", ""},
		{"title(", "upper(", ""},
		{`"base"`, `"edited"`, ""},

		{"+ 2", "- 2", "local.sum"},
		{"+ 2", "+ 2.000000000000000000001", "local.sum"},
		{"< 10", "< 11", "var.size"},
		{"optional(number, 1) })", "optional(number, 1) , m = optional(bool) })", "var.size"},
		{"north", "south", "var.region"},
		{"region = var.region", "region = upper(var.region)", "provider.t"},
		{"first", "second", "data.t_x.source"},
		{"hello", "bye", "action.t_x.tell"},
		{"count  = 1", "count  = 3", "module.m"},
		{"argument", "edited", "module.m.var.used"},
		{"lower(", "upper(", "module.m.output.used"},
		{"count    = 2", "count    = 3", "t_x.a"},
		{"80 }\n  rule { port = 443", "443 }\n  rule { port = 80", "t_x.a"},
		{"near", "far", "t_x.a"},
		{`"create"`, `"edited"`, "t_x.a"},
		{`{ command = "create" }`, "{\ncommand = \"create\"\non_failure = continue\n}", "t_x.a"},
		{"[size]", "[names]", "t_x.a"},
		{"[t_x.waited]", "[]", "t_x.a"},
		{"after_create", "before_create", "t_x.a"},
		{"winner", "edited", "t_x.a"},
		{"farewell", "edited", "t_x.gone"},
		{`upper("j")`, `lower("j")`, "t_x.json"},
		{"22", "23", "t_x.json"},
	} {
		if strings.Count(project, c.old) != 1 {
			t.Fatalf("%q does not name one place", c.old)
		}
		found := CompareOrigins(origin(t, project), origin(t, strings.Replace(project, c.old, c.edited, 1)), nil)
		right := (len(found) == 0) == (c.subject == "")
		for _, d := range found {
			right = right && d.Subject == c.subject
		}
		if !right {
			t.Errorf("%q to %q: found %v, want a difference in %q", c.old, c.edited, found, c.subject)
		}
	}
}

func TestProviderVersions(t *testing.T) {
	then, now := origin(t, project), origin(t, project)
	now.Versions[addr.Provider{Type: "unrelated"}] = "1.0.0"
	assertDifferences(t, "", CompareOrigins(then, now, nil))
	provider := now.Graph.Root.ProviderFor("t")
	now.Versions[provider] = "1.0.1"
	assertDifferences(t, "provider "+provider.String()+": another version is selected", CompareOrigins(then, now, nil))
}
