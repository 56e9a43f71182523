package objects

import (
	"context"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"
)

// An append counts only if the lock's next holder will see it. A check of the lock after the append's answer proves that, at the
// price of a second round trip. A check right behind the append's request does too, given three things:
//
//   - The append is answered within longestOverlap of its start, and so at most that long after the lock was seen to be held.
//   - The journal already has a segment, the anchor, that the next holder is sure to find.
//   - A holder that finds any segment lists the journal again, once it has had the lock for settlingTime.
//
// No two clocks need to agree on the time, only roughly on the length of a second.
const (
	longestOverlap = 400 * time.Millisecond
	settlingTime   = 500 * time.Millisecond
)

// putAppend stores an append. The function that it returns then says whether the append counts.
func (w *workspace) putAppend(ctx context.Context, segment string, object Object, data []byte) (checkLock func() error, err error) {
	var (
		requests atomic.Int32
		once     sync.Once
		early    chan error
	)
	anchor, began := w.anchor.Load(), time.Now()
	_, err = object.Put(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) {
		requests.Add(1)
		once.Do(func() {
			if anchor != nil {
				early = make(chan error, 1)
				go func() { early <- w.checkLock(ctx) }()
			}
		})
	}}), data, Any)
	took := max(time.Since(began), time.Since(began.Round(0))) // only wall time runs on while a machine sleeps
	once.Do(func() {})
	proven := early != nil && <-early == nil && requests.Load() == 1 && took <= longestOverlap && w.anchor.Load() == anchor
	return func() error {
		if !proven {
			if err := w.checkLock(ctx); err != nil {
				return err
			}
		}
		w.anchor.Store(&segment)
		return nil
	}, err
}

func (w *workspace) dropAnchor(segment string) {
	if anchor := w.anchor.Load(); anchor != nil && *anchor == segment {
		w.anchor.CompareAndSwap(anchor, nil)
	}
}

// listSettled lists the journal, with every append that counted for an earlier holder of the lock.
func (w *workspace) listSettled(ctx context.Context) ([]string, error) {
	var unsettled time.Duration
	if h := w.held.Load(); h != nil {
		unsettled = settlingTime - time.Since(h.taken)
	}
	settled := time.After(unsettled)
	keys, err := w.store.List(ctx, w.place.Journal)
	if err != nil || len(keys) == 0 || unsettled <= 0 {
		return keys, err
	}
	select {
	case <-settled:
		return w.store.List(ctx, w.place.Journal)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
