package config_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"loam/internal/addr"
	"loam/internal/lang/config"
	"loam/internal/test/configtest"
	"loam/internal/test/valuetest"
)

// removalBySearch tries every removed block.
func removalBySearch(g *config.Graph, resource addr.ConfigResource) (best *config.Removed) {
	for _, tree := range g.Root.All() {
		for i, removal := range tree.Removals {
			from := removal.From
			from.Module = tree.Path.Join(from.Module.Static()).Unkeyed()
			switch repeated := slices.ContainsFunc(tree.Removals[:i], func(r *config.Removed) bool { return r.From == removal.From }); {
			case repeated || !from.Touches(resource):
			case !removal.Destroy:
				return removal
			case best == nil || best.From.IsModule():
				best = removal
			}
		}
	}
	return best
}

func TestRemovalAsASearchDoes(t *testing.T) {
	for seed := range uint64(200) {
		s := valuetest.New(seed)
		blocks := func(prefixes ...string) (text string) {
			for range s.IntN(6) {
				from := valuetest.Pick(s, prefixes...) + valuetest.Pick(s, "x.a", "module.o", "module.o.x.a", "module.o.module.p")
				text += fmt.Sprintf("removed {\n from = %s\n lifecycle { destroy = %t }\n}\n", from, s.IntN(4) > 0)
			}
			return text
		}
		g := configtest.Graph(t, blocks("", "module.m.")+"module \"m\" { source = \"./m\" }\n-- m/main.tf --\n"+blocks(""))
		for _, outer := range []string{"", "module.m."} {
			for text := range strings.FieldsSeq("x.a x.b module.o.x.a module.o.x.b module.o.module.p.x.a module.p.x.a") {
				at := configtest.Instance(t, outer+text).Config()
				if got, want := g.Root.Removal(at), removalBySearch(g, at); got != want {
					t.Fatalf("seed %d: %s has %v, want %v", seed, at, got, want)
				}
			}
		}
	}
}

func TestImportsAreTheLastDependencies(t *testing.T) {
	g := configtest.Graph(t, `
import {
  to = module.m.x.a[1]
  id = "1"
}
import {
  to = module.m.x.a[0]
  id = "0"
}
provider "x" {}
module "m" { source = "./m" }
-- m/main.tf --
resource "x" "a" { count = length([x.b]) + 1 }
resource "x" "b" {}
`)
	node := g.Resource(configtest.Instance(t, "module.m.x.a").Config())
	if len(node.Imports) != 2 || !slices.Equal(node.Deps[len(node.Deps)-2:], node.Imports) {
		t.Errorf("%v does not end in %v", node.Deps, node.Imports)
	}
}
