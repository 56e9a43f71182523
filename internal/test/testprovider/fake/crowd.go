package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// errCrowdedOut is no error to whoever asked: the object seems to be gone.
var errCrowdedOut = errors.New("crowded out")

// admit counts a call as under way until leave is called. The cloud's file crowded.OP holds the most that this process may have
// at once. One more fails. If the file goes on with the word "missing" it finds no object, and with "waits" all take turns.
func (s *session) admit(op string) (leave func(), err error) {
	content, err := os.ReadFile(filepath.Join(string(s.cloud()), "crowded."+op))
	if err != nil {
		return func() {}, nil
	}
	var most int64
	var mode string
	_, _ = fmt.Sscan(string(content), &most, &mode) // the mode is optional
	if mode == "waits" {
		s.turn.Lock()
		return s.turn.Unlock, nil
	}
	switch {
	case s.crowd.Add(1) <= most:
	case mode == "missing":
		err = errCrowdedOut
	default:
		err = errors.New("too many calls at once")
	}
	return func() { s.crowd.Add(-1) }, err
}
