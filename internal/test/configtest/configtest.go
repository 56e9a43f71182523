// Package configtest turns text into what the tests of the packages above config need.
package configtest

import (
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"loam/internal/addr"
	"loam/internal/lang/config"
)

// Graph loads a txtar archive whose leading text is main.tf.
func Graph(t testing.TB, text string) *config.Graph {
	t.Helper()
	archive := txtar.Parse([]byte(text))
	files := map[string][]byte{"main.tf": archive.Comment}
	for _, file := range archive.Files {
		files[file.Name] = file.Data
	}
	tree, diags := config.NewLoader(config.SnapshotFiles(files)).Tree(".", config.TreeOptions{})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	g, diags := config.NewGraph(tree)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return g
}

// Instance parses an address.
func Instance(t testing.TB, text string) addr.Instance {
	t.Helper()
	at, err := addr.ParseInstance(text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

// Everything returns the set of all nodes.
func Everything(g *config.Graph) config.NodeSet { return g.Upstream(g.Nodes...) }
