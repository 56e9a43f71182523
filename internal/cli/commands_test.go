package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/mattn/go-shellwords"

	"loam/internal/host"
)

func TestEachCommandIsDocumentedAndItsExamplesParse(t *testing.T) {
	reference, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range commands() {
		if !strings.Contains(string(reference), "`"+c.name) {
			t.Errorf("docs/commands.md lacks %q", c.name)
		}
		if !strings.Contains(c.example, "loam "+c.name) {
			t.Errorf("%q has no example", c.name)
		}
		for _, line := range strings.Split(c.example, "loam ")[1:] {
			line, _, _ = strings.Cut(line, "\n")
			words, err := shellwords.Parse(line)
			shown, args, found := commands().find(words)
			if err != nil || !found {
				t.Errorf("%q is no command", line)
				continue
			}
			flags, _ := shown.prepare(newSession(host.Host{}, loam()))
			if diags := shown.parse("loam", flags, args); diags.HasErrors() {
				t.Errorf("%q: %s", line, diags)
			}
		}
	}
}

func TestADeletedFolderStopsOnlyWhatNeedsIt(t *testing.T) {
	stay := func(string) error { return nil }
	for args, want := range map[string]int{"version": exitOK, "-help": exitOK, "fmt": exitError, "-chdir=" + t.TempDir() + " fmt": exitOK} {
		if got := Run(host.Host{}, stay, "loam", strings.Fields(args)); got != want {
			t.Errorf("loam %s exits with %d, want %d", args, got, want)
		}
	}
}
