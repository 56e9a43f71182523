//go:build unix

package local

import (
	"errors"
	"os"
	"syscall"
)

// openFilesArePinned is false, since an open file can be renamed over or removed.
const openFilesArePinned = false

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	err = dir.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil // some network file systems cannot sync a folder
	}
	return err
}

func isNameless(file *os.File) bool {
	var info syscall.Stat_t
	return syscall.Fstat(int(file.Fd()), &info) == nil && info.Nlink == 0
}
