package config_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/eval"
	"loam/internal/host"
	"loam/internal/lang/config"
)

const wiredModules = `
terraform {
  required_providers { cloud = { source = "x/a", version = "~> 1.0" } }
}
provider "cloud" { region = 1 }
provider "cloud" {
  alias    = "many"
  for_each = {}
}
resource "a" "keyed" { provider = cloud.many[each.key] }
resource "terraform_data" "builtin" {}
module "inherits" { source = "./m" }
module "passed" {
  source    = "./m"
  providers = { a = cloud.many["k"] }
}
-- m/main.tf --
terraform {
  required_providers { a = { source = "x/a", version = ">= 1.1" } }
}
provider "own" { region = 1 }
resource "a" "r" {}
module "deep" { source = "./deep" }
-- m/deep/main.tf --
terraform {
  required_providers { renamed = { source = "x/a" } }
}
resource "a" "r" { provider = renamed }
resource "own" "r" {}
resource "implied" "r" {}
`

func describe(b config.Binding) string {
	text := strings.ReplaceAll(b.Config.String(), addr.OpenTofuHost+"/", "")
	if b.Block == nil {
		text += " implied"
	}
	if b.KeyCall != nil {
		return text + " keyed by " + string(b.KeyCall.Path)
	}
	if b.Key != nil {
		text += " keyed"
	}
	return text
}

func TestBind(t *testing.T) {
	root := mustLoad(t, wiredModules, config.TreeOptions{})
	for address, want := range map[string]string{
		"a.keyed":                             `provider["x/a"].many keyed`,
		"terraform_data.builtin":              `provider["terraform.io/builtin/terraform"] implied`,
		"module.inherits.a.r":                 `provider["x/a"]`,
		"module.inherits.module.deep.a.r":     `provider["x/a"]`,
		"module.passed.module.deep.a.r":       `provider["x/a"].many keyed by module.passed`,
		"module.passed.module.deep.own.r":     `module.passed.provider["hashicorp/own"]`,
		"module.passed.module.deep.implied.r": `provider["hashicorp/implied"] implied`,
	} {
		instance, err := addr.ParseInstance(address)
		if err != nil {
			t.Fatal(err)
		}
		block := instance.Config()
		equal(t, address, describe(root.Descendant(block.Module).Bind(root.Resource(block).Provider)), want)
	}
}

func TestRebind(t *testing.T) {
	root := mustLoad(t, wiredModules, config.TreeOptions{})
	for stored, want := range map[string]string{
		`provider["H/x/a"].many["k"]`:               `provider["x/a"].many`,
		`provider["H/x/a"].gone`:                    "",
		`provider["H/x/unused"]`:                    `provider["x/unused"] implied`,
		`module.gone.provider["H/x/a"]`:             "",
		`module.gone.provider["H/x/a"].many`:        "",
		`module.passed.provider["H/hashicorp/own"]`: `module.passed.provider["hashicorp/own"]`,
		`module.passed.provider["H/x/unused"]`:      "",
	} {
		address, err := addr.ParseProviderConfig(strings.Replace(stored, "H", addr.OpenTofuHost, 1))
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if binding, found := root.Rebind(address); found {
			got = describe(binding)
		}
		equal(t, stored, got, want)
	}
}

func TestRequirementsAndHosts(t *testing.T) {
	mirror := func(p addr.Provider) addr.Provider { p.Host = "mirror.test"; return p }
	root := mustLoad(t, wiredModules+`
terraform {
  provider_meta "own" {}
}
module "spelled" { source = "../../spelled" }
-- spelled/main.tf --
terraform {
  required_providers { own = { source = "registry.terraform.io/hashicorp/own" } }
}`, config.TreeOptions{Host: mirror})
	equal(t, "the requirements", fmt.Sprint(root.Requirements()),
		"map[mirror.test/hashicorp/implied:[] mirror.test/x/a:[>= 1.1 ~> 1.0] registry.terraform.io/hashicorp/own:[] "+
			"terraform.io/builtin/terraform:[]]")
}

func TestComputedAndLocatedSources(t *testing.T) {
	var asked []string
	root := mustLoad(t, `
variable "release" { type = string }
variable "unused" {}
locals { folder = "modules/${tofu.workspace}" }
module "a" {
  source  = "./${local.folder}"
  release = var.release
}
-- modules/blue/main.tf --
variable "release" {}
module "b" {
  source  = "x/net/a"
  version = "~> ${var.release}"
}
-- cache/net/main.tf --
module "c" { source = "../other" }
-- cache/other/main.tf --
`, config.TreeOptions{
		Evaluate: eval.NewEarly(host.Host{}, "blue", "", func(v *config.Variable) (cty.Value, diag.List) {
			asked = append(asked, v.Name)
			return cty.NumberIntVal(2), nil
		}).Value,
		Locate: func(r config.ModuleRequest) (string, diag.List) {
			asked = append(asked, fmt.Sprint(r.Path, " ", r.Source, " ", r.Version))
			return "cache/net", nil
		},
	})
	equal(t, "the questions", strings.Join(asked, "; "), "release; module.a.module.b x/net/a ~> 2")
	var dirs []string
	for _, module := range root.All() {
		dirs = append(dirs, filepath.ToSlash(module.Dir))
	}
	equal(t, "the folders", strings.Join(dirs, " "), ". modules/blue cache/net cache/other")
}

func TestEndlessTrees(t *testing.T) {
	var doubling strings.Builder
	for level := range 40 {
		fmt.Fprintf(&doubling,
			"module \"a\" { source = \"./m\" }\nmodule \"b\" { source = \"./m\" }\n-- %smain.tf --\n", strings.Repeat("m/", level+1))
	}
	const remote = "module \"m\" { source = \"x/y/z\" }\n"
	for archive, want := range map[string]string{
		doubling.String():                     "Module tree too large",
		remote + "-- z/main.tf --\n" + remote: "Module calls itself",
	} {
		locate := func(config.ModuleRequest) (string, diag.List) { return "z", nil }
		_, diags := loadSources(sourcesOf(archive), config.TreeOptions{Locate: locate})
		if len(diags) != 1 || diags[0].Summary != want {
			t.Errorf("got %v, want %s", diags, want)
		}
	}
}
