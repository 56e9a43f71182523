package provision

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/crypto/ssh"
)

// maxLine bounds both a line and the output that is kept for an error.
const maxLine = 8 << 10

// transcript turns a command's output into lines, and keeps its end.
type transcript struct {
	output func(string) // nil where nothing may be shown

	mu            sync.Mutex
	pending, tail []byte
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tail = append(t.tail, data...)
	t.tail = t.tail[max(0, len(t.tail)-maxLine):]
	for line := range bytes.Lines(data) {
		t.pending = append(t.pending, line...)
		if line[len(line)-1] == '\n' || len(t.pending) >= maxLine {
			t.flush()
		}
	}
	return len(data), nil
}

func (t *transcript) flush() {
	if len(t.pending) > 0 && t.output != nil {
		t.output(strings.TrimRight(string(t.pending), "\r\n"))
	}
	t.pending = t.pending[:0]
}

// endLine passes on a last line that had no line break.
func (t *transcript) endLine() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.flush()
}

// say adds a line of Loam's own.
func (t *transcript) say(format string, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.flush()
	if t.output != nil {
		t.output(fmt.Sprintf(format, args...))
	}
}

// redact returns what may be shown of an error that can name hosts or paths.
func (t *transcript) redact(err error) error {
	if err == nil || t.output != nil {
		return err
	}
	for inner := err; inner != nil; inner = errors.Unwrap(inner) {
		switch inner.(type) { //nolint:errorlint // this loop unwraps
		case *ssh.ExitError, *exec.ExitError, syscall.Errno, harmless:
			return inner
		}
	}
	return errors.New("the reason is not shown, since it may repeat a sensitive value")
}

// harmless is an error that repeats nothing of the user's.
type harmless string

func (h harmless) Error() string { return string(h) }

// quote returns what an error may repeat of the user's text.
func (t *transcript) quote(text string) string {
	if t.output == nil {
		return "(sensitive value)"
	}
	return text
}
