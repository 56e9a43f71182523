package store

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"loam/internal/state/backend"
)

// segment writes one part of the journal with group commit: whoever gets to write or to sync does
// so for all who wait. Writing goes on during a sync, so a result never waits for an fsync.
type segment struct {
	name     string
	journals *journals

	mu      sync.Mutex
	pending []byte
	length  int64 // written and pending
	err     error // after which nothing more is written, since the segment would have a gap

	synced    int64
	syncErr   error // results are still written after it
	syncing   bool
	syncEnded sync.Cond // on mu

	writeMu  sync.Mutex
	previous *segment        // is flushed before this one is begun
	home     backend.Journal // set by the first write
	written  atomic.Int64
}

// add queues an encoded record, and returns the offset of its end.
func (g *segment) add(line []byte, encodeErr error) int64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pending, g.length, g.err = append(g.pending, line...), g.length+int64(len(line)), cmp.Or(g.err, encodeErr)
	return g.length
}

func (g *segment) broken(err error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.err = cmp.Or(g.err, err)
	return g.err
}

func (g *segment) flushAll(ctx context.Context) error { return g.flush(ctx, g.add(nil, nil), true) }

// flush returns once the bytes up to end would outlive the process or, if durable, the machine.
func (g *segment) flush(ctx context.Context, end int64, durable bool) error {
	err := g.write(ctx, end)
	if err != nil || !durable {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.synced < end {
		switch {
		case g.syncErr != nil:
			return g.syncErr // an fsync that is repeated can succeed although the bytes are gone
		case g.syncing:
			g.syncEnded.Wait()
		default:
			g.sync(ctx)
		}
	}
	return nil
}

// sync is called with mu held, and lets go of it meanwhile.
func (g *segment) sync(ctx context.Context) {
	g.syncing = true
	g.mu.Unlock()
	runtime.Gosched() // lets the workers that are about to write share this sync
	written := g.written.Load()
	err := g.home.Sync(ctx, g.name)
	g.mu.Lock()
	g.syncing, g.syncErr = false, err
	if err == nil {
		g.synced = written
	}
	g.syncEnded.Broadcast()
}

func (g *segment) write(ctx context.Context, end int64) (err error) {
	g.writeMu.Lock()
	defer g.writeMu.Unlock()
	offset := g.written.Load()
	if offset >= end {
		return nil
	}
	if g.previous != nil {
		_ = g.previous.flushAll(ctx) // its own writers hear of a failure
		g.previous = nil
	}
	g.mu.Lock()
	batch, err := g.pending, g.err
	g.pending = nil
	g.mu.Unlock()
	switch {
	case err != nil:
	case offset == 0:
		g.home, err = g.journals.create(ctx, g.name, batch)
	default:
		err = g.home.Append(ctx, g.name, offset, batch)
	}
	if err != nil {
		return g.broken(err)
	}
	g.written.Add(int64(len(batch)))
	return nil
}
