package servers

import (
	"os/exec"
	"testing"
)

// unprivileged has nothing to do: pg_ctl gives up an administrator's rights itself.
func unprivileged(testing.TB, *exec.Cmd) {}
