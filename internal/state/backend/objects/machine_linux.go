package objects

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"syscall"
)

// machine names the space in which this process's ID has meaning: one boot, and one container.
func machine() string {
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, namespaceErr := os.Readlink("/proc/self/ns/pid")
	host, hostErr := os.Hostname()
	if errors.Join(bootErr, namespaceErr, hostErr) != nil {
		return ""
	}
	return fmt.Sprintf("%.16x", sha256.Sum256(append(boot, namespace+host...)))
}

// hasEnded is true only where that is certain. A process that nobody has waited for has ended too.
func hasEnded(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // another user's may be hidden
	return bytes.Contains(status, []byte("\nState:\tZ")) || errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}
