package settings

import (
	"os"
	"strings"

	"loam/internal/host"
)

// Path returns the absolute form of a path in a setting, which may start with "~".
func Path(h host.Host, path string) string {
	if expanded, err := h.ExpandHome(path); err == nil {
		path = expanded
	}
	return h.Path(path)
}

// ReadFile reads the file that a setting names.
func ReadFile(h host.Host, path string) ([]byte, error) {
	data, err := os.ReadFile(Path(h, path))
	return data, h.AsGiven(path, err)
}

// TextOrFile returns an argument's text, or else what the file that its companion names holds, without surrounding space.
func TextOrFile(h host.Host, text, path string) (string, error) {
	if text != "" || path == "" {
		return text, nil
	}
	data, err := ReadFile(h, path)
	return strings.TrimSpace(string(data)), err
}
