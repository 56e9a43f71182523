package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/engine/eval"
	"loam/internal/host"
	"loam/internal/lang/config"
)

// sourcesOf returns an archive's files. Text before the first file is main.tf.
func sourcesOf(archive string) map[string][]byte {
	parsed := txtar.Parse([]byte(archive))
	sources := map[string][]byte{}
	if len(parsed.Comment) > 0 {
		sources["main.tf"] = parsed.Comment
	}
	for _, file := range parsed.Files {
		sources[filepath.FromSlash(file.Name)] = file.Data
	}
	return sources
}

func loadSources(sources map[string][]byte, options config.TreeOptions) (*config.Tree, diag.List) {
	loader := config.NewLoader(config.SnapshotFiles(sources))
	loader.Query = true
	if options.Evaluate == nil {
		unset := func(*config.Variable) (cty.Value, diag.List) { return cty.NilVal, nil }
		options.Evaluate = eval.NewEarly(host.Host{}, "", "", unset).Value
	}
	return loader.Tree(".", options)
}

func mustLoad(t *testing.T, archive string, options config.TreeOptions) *config.Tree {
	t.Helper()
	tree, diags := loadSources(sourcesOf(archive), options)
	if diags.HasErrors() {
		t.Fatal(diags.Errs())
	}
	return tree
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// loadCases returns the archives in testdata/load by name. A line "=== name" starts each.
func loadCases(t *testing.T) map[string]string {
	paths, _ := filepath.Glob(filepath.Join("testdata", "load", "*.txt"))
	cases := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range strings.Split("\n"+string(text), "\n=== ")[1:] {
			name, archive, _ := strings.Cut(c, "\n")
			cases[strings.TrimSuffix(filepath.Base(path), ".txt")+"/"+name] = archive
		}
	}
	if len(cases) == 0 {
		t.Fatal("no cases found")
	}
	return cases
}

// TestDiagnostics wants exactly the diagnostics that the files name, each on its line: "#E summary" or "#W summary".
func TestDiagnostics(t *testing.T) {
	expectation := regexp.MustCompile(`#([EW] [^#]*)`)
	for name, archive := range loadCases(t) {
		t.Run(name, func(t *testing.T) {
			sources := sourcesOf(archive)
			var got, want []string
			for path, text := range sources {
				for i, line := range strings.Split(string(text), "\n") {
					for _, match := range expectation.FindAllStringSubmatch(line, -1) {
						want = append(want, fmt.Sprintf("%s:%d %s", path, i+1, strings.TrimSpace(match[1])))
					}
				}
			}
			_, diags := loadSources(sources, config.TreeOptions{})
			for _, d := range diags {
				if d.Subject == nil || d.Detail == "" {
					t.Fatalf("no place or no detail: %v", d)
				}
				severity := map[hcl.DiagnosticSeverity]string{hcl.DiagError: "E", hcl.DiagWarning: "W"}[d.Severity]
				got = append(got, fmt.Sprintf("%s:%d %s %s", d.Subject.Filename, d.Subject.Start.Line, severity, d.Summary))
			}
			slices.Sort(got)
			slices.Sort(want)
			if !slices.Equal(got, want) {
				t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		})
	}
}
