package store

import (
	"sync"
	"time"
)

// longestGathering is the most that a record is held back for others to join it.
const longestGathering = 50 * time.Millisecond

// batching lets the workers of an apply share requests to a remote journal. One request releases them all, and quick operations end
// a moment apart. If the first result left alone, the others would wait out its request, and then their own.
type batching struct {
	hurried chan struct{} // ends one gathering

	mu       sync.Mutex
	quickest time.Duration // of the requests so far; zero for a journal on this machine
	answered time.Time     // when the last append ended
	expected int           // the intents that it carried, and those that were in line by then
}

func (b *batching) sawRequest(began time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if took := time.Since(began); b.quickest == 0 || took < b.quickest {
		b.quickest = took
	}
}

func (b *batching) expect(intents int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.answered, b.expected = time.Now(), intents
}

// gather waits until the workers that the last append released are back with their next intents. It never takes longer than a
// request, and far less where that append is long past.
func (b *batching) gather(added <-chan struct{}, intents func() int) {
	b.mu.Lock()
	limit, expected := min(b.quickest, longestGathering), b.expected
	wait := limit / 5
	if expected > 0 {
		wait = max(wait, limit-time.Since(b.answered))
	}
	b.mu.Unlock()
	if limit == 0 {
		return
	}
	for deadline := time.After(wait); expected == 0 || intents() < expected; {
		select {
		case <-added:
		case <-b.hurried:
			return
		case <-deadline:
			return
		}
	}
}

// signal never waits. Its channel has room for one.
func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}
