package testenv

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"
)

const platform = runtime.GOOS + "_" + runtime.GOARCH

// Mirror returns a filesystem mirror that holds version 1.0.0 of loam.test/loam/fake, legacy, newest, sim and old.
// Tests share it and must not change it.
func Mirror(t testing.TB) string {
	t.Helper()
	mirror, err := BuildMirror()
	if err != nil {
		t.Fatal(err)
	}
	return mirror
}

// OnlyFrom returns a CLI configuration that installs providers from this mirror alone.
func OnlyFrom(mirror string) []byte {
	return fmt.Appendf(nil, "provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror)
}

// BuildMirror is Mirror for TestMain. The working directory must be inside Loam's module, or one that requires it.
func BuildMirror() (string, error) { return buildOnce() }

var buildOnce = sync.OnceValues(func() (string, error) {
	const folder = "loam/internal/test/testprovider/"
	const fake, legacy, newest, sim = folder + "fake", folder + "legacy", folder + "newest", folder + "sim/plugin"
	// The build IDs cover all that goes into the programs, so a mirror never changes once it is there.
	module, err := goCommand("list", "-m", "-f", "{{.Dir}}", "loam") // another module lacks what the providers need
	if err != nil {
		return "", err
	}
	inLoam := "-C=" + string(bytes.TrimSpace(module))
	ids, err := goCommand("list", inLoam, "-deps", "-export", "-f", "{{.BuildID}}", fake, legacy, newest, sim)
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	mirror := filepath.Join(cache, "loam-test-providers", fmt.Sprintf("%.8x", sha256.Sum256(ids)))
	if err := os.MkdirAll(filepath.Dir(mirror), 0o755); err != nil {
		return "", err
	}
	unlock, err := lockedfile.MutexAt(mirror + ".lock").Lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	if _, err := os.Stat(mirror); err == nil {
		return mirror, nil
	}
	for name, source := range map[string]string{"fake": fake, "legacy": legacy, "newest": newest, "sim": sim, "old": sim} {
		program := filepath.Join(mirror+".new", "loam.test", "loam", name, "1.0.0", platform, "terraform-provider-"+name+"_v1.0.0")
		if runtime.GOOS == "windows" {
			program += ".exe"
		}
		if _, err := goCommand("build", inLoam, "-buildvcs=false", "-ldflags=-s -w", "-o", program, source); err != nil {
			return "", err
		}
	}
	return mirror, os.Rename(mirror+".new", mirror)
})

func goCommand(args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("go", args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("building the test providers: %w\n%s", err, &stderr)
	}
	return out, nil
}
