package cli

import (
	"context"
	"errors"
	"io"
	"strings"

	"golang.org/x/term"

	"loam/internal/project"
	"loam/internal/view/style"
)

// canAsk reports whether questions are allowed.
func (s *session) canAsk() bool { return s.input && !s.json }

// ask shows the question and reads one line.
func (s *session) ask(ctx context.Context, question project.Question) (string, error) {
	if !s.canAsk() {
		return "", errors.New("input is switched off")
	}
	s.view().Flush()
	s.printf("%s\n", s.paint(style.Bold, question.Text))
	if question.Detail != "" {
		s.printf("  %s\n\n", strings.ReplaceAll(style.Escape(strings.TrimSpace(question.Detail)), "\n", "\n  "))
	}
	s.printf("  Enter a value: ")
	defer s.printf("\n")

	read := func() ([]byte, error) { return readLine(s.stdin) }
	if fd := int(s.stdin.Fd()); question.Secret && term.IsTerminal(fd) {
		if saved, err := term.GetState(fd); err == nil {
			defer func() { _ = term.Restore(fd, saved) }() // an interrupt must not leave the echo off
		}
		read = func() ([]byte, error) { return term.ReadPassword(fd) }
	}
	if s.typing == nil || len(s.typing) > 0 { // a line for a question that was withdrawn answers no other
		typing := make(chan typed, 1)
		s.typing = typing
		go func() {
			line, err := read()
			typing <- typed{line, err}
		}()
	}
	select {
	case t := <-s.typing:
		s.typing = nil
		return strings.TrimSuffix(string(t.line), "\r"), t.err
	case <-ctx.Done():
		return "", errors.New("interrupted")
	}
}

// typed is the result of reading a line.
type typed struct {
	line []byte
	err  error
}

// readLine takes one byte at a time, so that it consumes nothing meant for a later reader.
func readLine(r io.Reader) ([]byte, error) {
	var line []byte
	for next := make([]byte, 1); ; line = append(line, next[0]) {
		if _, err := io.ReadFull(r, next); err != nil && len(line) == 0 {
			return nil, err
		} else if err != nil || next[0] == '\n' {
			return line, nil
		}
	}
}

// approves asks for a "yes". Without one it says why not, or prints cancelled, and the command fails.
func (s *session) approves(ctx context.Context, question project.Question, remedy, cancelled string) bool {
	approved, diags := project.Confirm(ctx, console{s}, question, remedy)
	if diags != nil {
		s.report(diags)
		s.exitCode = exitError
	} else if !approved {
		s.cancel(cancelled)
	}
	return approved
}

// cancel ends a command that was not approved.
func (s *session) cancel(message string) {
	s.view().Line(message)
	s.exitCode = exitError
}
