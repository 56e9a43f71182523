package lockfile

import (
	_ "embed"
	"maps"
	"strings"
	"testing"
)

//go:embed testdata/golden.lock.hcl
var golden string

func TestGoldenFile(t *testing.T) {
	file, diags := Parse(Name, []byte(golden))
	if got := string(file.Format()); diags != nil || got != golden {
		t.Errorf("%v\n%s", diags, got)
	}
}

func TestBadFilesAreRefusedWithTheirPlace(t *testing.T) {
	const good = "provider \"a.b/c/d\" { version = \"1.0.0\" }\n"
	for text, want := range map[string]string{
		good + good:                                   "locked twice",
		`provider "c/d" { version = "1.0.0" }`:        "Invalid provider in the lock file",
		`provider "a.b/c/d" {}`:                       `"version" is required`,
		`provider "a.b/c/d" { version = "../../x" }`:  "Invalid version in the lock file",
		"<<<<<<< HEAD\n" + good:                       "Argument or block definition required",
		strings.Replace(golden, "later:kept", "x", 1): "Invalid checksum in the lock file",
	} {
		if _, diags := Parse(Name, []byte(text)); !diags.HasErrors() || !strings.Contains(diags.Error(), want) || diags[0].Subject == nil {
			t.Errorf("%q: got %v, want %q", text, diags, want)
		}
	}
}

func FuzzFileSurvivesWriting(f *testing.F) {
	f.Add(golden)
	f.Add("provider \"É.example/c/d\" {\n version = 1\n constraints = \"$${x}\\n\"\n hashes = [\"a:\\\"\", null]\n}")
	f.Add("module \"a\" {}")
	f.Fuzz(func(t *testing.T, text string) {
		if first, diags := Parse(Name, []byte(text)); !diags.HasErrors() {
			if second, diags := Parse(Name, first.Format()); diags.HasErrors() || !maps.EqualFunc(first, second, Entry.Equal) {
				t.Errorf("%v\n%s", diags, first.Format())
			}
		}
	})
}
