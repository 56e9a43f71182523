package local

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// tryLock takes an open file description lock. It excludes Terraform's fcntl lock, but unlike
// that it survives when the process closes another descriptor, as file("terraform.tfstate") does.
func tryLock(file *os.File) error {
	err := unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		return errHeld
	}
	return err
}
