package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

// watchSignals cancels the context at the first interrupt, and ends the process at the second.
// That loses no recorded result, since the journal holds each as soon as it is known.
func (s *session) watchSignals(parent context.Context) (context.Context, func()) {
	// Asking for SIGPIPE turns a closed output into a failed write, which must not end an apply.
	// Ignoring it would do that too, but providers and provisioners would inherit it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	ctx, cancel := context.WithCancel(parent)
	interrupts := make(chan os.Signal, 2)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-interrupts
		cancel()
		fmt.Fprint(s.stderr, "\nInterrupt received. Waiting for the operations under way to end, so that their results are kept.\n"+
			"Interrupt again to exit at once.\n")
		<-interrupts
		s.mu.Lock()
		for _, kill := range slices.Backward(s.killers) {
			kill()
		}
		fmt.Fprint(s.stderr, "\nTwo interrupts received: exiting at once. The next command names any operation that was left in doubt.\n")
		os.Exit(exitError)
	}()
	return ctx, cancel
}
