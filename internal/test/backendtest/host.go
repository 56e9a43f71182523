package backendtest

import (
	"os"
	"path/filepath"
	"testing"
)

// Poisoned is what Poison gives a variable. It is no address, file, number or choice.
const Poisoned = "poisoned"

// Poison gives the process wrong values for the variables, and an empty folder, until the test ends.
func Poison(t *testing.T, variables ...string) {
	t.Chdir(t.TempDir())
	for _, name := range variables {
		t.Setenv(name, Poisoned)
	}
}

// Folder returns a new folder that holds the files, which may also be run.
func Folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		OK(t, os.MkdirAll(filepath.Dir(path), 0o755))
		OK(t, os.WriteFile(path, []byte(text), 0o700))
	}
	return dir
}
