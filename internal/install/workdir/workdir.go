// Package workdir lets the installers work on absolute paths, and still speak of relative ones.
package workdir

import (
	"path/filepath"
	"strings"

	"loam/internal/host"
)

// Physical returns the host with the links in its folder resolved. Its paths still lead to the same place once cleaned.
func Physical(h host.Host) host.Host {
	if dir, err := filepath.EvalSymlinks(h.Dir()); err == nil && h.Dir() != "" {
		return h.In(dir)
	}
	return h
}

// Relative makes an error name the paths in the host's folder as they are seen from there.
func Relative(h host.Host, err error) error {
	if err == nil || h.Dir() == filepath.Dir(h.Dir()) || h.Dir() == "" {
		return err
	}
	return relativeError{err, h.Dir() + string(filepath.Separator)}
}

type relativeError struct {
	error
	prefix string
}

func (e relativeError) Error() string { return strings.ReplaceAll(e.error.Error(), " "+e.prefix, " ") }
func (e relativeError) Unwrap() error { return e.error }
