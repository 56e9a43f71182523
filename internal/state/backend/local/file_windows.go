package local

import (
	"errors"
	"math"
	"os"

	"golang.org/x/sys/windows"
)

// openFilesArePinned holds unless the file system, and everyone who has the file open, allow otherwise.
const openFilesArePinned = true

// tryLock locks one byte far beyond any state's end. A lock on Windows also bars reading, and so one on the whole file
// would fail every reader that takes none. It still excludes a tool that locks the whole file.
func tryLock(file *os.File) error {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, &windows.Overlapped{Offset: math.MaxUint32 - 1})
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return errHeld
	}
	return err
}

// syncDir has no counterpart on Windows, where NTFS logs renames itself.
func syncDir(string) error { return nil }

func isNameless(file *os.File) bool {
	var info windows.ByHandleFileInformation
	return windows.GetFileInformationByHandle(windows.Handle(file.Fd()), &info) == nil && info.NumberOfLinks == 0
}
