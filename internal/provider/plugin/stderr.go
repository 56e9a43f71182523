package plugin

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
)

const (
	keptLines     = 40
	keptLineBytes = 500
)

var (
	panicLine = regexp.MustCompile(`^(panic: |fatal error: |SIG[A-Z]+: )`)
	logLine   = regexp.MustCompile(`^.{0,40}\[(TRACE|DEBUG|INFO|WARN|ERROR)\]`)
)

// stderrTail keeps what explains a provider's death: the start of a panic, or else its last lines.
// It leaves out logs, since providers log secrets.
type stderrTail struct {
	mu       sync.Mutex
	pending  []byte
	lines    []string
	panicked bool
	logging  bool // a log entry in plain text has been seen, and any later line may be part of one
}

func (t *stderrTail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for part := range bytes.Lines(data) {
		t.pending = append(t.pending, part[:min(len(part), keptLineBytes-len(t.pending))]...)
		if part[len(part)-1] == '\n' {
			t.add(bytes.TrimRight(t.pending, "\r\n"))
			t.pending = t.pending[:0]
		}
	}
	return len(data), nil
}

func (t *stderrTail) add(line []byte) {
	switch {
	case bytes.HasPrefix(line, []byte("{")):
	case logLine.Match(line):
		t.logging = true
	case t.panicked:
		if len(t.lines) < keptLines {
			t.lines = append(t.lines, string(line))
		}
	case panicLine.Match(line):
		t.panicked, t.lines = true, []string{string(line)}
	case !t.logging:
		t.lines = append(t.lines[max(0, len(t.lines)+1-keptLines):], string(line))
	}
}

func (t *stderrTail) report() (text string, panicked bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.Join(t.lines, "\n")), t.panicked
}
