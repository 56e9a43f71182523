package host_test

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"loam/internal/host"
)

func TestPaths(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the paths are Unix's")
	}
	h := host.New("/root/a", []string{"HOME=/first", "HOME=/home/u"})
	for path, want := range map[string]string{".": "/root/a", "b": "/root/a/b", "link/../c": "/root/a/link/../c", "/d": "/d", "": ""} {
		if got := h.Path(path); got != want {
			t.Errorf("Path(%q) = %q, want %q", path, got, want)
		}
	}
	for path, want := range map[string]string{"~": "/home/u", "~/x": "/home/u/x", "a/~": "a/~", "~other/x": ""} {
		if got, err := h.ExpandHome(path); got != want || (err != nil) != (want == "") {
			t.Errorf("ExpandHome(%q) = %q, %v, want %q", path, got, err, want)
		}
	}
	_, err := os.Open(h.Path("absent"))
	if got := h.AsGiven("absent", err).Error(); got != "open absent: no such file or directory" {
		t.Errorf("the error is %q", got)
	}
}

func TestCommandSeesOnlyItsHost(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the program is a shell script")
	}
	t.Setenv("LEAK", "from the process")
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "tell"), []byte("#!/bin/sh\necho \"$PWD,$OWN,$LEAK\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	h := host.New(dir, []string{"PATH=" + dir, "OWN=mine"})
	for _, name := range []string{"tell", "./tell"} {
		if out, err := h.Command(t.Context(), name).Output(); string(out) != dir+",mine,\n" {
			t.Errorf("%s printed %q, %v", name, out, err)
		}
	}
	if err := h.Command(t.Context(), "sh").Run(); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("a program outside the host's PATH gave %v", err)
	}
}

func TestProxy(t *testing.T) {
	choose := host.New("", []string{"https_proxy=http://proxy.test:1", "NO_PROXY=near.test"}).Proxy()
	for address, proxied := range map[string]bool{"https://far.test": true, "https://near.test": false, "http://far.test": false} {
		request, _ := http.NewRequest(http.MethodGet, address, nil)
		if proxy, err := choose(request); err != nil || (proxy != nil) != proxied {
			t.Errorf("%s goes through %v, %v", address, proxy, err)
		}
	}
}
