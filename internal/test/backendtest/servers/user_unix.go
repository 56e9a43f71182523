//go:build unix

package servers

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
)

const nobody = 65534

// unprivileged gives up root for the command, and hands it its working folder.
func unprivileged(t testing.TB, cmd *exec.Cmd) {
	if os.Geteuid() != 0 {
		return
	}
	if err := os.Chown(cmd.Dir, nobody, nobody); err != nil {
		t.Fatal(err)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
}
