package internal_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Each package, with those below its folder, imports only from earlier rows.
var layers = [][]string{
	{"addr", "diag", "graph", "textfile", "value", "version"},
	{"nesting"},
	{"config", "format", "funcs", "schema", "state"},
	{"expr", "moves", "provider", "backend"},
	{"plan", "install", "encryption"},
	{"event", "expect", "causes", "traps", "eval", "lifecycle", "order", "store", "plugin", "builtin", "provision"},
	{"genconfig", "timing", "view"},
	{"engine"},
	{"moduletest"},
	{"cli"},
	{"bench", "crashtest", "generated", "testenv", "testprovider", "toolchain"},
}

// What the layers would allow, but the design does not.
var apart = [][2]string{{"eval", "state"}, {"eval", "plan"}, {"lifecycle", "config"}}

func TestLayers(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", "{{.ImportPath}} {{join .Imports \" \"}}", "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	family := func(path string) (name string, layer int) {
		name, _, _ = strings.Cut(strings.TrimPrefix(path, "loam/internal/"), "/")
		return name, slices.IndexFunc(layers, func(row []string) bool { return slices.Contains(row, name) })
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		name, layer := family(paths[0])
		if strings.Contains(paths[0], "test") && name != "moduletest" || paths[0] == "loam/internal" || layer == len(layers)-1 {
			continue // they serve tests
		} else if layer < 0 {
			t.Errorf("%s has no layer", paths[0])
		}
		for _, imported := range paths[1:] {
			other, otherLayer := family(imported)
			if strings.HasPrefix(imported, "loam/") && other != name && (otherLayer >= layer || slices.Contains(apart, [2]string{name, other})) {
				t.Errorf("%s imports %s", paths[0], imported)
			}
			if strings.HasPrefix(imported, "google.golang.org/protobuf") && name != "plugin" {
				t.Errorf("%s sees protobuf", paths[0])
			}
		}
	}
}
