package objects

import (
	"context"
	"errors"
	"net/http/httptrace"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"loam/internal/host"
	"loam/internal/state/backend"
	"loam/internal/test/backendtest"
)

const roundTrip = 50 * time.Millisecond

// far is a store across a network, where an append can be slow to arrive.
type far struct {
	*memory
	appendTakes time.Duration
}

type farCell struct {
	Object
	takes time.Duration
}

func (f *far) Object(key string) Object { return farCell{f.memory.Object(key), f.appendTakes} }

func (f *far) Place(name string) Place {
	place := f.memory.Place(name)
	place.Locks[0] = farCell{place.Locks[0], roundTrip}
	return place
}

func (c farCell) Get(ctx context.Context) (Content, error) {
	time.Sleep(c.takes)
	return c.Object.Get(ctx)
}

func (c farCell) Put(ctx context.Context, data []byte, condition Version) (Version, error) {
	if trace := httptrace.ContextClientTrace(ctx); trace != nil {
		trace.WroteRequest(httptrace.WroteRequestInfo{})
	}
	time.Sleep(c.takes)
	return c.Object.Put(ctx, data, condition)
}

func (f *far) holder(t *testing.T) (backend.Workspace, backend.LockInfo) {
	w, _ := New(host.Host{}, f).Open(t.Context(), backend.DefaultWorkspace)
	t.Cleanup(func() { _ = w.Close() })
	info := backend.NewLockInfo("test", "")
	backendtest.OK(t, w.Lock(t.Context(), info))
	return w, info
}

func TestAnAppendAndItsCheckShareARoundTrip(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &far{newMemory(), roundTrip}
		w, _ := f.holder(t)
		takes := func(segment string, offset int64, trips time.Duration) {
			t.Helper()
			began := time.Now()
			backendtest.OK(t, w.Append(t.Context(), segment, offset, []byte("a")))
			if took := time.Since(began); took != trips*roundTrip {
				t.Errorf("it took %s, not %d round trips", took, trips)
			}
		}
		takes("1", 0, 2)
		takes("1", 1, 1)
		takes("2", 0, 1)
		backendtest.OK(t, w.Remove(t.Context(), "1"))
		takes("2", 1, 1)
		backendtest.OK(t, w.Remove(t.Context(), "2"))
		takes("3", 0, 2)
	})
}

func TestTheNextHolderSeesEachAppendThatCounted(t *testing.T) {
	outcomes := map[bool]int{}
	for _, before := range []string{"", "a"} {
		for appendTakes := roundTrip; appendTakes < 2*settlingTime; appendTakes += roundTrip {
			for brokenAfter := time.Millisecond; brokenAfter < 4*roundTrip; brokenAfter += roundTrip {
				synctest.Test(t, func(t *testing.T) {
					f := &far{newMemory(), roundTrip}
					old, info := f.holder(t)
					if before != "" {
						backendtest.OK(t, old.Append(t.Context(), "1", 0, []byte(before)))
					}
					f.appendTakes = appendTakes
					outcome := make(chan error)
					go func() { outcome <- old.Append(t.Context(), "1", int64(len(before)), []byte("b")) }()

					time.Sleep(brokenAfter)
					next := f.handle(t)
					backendtest.OK(t, next.ForceUnlock(t.Context(), info.ID))
					backendtest.OK(t, next.Lock(t.Context(), backend.NewLockInfo("test", "")))
					segments, err := next.Segments(t.Context())
					backendtest.OK(t, err)
					seen := len(segments) == 1 && strings.HasSuffix(string(segments[0].Data), "b")
					err = <-outcome
					outcomes[err == nil]++
					if !errors.Is(err, backend.ErrFenced) && (err != nil || !seen) {
						t.Errorf("an append of %s, with the lock broken after %s, gave %v; the journal is %q",
							appendTakes, brokenAfter, err, segments)
					}
				})
			}
		}
	}
	if outcomes[true] == 0 || outcomes[false] == 0 {
		t.Errorf("the outcomes were %v", outcomes)
	}
}
