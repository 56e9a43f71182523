// Package retry repeats a backend's calls that fail for a passing reason. The contract makes every repeat harmless.
package retry

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"loam/internal/state/backend"
)

// Policy says how often to repeat a call. The pause doubles from First up to Longest.
type Policy struct {
	Retries        int
	First, Longest time.Duration
}

// Patient rides out a failure of about half a minute.
func Patient() Policy {
	return Policy{Retries: 7, First: 250 * time.Millisecond, Longest: 15 * time.Second}
}

// attemptLimit ends a call that a silent network would leave waiting for ever.
const attemptLimit = 10 * time.Minute

// longestAsked bounds the pause that a server can ask for.
const longestAsked = 5 * time.Minute

type passing struct {
	error
	asked time.Duration // the least pause before the repeat
}

func (p passing) Unwrap() error { return p.error }

// Passing marks an error that a repeat may cure. No other is repeated.
func Passing(err error) error { return passing{error: err} }

// IfStatus marks err if the HTTP status says to try again.
func IfStatus(status int, header http.Header, err error) error {
	if status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 500 && status != http.StatusNotImplemented {
		return passing{err, After(header)}
	}
	return err
}

// After returns the pause that a response's Retry-After asks for, in seconds or by a date. It is zero without one.
func After(header http.Header) (pause time.Duration) {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		pause = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(text); err == nil {
		pause = time.Until(date)
	}
	return min(max(pause, 0), longestAsked)
}

// IfNetwork marks err if a connection failed or broke. A name that does not exist and a bad certificate are final.
func IfNetwork(err error) error {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		return err
	}
	if _, ok := errors.AsType[*net.OpError](err); ok || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return Passing(err)
	}
	return err
}

// Transport is IfNetwork for an HTTP client's error. It also drops the URL, whose query may hold a secret.
func Transport(err error) error {
	failure, ok := errors.AsType[*url.Error](err)
	if !ok {
		return IfNetwork(err)
	} else if failure.Timeout() {
		return Passing(failure.Err)
	}
	return IfNetwork(failure.Err)
}

// Do repeats a call while it fails for a passing reason. Each attempt has a context of its own, which ends with it.
func (p Policy) Do(ctx context.Context, call func(context.Context) error) error {
	for left, pause := p.Retries, p.First; ; left, pause = left-1, min(2*pause, p.Longest) {
		attempt, cancel := context.WithTimeout(ctx, attemptLimit)
		err := call(attempt)
		cancel()
		failure, again := errors.AsType[passing](err)
		if !again || left <= 0 {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(max(pause, failure.asked) + rand.N(pause/4+1)):
		}
	}
}

// Fetch is Do for a call with a result.
func Fetch[T any](ctx context.Context, p Policy, call func(context.Context) (T, error)) (result T, err error) {
	err = p.Do(ctx, func(ctx context.Context) error {
		result, err = call(ctx)
		return err
	})
	return result, err
}

// Wrap returns b with the policy applied to it and to its workspaces.
func (p Policy) Wrap(b backend.Backend) backend.Backend { return retrying{b, p} }

type retrying struct {
	backend.Backend
	Policy
}

func (b retrying) Workspaces(ctx context.Context) ([]string, error) {
	return Fetch(ctx, b.Policy, b.Backend.Workspaces)
}

func (b retrying) Open(ctx context.Context, name string) (backend.Workspace, error) {
	w, err := b.Backend.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	return workspace{w, b.Policy}, nil
}

type workspace struct {
	backend.Workspace
	Policy
}

func (w workspace) Read(ctx context.Context) ([]byte, error) {
	return Fetch(ctx, w.Policy, w.Workspace.Read)
}

func (w workspace) Write(ctx context.Context, data []byte) error {
	return w.Do(ctx, func(ctx context.Context) error { return w.Workspace.Write(ctx, data) })
}

func (w workspace) Delete(ctx context.Context) error { return w.Do(ctx, w.Workspace.Delete) }

func (w workspace) Lock(ctx context.Context, info backend.LockInfo) error {
	return w.Do(ctx, func(ctx context.Context) error { return w.Workspace.Lock(ctx, info) })
}

func (w workspace) Unlock(ctx context.Context) error { return w.Do(ctx, w.Workspace.Unlock) }

func (w workspace) ForceUnlock(ctx context.Context, id string) error {
	return w.Do(ctx, func(ctx context.Context) error { return w.Workspace.ForceUnlock(ctx, id) })
}

func (w workspace) Segments(ctx context.Context) ([]backend.Segment, error) {
	return Fetch(ctx, w.Policy, w.Workspace.Segments)
}

func (w workspace) Append(ctx context.Context, segment string, offset int64, data []byte) error {
	return w.Do(ctx, func(ctx context.Context) error { return w.Workspace.Append(ctx, segment, offset, data) })
}

func (w workspace) Remove(ctx context.Context, segment string) error {
	return w.Do(ctx, func(ctx context.Context) error { return w.Workspace.Remove(ctx, segment) })
}
