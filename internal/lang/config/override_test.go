package config_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/lang/config"
)

func TestOverriddenResource(t *testing.T) {
	r := theResource(t, `
resource "a" "b" {
  x = 1
  y = 1
  rule {}
  rule {}
  kept {}
  provisioner "local-exec" {}
  lifecycle {
    create_before_destroy = true
    ignore_changes        = [x]
    replace_triggered_by  = [a.c]
  }
}
-- a_override.tf --
resource "a" "b" {
  y = 2
  dynamic "rule" {}
  provisioner "file" {}
  lifecycle { ignore_changes = [x, y] }
}
-- b_override.tf --
resource "a" "b" {
  y = 3
  lifecycle {
    ignore_changes       = []
    replace_triggered_by = []
  }
}`)
	content, diags := r.Body.Content(&hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "x", Required: true}, {Name: "y"}},
		Blocks:     []hcl.BlockHeaderSchema{{Type: "rule"}, {Type: "kept"}, {Type: "dynamic", LabelNames: []string{"type"}}},
	})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	equal(t, "the file of y", content.Attributes["y"].Range.Filename, "b_override.tf")
	equal(t, "the block types", fmt.Sprint(slices.Sorted(maps.Keys(content.Blocks.ByType()))), "[dynamic kept]")
	equal(t, "the provisioners", fmt.Sprint(len(r.Provisioners), r.Provisioners[0].Type), "1file")
	equal(t, "the lifecycle", fmt.Sprint(r.CreateBeforeDestroy, len(r.IgnoreChanges), len(r.ReplaceTriggeredBy)), "true 2 1")
}

func TestOverriddenSettingsAndValues(t *testing.T) {
	root := mustLoad(t, `
terraform {
  cloud {}
  required_providers {
    a = { source = "x/a", version = "1.0" }
    b = "2.0"
  }
}
variable "v" { default = {} }
locals { l = 1 }
-- override.tf --
terraform {
  backend "local" {}
  required_providers { a = { source = "y/a" } }
}
variable "v" { type = object({ n = optional(string, 1) }) }
locals { l = 2 }`, config.TreeOptions{})
	equal(t, "the backend", root.Backend.Type, "backend")
	equal(t, "the requirements", fmt.Sprint(root.Requirements()),
		"map[registry.opentofu.org/hashicorp/b:[2.0] registry.opentofu.org/y/a:[]]")
	equal(t, "the default", root.Variables["v"].Default.GetAttr("n"), cty.StringVal("1"))
	equal(t, "the local's file", root.Locals["l"].Range.Filename, "override.tf")
}
