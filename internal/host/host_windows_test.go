package host_test

import (
	"testing"

	"loam/internal/host"
)

func TestWindowsPaths(t *testing.T) {
	h := host.New(`C:\root\a`, nil)
	for path, want := range map[string]string{
		`b`: `C:\root\a\b`, `../b`: `C:\root\b`, `\b`: `C:\b`, `/b/c`: `C:\b\c`, `c:b`: `C:\root\a\b`, `c:`: `C:\root\a`,
		`D:b`: `D:b`, `D:/b`: `D:\b`, `\\server\share\b`: `\\server\share\b`,
	} {
		if got := h.Abs(path); got != want {
			t.Errorf("Abs(%q) = %q, want %q", path, got, want)
		}
	}
}
