package store

import (
	"sync"
	"time"
)

// longestGathering is the most that a record is held back for others to join it.
const longestGathering = 40 * time.Millisecond

// batching lets the workers of an apply share requests to a remote journal. One request releases them all, and quick operations end
// a moment apart. If the first result left alone, the others would wait out its request, and then their own.
type batching struct {
	mu       sync.Mutex
	quickest time.Duration // of the requests so far; zero for a journal on this machine
	widest   int           // the most operations that were under way at once
}

func (b *batching) sawRequest(took time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.quickest == 0 || took < b.quickest {
		b.quickest = took
	}
}

func (b *batching) sawRunning(operations int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.widest = max(b.widest, operations)
}

// gather waits while records keep coming, until each worker has its next intent in line. It never takes longer than a request.
func (b *batching) gather(added <-chan struct{}, intents func() int) {
	b.mu.Lock()
	limit, workers := min(b.quickest, longestGathering), b.widest
	b.mu.Unlock()
	if limit == 0 {
		return
	}
	for deadline := time.After(limit); intents() < workers; {
		select {
		case <-added:
		case <-time.After(limit / 4):
			return
		case <-deadline:
			return
		}
	}
}
