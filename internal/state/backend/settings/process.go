package settings

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"loam/internal/host"
)

// This file is the only one in which a backend looks at the process's environment, and it takes no value from there.

// ProcessOnlyError refuses a project whose variable a library would take from the process instead. It quotes neither value.
type ProcessOnlyError struct{ Reader, Variable string }

func (e *ProcessOnlyError) Error() string {
	return fmt.Sprintf("%s reads %s from Loam's own environment, and this project has another value for it. "+
		"Give both the same value, or run Loam on this project alone", e.Reader, e.Variable)
}

// SameAsProcess fails unless the host and the process agree on each variable. The reader is the library that insists.
func SameAsProcess(h host.Host, reader string, variables ...string) error {
	for _, name := range variables {
		if h.Getenv(name) != os.Getenv(name) {
			return &ProcessOnlyError{reader, name}
		}
	}
	return nil
}

// AllSameAsProcess is SameAsProcess for a library that hands the whole environment to a program.
func AllSameAsProcess(h host.Host, reader string) error {
	var names []string
	for _, pair := range slices.Concat(h.Environ(), os.Environ()) {
		if name, _, _ := strings.Cut(pair, "="); name != "PWD" {
			names = append(names, name)
		}
	}
	return SameAsProcess(h, reader, names...)
}
