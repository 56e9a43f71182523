package local

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"loam/internal/state/backend"
	"loam/internal/test/backendtest"
)

func TestContract(t *testing.T) {
	backendtest.Run(t, backendtest.Subject{NoForceUnlock: true, New: func(t *testing.T) backend.Backend {
		t.Chdir(t.TempDir())
		return &Backend{}
	}})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run does what a command does: lock, read, write each text, unlock.
func run(t *testing.T, b Backend, texts ...string) {
	t.Helper()
	w, err := b.Open(t.Context(), backend.DefaultWorkspace)
	check(t, err)
	check(t, w.Lock(t.Context(), backend.LockInfo{ID: "1"}))
	_, err = w.Read(t.Context())
	check(t, err)
	for _, text := range texts {
		check(t, w.Write(t.Context(), []byte(text)))
	}
	check(t, w.Unlock(t.Context()))
}

func wantFiles(t *testing.T, want ...string) {
	t.Helper()
	got, _ := filepath.Glob("*")
	for i, name := range got {
		data, _ := os.ReadFile(name)
		got[i] += "=" + string(data)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the files are %q, want %q", got, want)
	}
}

func TestFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	run(t, Backend{})
	wantFiles(t)
	run(t, Backend{}, "1")
	run(t, Backend{}, "2", "3")
	wantFiles(t, "terraform.tfstate=3", "terraform.tfstate.backup=1")
	run(t, Backend{StateOut: "out", Backup: "old"}, "4")
	wantFiles(t, "old=3", "out=4", "terraform.tfstate=3", "terraform.tfstate.backup=1")
	check(t, os.Symlink("out", "link"))
	run(t, Backend{State: "link", Backup: NoBackup}, "5")
	wantFiles(t, "link=5", "old=3", "out=5", "terraform.tfstate=3", "terraform.tfstate.backup=1")
}

func TestAWaitingTerraformStillHasTheStateFile(t *testing.T) {
	t.Chdir(t.TempDir())
	run(t, Backend{}, "1")
	waiting, err := os.Open(stateName)
	check(t, err)
	defer waiting.Close()
	run(t, Backend{}, "22", "3")
	if data, _ := readAll(waiting); string(data) != "3" || !names(stateName, waiting) {
		t.Errorf("its file holds %q; still the state: %v", data, names(stateName, waiting))
	}
}
