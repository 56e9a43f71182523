package unit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"loam/internal/engine"
	"loam/workers/internal/depot"
	"loam/workers/internal/wire"
)

// trail is a project.Trail in the depot: numbered footprints without gaps. A try that finds its next number taken has met another:
// a later one, or an earlier one that was paused.
type trail struct {
	depot  *depot.Depot
	folder string
	try    int

	writing sync.Mutex // held for a write, and guards next and err
	next    int
	err     error // why the trail cannot be relied on

	mu      sync.Mutex
	pending []engine.Mark
}

var errOvertaken = errors.New("another try of this step has been at work meanwhile")

func (t *trail) item(number int) wire.Item[wire.Footprint] {
	return wire.Item[wire.Footprint](fmt.Sprintf("%s/%08d", t.folder, number))
}

func (t *trail) Earlier(ctx context.Context) (marks []engine.Mark, isClaimed bool, err error) {
	for ; ; t.next++ {
		footprint, err := t.item(t.next).Read(ctx, t.depot)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return marks, t.next > 0, nil
		case err != nil:
			t.err = err
		case footprint.Try > t.try:
			t.err = errOvertaken
		}
		if t.err != nil {
			return nil, false, t.err
		}
		marks = append(marks, footprint.Marks...)
	}
}

func (t *trail) Claim(context.Context) error {
	t.err = t.write(nil)
	return t.err
}

func (t *trail) Yield() { t.err = errOvertaken }

// Add lets the marks that come during one write share the next.
func (t *trail) Add(mark engine.Mark) error {
	t.mu.Lock()
	t.pending = append(t.pending, mark)
	t.mu.Unlock()
	t.writing.Lock()
	defer t.writing.Unlock()
	t.mu.Lock()
	marks := t.pending
	t.pending = nil
	t.mu.Unlock()
	if t.err == nil && marks != nil {
		t.err = t.write(marks)
	}
	return t.err
}

// write is never cancelled, since an interrupt must not cost an action that has ended its mark.
func (t *trail) write(marks []engine.Mark) error {
	err := t.item(t.next).Create(context.Background(), t.depot, wire.Footprint{Try: t.try, Marks: marks})
	if t.next++; errors.Is(err, fs.ErrExist) {
		return errOvertaken
	}
	return err
}
