package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Event is a point in the course of a call. Each call has Begin and then, unless it is killed, one of the others.
type Event string

// The events.
const (
	Begin   Event = "begin"
	Done    Event = "done"
	Failed  Event = "failed"
	Refused Event = "refused" // see ErrRefused
	Stopped Event = "stopped" // by Stop, or because the client went away
)

// Call is a line of calls.log: "OP EVENT NAME ID", with "-" for what is empty. A create has its ID once it is made.
type Call struct {
	Op       string
	Event    Event
	Name, ID string
}

// Calls returns the record, in the order in which things happened.
func (c Cloud) Calls() ([]Call, error) {
	data, err := os.ReadFile(filepath.Join(string(c), "calls.log"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var calls []Call
	for line := range strings.Lines(string(data)) {
		words := strings.Fields(line)
		if len(words) != 4 {
			return nil, fmt.Errorf("calls.log has the damaged line %q", line)
		}
		for i, word := range words {
			words[i], _ = url.PathUnescape(word)
			if word == "-" {
				words[i] = ""
			}
		}
		calls = append(calls, Call{words[0], Event(words[1]), words[2], words[3]})
	}
	return calls, nil
}

// record appends with one unbuffered write, so that lines neither mix nor get lost with the process.
func (c Cloud) record(call *Call, event Event) error {
	if err := os.MkdirAll(string(c), 0o755); err != nil {
		return err
	}
	log, err := os.OpenFile(filepath.Join(string(c), "calls.log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(log, call.Op, event, cmp.Or(url.PathEscape(call.Name), "-"), cmp.Or(url.PathEscape(call.ID), "-"))
	return errors.Join(err, log.Close())
}

// Faults are what a configuration asks to go wrong.
type Faults struct {
	FailOn string // OP or OP:MODE
	Delay  string
}

// Do records a call and does its work, which may fill in call.ID. Files in the folder steer it.
// They are named KIND.OP.NAME, or KIND.OP for every name, and win over the faults:
//
//	delay  holds a duration, such as 200ms, to wait before the work
//	hold   the work waits for as long as the file exists; if it holds "after", the reply waits instead
//	fail   holds the mode: "" fails before the work, "once" too and removes the file,
//	       "after" does the work and then fails, "crash" does the work and then panics
func (c Cloud) Do(ctx context.Context, call *Call, faults Faults, work func() error) error {
	if err := c.record(call, Begin); err != nil {
		return err
	}
	err := c.steer(ctx, call, faults, work)
	event := Failed
	switch {
	case err == nil:
		event = Done
	case errors.Is(err, ErrRefused):
		event = Refused
	case errors.Is(err, context.Canceled):
		event = Stopped
	}
	return errors.Join(err, c.record(call, event))
}

func (c Cloud) steer(ctx context.Context, call *Call, faults Faults, work func() error) error {
	if delay, file := c.control("delay", call); file != "" {
		faults.Delay = delay
	}
	if faults.Delay != "" {
		duration, err := time.ParseDuration(faults.Delay)
		if err := cmp.Or(err, sleep(ctx, duration)); err != nil {
			return err
		}
	}
	if err := c.hold(ctx, call, ""); err != nil {
		return err
	}
	op, mode, _ := strings.Cut(faults.FailOn, ":")
	content, file := c.control("fail", call)
	if file != "" {
		op, mode = call.Op, content
	}
	failure := fmt.Errorf("%s of %s failed on demand", call.Op, call.Name)
	switch {
	case op != call.Op:
		failure = nil
	case mode == "once" && file != "":
		return errors.Join(failure, os.Remove(file))
	case mode != "after" && mode != "crash":
		return failure
	}
	if err := work(); err != nil {
		return err
	}
	if failure != nil && mode == "crash" {
		panic(failure)
	}
	return cmp.Or(c.hold(ctx, call, "after"), failure)
}

func (c Cloud) hold(ctx context.Context, call *Call, when string) error {
	for {
		if content, file := c.control("hold", call); file == "" || content != when {
			return nil
		}
		if err := sleep(ctx, 5*time.Millisecond); err != nil {
			return err
		}
	}
}

// control returns the content and path of the file that steers the call, if there is one.
func (c Cloud) control(kind string, call *Call) (content, file string) {
	for _, name := range []string{kind + "." + call.Op + "." + call.Name, kind + "." + call.Op} {
		if data, err := os.ReadFile(c.path("", name)); err == nil {
			return strings.TrimSpace(string(data)), c.path("", name)
		}
	}
	return "", ""
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
