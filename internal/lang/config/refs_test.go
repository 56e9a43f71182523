package config_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"loam/internal/addr"
	"loam/internal/lang/config"
)

func theResource(t *testing.T, archive string) *config.Resource {
	t.Helper()
	return mustLoad(t, archive, config.TreeOptions{}).Resources[addr.Resource{Type: "a", Name: "b"}]
}

func TestArgumentRefs(t *testing.T) {
	for name, c := range map[string]struct{ archive, want string }{
		"native": {`
resource "a" "b" {
  count = var.meta
  x     = [for v in var.x : module.m[v].out]
  lifecycle { prevent_destroy = var.meta }
  _ { count = var.escaped }
  dynamic "rule" {
    for_each = rule.outside
    content {
      dynamic "port" {
        for_each = rule.value
        iterator = p
        content { n = p.value + port.outside + rule.key }
      }
    }
  }
}`, "count:var.escaped rule:rule.outside rule:port.outside x:var.x x:module.m>out"},
		"json": {`-- main.tf.json --
{"resource": {"a": {"b": {
  "count": "${var.meta}",
  "x": {"//": "${var.comment}", "${var.key}": ["${module.m[count.index].out}"], "dynamic": {"a": {"b": "${var.plain}"}}},
  "dynamic": {"rule": {"for_each": "${var.rules}", "content": {
    "dynamic": [{"port": {"for_each": "${rule.value}", "iterator": "p", "content": {"n": "${p.value + var.n}"}}}]
  }}}
}}}}`, "rule:var.rules rule:var.n x:var.key x:module.m>out x:count.index x:var.plain"},
		"repeated json blocks": {`-- main.tf.json --
{"resource": {"a": {"b": {"rule": {"n": "${var.one}"}, "rule": {"n": "${var.two}"}}}}}`, "rule:var.one rule:var.two"},
		"overridden": {`
resource "a" "b" {
  count = var.meta
  x     = var.replaced
  y     = var.kept
  dynamic "rule" { for_each = var.replaced }
}
-- override.tf.json --
{"resource": {"a": {"b": {"x": 1, "rule": {"n": "${var.new}"}}}}}`, "rule:var.new y:var.kept"},
	} {
		t.Run(name, func(t *testing.T) {
			body := theResource(t, c.archive).Body
			byName := config.ArgumentRefs(body)
			var got []string
			for _, name := range slices.Sorted(maps.Keys(byName)) {
				for _, ref := range byName[name] {
					got = append(got, strings.TrimSuffix(name+":"+ref.String()+">"+ref.IndexedOutput, ">"))
				}
			}
			equal(t, "the references", strings.Join(got, " "), c.want)
			all, diags := config.BodyRefs(body)
			equal(t, "the number of BodyRefs", len(all), len(got))
			equal(t, "the errors", len(diags), 0)
		})
	}
}
