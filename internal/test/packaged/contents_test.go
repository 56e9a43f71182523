// Package packaged tests what make dist ships.
package packaged

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

const checkout = "../../.."

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheBinaryStaysLean(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", "loam/cmd/loam").Output()
	check(t, err)
	if linked := len(strings.Fields(string(out))); linked >= 800 {
		t.Errorf("loam links %d packages beside Go's own, and must stay under 800", linked)
	}
}

// collectLicences runs the script for a program of the module in dir, and returns the files that it copied.
func collectLicences(t *testing.T, dir, program, system string) (files []string, output string, err error) {
	t.Helper()
	script, err := filepath.Abs(checkout + "/scripts/licenses.sh")
	check(t, err)
	to := t.TempDir()
	cmd := exec.Command(script, program, to)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0")
	out, err := cmd.CombinedOutput()
	return filesIn(t, to), string(out), err
}

func filesIn(t *testing.T, dir string) (files []string) {
	t.Helper()
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, name)
		}
		return err
	}))
	return files
}

func TestEachDependencyHasALicence(t *testing.T) {
	if _, output, err := collectLicences(t, checkout, "./cmd/loam", runtime.GOOS); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}

func TestLicencesAreThoseOfWhatIsLinked(t *testing.T) {
	module, err := txtar.ParseFile("testdata/licences.txtar")
	check(t, err)
	dir := t.TempDir()
	check(t, txtar.Write(module, dir))

	files, output, err := collectLicences(t, dir, ".", "linux")
	if !slices.Contains(files, "go@"+runtime.Version()+"/LICENSE") {
		t.Errorf("Go's own is not among %q", files)
	}
	files = slices.DeleteFunc(files, func(name string) bool { return strings.HasPrefix(name, "go@") })
	want := []string{"a.test/lib@v1.2.3/LICENSE.md", "a.test/lib@v1.2.3/NOTICE", "a.test/lib@v1.2.3/fork/COPYING"}
	if err != nil || !slices.Equal(files, want) {
		t.Errorf("got %q, want %q: %v: %s", files, want, err, output)
	}

	_, output, err = collectLicences(t, dir, ".", "windows")
	if err == nil || !strings.Contains(output, "a.test/bare@v1.0.0 has no licence") {
		t.Errorf("a module without a licence gave %v: %s", err, output)
	}
}
