// Package atomicfs puts files and folders in place in one step, so that no reader sees half of one.
package atomicfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"
)

// WriteFile replaces a file, and makes its folder if need be. Where path is a link, its target is replaced.
func WriteFile(path string, data []byte, mode fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return Build(path, func(draft string) error {
		file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		if err != nil {
			return err
		}
		_, err = file.Write(data)
		return errors.Join(err, file.Sync(), file.Close())
	})
}

// Build has create make a file, link or folder at a draft path, and then puts that in place of path.
// If create fails, path is as it was, and the folders made on the way to it are gone.
func Build(path string, create func(draft string) error) error { return Drafts{}.Build(path, create) }

// Build is the package's Build, with a draft that Sweep can find.
func (d Drafts) Build(path string, create func(draft string) error) (err error) {
	scratch, err := d.Scratch(path)
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	draft := filepath.Join(scratch, "new")
	if err := create(draft); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if os.Rename(draft, path) == nil {
		return nil
	}
	if !exists(path) || isFile(draft) && isFile(path) {
		return robustio.Rename(draft, path) // on Windows it waits for a reader, or a virus scanner, to let go
	}
	// A folder can neither replace nor be replaced in one step.
	old := filepath.Join(scratch, "old")
	if err := robustio.Rename(path, old); err != nil {
		return err
	}
	if err := robustio.Rename(draft, path); err != nil {
		return errors.Join(err, robustio.Rename(old, path))
	}
	return nil
}

// Scratch makes a temporary folder from which a draft can be renamed to path.
// It stands in a folder that exists already, so a failure has none to take back.
func (d Drafts) Scratch(path string) (string, error) {
	existing := filepath.Dir(path)
	for ; !exists(existing) && existing != filepath.Dir(existing); existing = filepath.Dir(existing) {
	}
	return os.MkdirTemp(existing, draftPrefix+d.Owner)
}

func isFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
