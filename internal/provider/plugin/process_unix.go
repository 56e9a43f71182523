//go:build unix

package plugin

import (
	"os"
	"syscall"
)

// killFamily ends the process and, where it leads a group, its descendants.
func killFamily(p *os.Process) {
	_ = syscall.Kill(-p.Pid, syscall.SIGKILL)
	_ = p.Kill()
}
