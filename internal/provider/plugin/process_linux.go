package plugin

import "syscall"

// isolate gives the provider a session, not just a group: in a background group it would freeze on reading the terminal.
func isolate(interactive bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: !interactive, Pdeathsig: syscall.SIGKILL}
}

// tether has nothing to add to Pdeathsig.
func tether(int) (release func(), err error) { return func() {}, nil }
