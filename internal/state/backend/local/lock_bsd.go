//go:build unix && !linux

package local

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// tryLock uses flock, which on macOS and the BSDs excludes Terraform's fcntl lock, and belongs to the descriptor.
func tryLock(file *os.File) error {
	err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return errHeld
	}
	return err
}
