package store

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"time"

	"loam/internal/state/backend"
)

// segment writes one part of the journal with group commit: whoever gets to write or to sync does
// so for all who wait. Writing goes on during a sync, so a result never waits for an fsync.
type segment struct {
	name     string
	journals *journals

	mu      sync.Mutex
	pending []byte
	intents int           // among the pending records
	added   chan struct{} // tells the writer that more is pending
	length  int64         // written and pending
	err     error         // after which nothing more is written, since the segment would have a gap

	written    int64
	writing    bool
	writeEnded sync.Cond // on mu

	synced    int64
	syncErr   error // results are still written after it
	syncing   bool
	syncEnded sync.Cond // on mu

	// These belong to whoever is writing.
	previous *segment        // is flushed before this one is begun
	gap      error           // why an earlier segment lacks its end
	home     backend.Journal // set by the first write
}

// add queues an encoded record, and returns the offset of its end.
func (g *segment) add(line []byte, encodeErr error) int64 { return g.addIntents(0, line, encodeErr) }

// addIntents is add for a record that opens that many intents.
func (g *segment) addIntents(intents int, line []byte, encodeErr error) int64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pending, g.length, g.err = append(g.pending, line...), g.length+int64(len(line)), cmp.Or(g.err, encodeErr)
	g.intents += intents
	signal(g.added)
	return g.length
}

func (g *segment) pendingIntents() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.intents
}

func (g *segment) flushAll(ctx context.Context) error { return g.flush(ctx, g.add(nil, nil), true) }

// flush returns once the bytes up to end would outlive the process or, if durable, the machine.
func (g *segment) flush(ctx context.Context, end int64, durable bool) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.written < end {
		switch {
		case g.writing:
			g.writeEnded.Wait()
		case g.err != nil:
			return g.err
		default:
			g.write(ctx)
		}
	}
	for durable && g.synced < end {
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
	g.mu.Lock()
	written := g.written
	g.mu.Unlock()
	err := g.home.Sync(ctx, g.name)
	g.mu.Lock()
	g.syncing, g.syncErr = false, err
	if err == nil {
		g.synced = written
	}
	g.syncEnded.Broadcast()
}

// write sends all that is pending. It is called with mu held, and lets go of it meanwhile.
func (g *segment) write(ctx context.Context) {
	g.writing = true
	g.mu.Unlock()
	g.finishPrevious(ctx)
	g.journals.batching.gather(g.added, g.pendingIntents)
	g.mu.Lock()
	batch, offset, intents, err := g.pending, g.written, g.intents, g.err
	if intents > 0 { // they would begin in the place of operations whose results are missing
		err = cmp.Or(err, g.gap)
	}
	g.pending, g.intents = nil, 0
	g.mu.Unlock()
	if err == nil {
		err = g.append(ctx, offset, batch)
	}
	g.mu.Lock()
	g.writing, g.err = false, cmp.Or(g.err, err)
	if err == nil {
		g.written += int64(len(batch))
	}
	g.journals.batching.expect(intents + g.intents)
	g.writeEnded.Broadcast()
}

func (g *segment) finishPrevious(ctx context.Context) {
	if previous := g.previous; previous != nil {
		_ = previous.flushAll(ctx) // its own writers hear of a failure
		previous.mu.Lock()
		g.previous, g.gap = nil, cmp.Or(previous.err, previous.gap)
		previous.mu.Unlock()
	}
}

func (g *segment) append(ctx context.Context, offset int64, batch []byte) (err error) {
	began := time.Now()
	if offset == 0 {
		g.home, err = g.journals.create(ctx, g.name, batch)
	} else {
		err = g.home.Append(ctx, g.name, offset, batch)
	}
	if err == nil && g.home.IsRemote() {
		g.journals.batching.sawRequest(began)
	}
	return err
}
