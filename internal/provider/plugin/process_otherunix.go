//go:build unix && !linux

package plugin

import (
	"os/exec"
	"strconv"
	"syscall"
)

// isolate gives the provider a session, not just a group: in a background group it would freeze on reading the terminal.
func isolate(interactive bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: !interactive}
}

// tether leaves a shell waiting on a pipe that only Loam holds. If the pipe closes without a line, Loam has died.
// Before this, during the handshake, a provider without its reader dies of SIGPIPE.
func tether(pid int) (release func(), err error) {
	watchdog := exec.Command("/bin/sh", "-c", `read -r line || kill -s KILL -- "-$0" "$0"`, strconv.Itoa(pid))
	watchdog.SysProcAttr, watchdog.Env = isolate(false), []string{}
	pipe, err := watchdog.StdinPipe()
	if err != nil {
		return nil, err
	}
	return func() {
		_, _ = pipe.Write([]byte("\n"))
		_ = watchdog.Wait()
	}, watchdog.Start()
}
