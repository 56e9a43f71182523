package objects

import (
	"errors"
	"syscall"
)

// machine names the space in which this process's ID has meaning: one boot.
func machine() string {
	boot, _ := syscall.Sysctl("kern.bootsessionuuid") // without it, a dead holder's lease has to run out
	return boot
}

// hasEnded is true only where that is certain.
func hasEnded(pid int) bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
