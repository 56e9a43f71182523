package local

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"
)

// WriteFile replaces a file atomically and durably, and makes its folder if need be. The path comes from a host's Path.
func WriteFile(path string, data []byte, mode fs.FileMode) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, mode) // a device, such as /dev/null, must stay one
	}
	dir, _ := filepath.Split(path) // not cleaned, since "link/.." need not be "."
	dir = cmp.Or(dir, ".")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	temp := path + ".tmp-" + rand.Text()[:8]
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	err = errors.Join(fill(file, data), file.Close())
	if err == nil {
		err = robustio.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
		return err
	}
	return syncDir(dir)
}

func fill(file *os.File, data []byte) error {
	if _, err := file.WriteAt(data, 0); err != nil {
		return err
	}
	if err := file.Truncate(int64(len(data))); err != nil {
		return err
	}
	return file.Sync()
}

func modeOf(path string) fs.FileMode {
	if info, err := os.Stat(path); err == nil {
		return info.Mode().Perm()
	}
	return 0o666
}

// replaceLocked stores data so that the path names a whole and locked file at every moment.
//
// A Terraform that waits for the lock keeps its descriptor, and later reads and writes through it.
// After a plain rename it would apply to a file that has no name, and lose all that it creates.
// So a stand-in takes the path only while the first file is rewritten, and then gives it back.
func (w *workspace) replaceLocked(data []byte) error {
	dir, temp, aside := filepath.Dir(w.path), w.path+".tmp", w.path+".aside"
	_, _ = os.Remove(temp), os.Remove(aside) // left by a crash, if there at all
	standIn, err := openShared(temp, os.O_CREATE|os.O_EXCL, modeOf(w.path))
	if err != nil {
		return err
	}
	canReturn := os.Link(w.path, aside) == nil
	err = errors.Join(tryLock(standIn), fill(standIn, data))
	if err == nil {
		err = os.Rename(temp, w.path)
	}
	if err != nil {
		_, _, _ = standIn.Close(), os.Remove(temp), os.Remove(aside)
		return err
	}
	first := w.held
	w.held = standIn
	err = syncDir(dir)
	if err == nil && canReturn && fill(first, data) == nil && os.Rename(aside, w.path) == nil {
		w.held = first
		return retire(standIn, syncDir(dir))
	}
	_ = os.Remove(aside) // the stand-in stays: the state is safe in it
	return retire(first, err)
}

// retiredText makes a Terraform that waited on a file which has lost its name stop, and say why.
const retiredText = `{"version":999,"terraform_version":"or Loam, which replaced the file while this run waited for its lock. ` +
	`Nothing is wrong: run the command again"}`

// retire closes a file that is no longer the state. After syncErr a power cut could make it the state again.
func retire(file *os.File, syncErr error) error {
	if syncErr == nil && isNameless(file) {
		_, _ = file.WriteAt([]byte(retiredText), 0) // a courtesy, on a file that nobody can open
		_ = file.Truncate(int64(len(retiredText)))
	}
	return errors.Join(syncErr, file.Close())
}

// openShared goes through os.Root, which on Windows lets an open file be removed.
func openShared(path string, flag int, mode fs.FileMode) (*os.File, error) {
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(filepath.Base(path), os.O_RDWR|flag, mode)
}

// names reports whether the path leads to the open file.
func names(path string, file *os.File) bool {
	named, err := os.Stat(path)
	open, openErr := file.Stat()
	return err == nil && openErr == nil && os.SameFile(named, open)
}
