package unit

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/install/atomicfs"
	"loam/workers/internal/wire"
)

// A root's next unit may run on another machine. So the files that one writes in the folders of the root and its modules go along,
// such as the archive of a data source, and so does the lock file, which may not be committed.

// mostCarried bounds the bytes of one unit's files.
const mostCarried = 256 << 20

// listing holds the regular files by their absolute paths.
type listing map[string]fs.FileInfo

func (u *unit) listFiles() { u.files = u.list() }

// list passes over the data folders, and over those of other roots.
func (u *unit) list() listing {
	found, own, dirs := listing{}, u.root.Options.Host, map[string]bool{}
	for _, module := range u.project.Sources().Config.All() {
		dirs[own.Abs(module.Dir)] = true
	}
	for dir := range dirs {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // what cannot be read is not carried
			isApart := dirs[path] || u.estate.rootDirs[path] || filepath.Base(path) == ".terraform" || filepath.Base(path) == ".git"
			switch {
			case err != nil:
			case entry.IsDir() && path != dir && isApart:
				return fs.SkipDir
			case entry.Type().IsRegular() && entry.Name() != "errored.tfstate":
				if info, err := entry.Info(); err == nil {
					found[path] = info
				}
			}
			return nil
		})
	}
	return found
}

func (u *unit) collectFiles() diag.List {
	if u.files == nil {
		return nil
	}
	now, size := u.list(), int64(0)
	lockFile := u.root.Options.Host.Abs(".terraform.lock.hcl")
	for _, path := range slices.Sorted(maps.Keys(now)) {
		before, info := u.files[path], now[path]
		isNew := before == nil || before.Size() != info.Size() || !before.ModTime().Equal(info.ModTime())
		below, isInside := strings.CutPrefix(path, u.estate.top.Abs(".")+string(filepath.Separator))
		if !isInside || !isNew && (path != lockFile || u.Step != nil) {
			continue
		}
		if size += info.Size(); size > mostCarried {
			return diag.Warnf("Files stay on one worker", "This root has written more than %d MiB in its folders. Another worker will not "+
				"have %s, nor those after it by name.", mostCarried>>20, below)
		}
		if content, err := os.ReadFile(path); err == nil {
			u.result.Files = append(u.result.Files, wire.File{Path: filepath.ToSlash(below), Mode: info.Mode(), Content: content})
		}
	}
	return nil
}

// restore leaves a file alone that is already so, since other roots may be reading it.
func restore(top host.Host, file wire.File) error {
	if !filepath.IsLocal(file.Path) {
		return errors.New("a file to carry over is outside the checkout")
	}
	path := top.Abs(file.Path)
	if present, err := os.ReadFile(path); err == nil && bytes.Equal(present, file.Content) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfs.WriteFile(path, file.Content, file.Mode)
}
