// Package testenv finds, builds and starts what tests need outside their own process.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Need returns the path of a program. Without it the test is skipped, or fails under CI=true.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		missing(t, program)
	}
	return path
}

func missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not installed, and under CI=true no test may be skipped", what)
	}
	t.Skipf("%s is not installed", what)
}

// RealMirror returns the filesystem mirror of the real providers that conda-forge installs beside terraform.
func RealMirror(t testing.TB) string {
	t.Helper()
	mirror := filepath.Join(filepath.Dir(Need(t, "terraform")), "..", "plugins")
	if _, err := os.Stat(filepath.Join(mirror, "registry.terraform.io")); err != nil {
		missing(t, "conda-forge's set of providers")
	}
	return mirror
}

// ProviderPath returns the executable of a provider, given as host/namespace/type, in an unpacked mirror.
func ProviderPath(t testing.TB, mirror, source string) string {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(mirror, source, "*", platform, "terraform-provider-*"))
	if len(found) == 0 {
		missing(t, "the provider "+source)
	}
	return found[0]
}
