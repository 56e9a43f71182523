package plan

import (
	"fmt"
	"strings"

	"loam/internal/lang/funcs"
)

// Reading is what one declaration learnt from a file or from a provider's function while it was planned.
type Reading struct {
	Reader string // the declaration's address in the configuration
	funcs.Reading
	Hold Hold
}

// Hold is how firmly an apply is held to a reading.
type Hold uint8

// The holds, the weakest first.
const (
	Noted     Hold = iota // not at all: it serves only to compare plans
	AtStart               // the file must be the same when the apply starts, but the apply may write it
	Unchanged             // the call must give the same result
)

// ReadingKey is the question that a reading answers.
type ReadingKey struct {
	Reader, Function, Paths string
	Arguments               funcs.Digest
}

// Key returns what a repetition of the reading has in common with it.
func (r Reading) Key() ReadingKey {
	return ReadingKey{r.Reader, r.Function, strings.Join(r.Paths, "\x00"), r.Arguments}
}

// Subject says in words what was read. It shows no secret.
func (r Reading) Subject() string {
	switch {
	case len(r.Paths) == 0:
		return "the result of " + r.Function
	case r.Secret:
		return "a file that " + r.Function + " reads"
	case len(r.Paths) > 1:
		return fmt.Sprintf("the set of files that match %q in %q", r.Paths[1], r.Paths[0])
	}
	return fmt.Sprintf("the file %q", r.Paths[0])
}
