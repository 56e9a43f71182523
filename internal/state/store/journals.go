package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"loam/internal/state/backend"
	"loam/internal/state/backend/local"
)

// journals knows where each segment is: with the state, or on this machine if the backend has no room.
type journals struct {
	shared   backend.Journal
	local    backend.Journal
	localDir string // as it is shown
	marker   string // the file that says that localDir has been explained
	batching batching
	travels  bool // see Options.JournalMustTravel

	mu         sync.Mutex
	homes      map[string]backend.Journal
	generation uint64
	noRoom     bool
	wroteLocal bool
}

func newJournals(workspace backend.Workspace, options Options) *journals {
	sum := sha256.Sum256([]byte(workspace.String()))
	dir := filepath.Join(cmp.Or(options.DataDir, ".terraform"), "journal", fmt.Sprintf("%x", sum[:8]))
	path := options.Host.Path(dir)
	return &journals{
		shared: workspace, local: local.NewJournal(path), localDir: dir, marker: path + ".explained", homes: map[string]backend.Journal{},
		batching: batching{hurried: make(chan struct{}, 1)}, travels: options.JournalMustTravel,
	}
}

// mayFallBack reports whether an error only says that the journal belongs on this machine.
func (j *journals) mayFallBack(err error) bool {
	return errors.Is(err, backend.ErrNoJournal) && !j.travels
}

// explain adds the remedy where the backend has no room.
func explain(err error) error {
	if errors.Is(err, backend.ErrNoJournal) {
		return fmt.Errorf("%w, without which no other machine could take over; "+
			"let these credentials list, write and delete beside the state", err)
	}
	return err
}

// read returns the segments of both places, oldest first. It runs before anything is written.
func (j *journals) read(ctx context.Context) ([]backend.Segment, error) {
	var all []backend.Segment
	clear(j.homes)
	for _, home := range []backend.Journal{j.shared, j.local} {
		began := time.Now()
		segments, err := home.Segments(ctx)
		if err == nil && home.IsRemote() {
			j.batching.sawRequest(began)
		}
		if j.mayFallBack(err) {
			j.noRoom = true
		} else if err != nil {
			return nil, explain(err)
		}
		for _, segment := range segments {
			number, _, _ := strings.Cut(segment.Name, "-")
			if generation, err := strconv.ParseUint(number, 10, 32); err == nil {
				j.homes[segment.Name], j.generation = home, max(j.generation, generation)
				all = append(all, segment)
			}
		}
	}
	slices.SortFunc(all, func(a, b backend.Segment) int { return cmp.Compare(a.Name, b.Name) })
	return all, nil
}

// chain tells apart the segments of runs that may be at work side by side. Runs that hold the lock take turns, and share lockedChain.
type chain string

const lockedChain chain = ""

func newChain() chain { return chain(backend.NewID()[:8]) }

func chainOf(segment string) chain {
	if parts := strings.SplitN(segment, "-", 3); len(parts) == 3 {
		return chain(parts[2])
	}
	return lockedChain
}

// newSegment picks a name that sorts last, and that a run which has lost the lock cannot pick too.
func (j *journals) newSegment(previous *segment, in chain) *segment {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.generation++
	name := strings.TrimSuffix(fmt.Sprintf("%010d-%.8s-%s", j.generation, backend.NewID(), in), "-")
	g := &segment{name: name, journals: j, previous: previous, added: make(chan struct{}, 1)}
	g.writeEnded.L, g.syncEnded.L = &g.mu, &g.mu
	return g
}

// create writes a segment's first bytes, and returns where they went.
func (j *journals) create(ctx context.Context, name string, data []byte) (backend.Journal, error) {
	j.mu.Lock()
	home := j.shared
	if j.noRoom {
		home, j.wroteLocal = j.local, true
	}
	j.homes[name] = home // even a write that fails can leave something to remove
	j.mu.Unlock()
	err := home.Append(ctx, name, 0, data)
	if !j.mayFallBack(err) {
		return home, explain(err)
	}
	j.mu.Lock()
	j.noRoom = true
	j.mu.Unlock()
	return j.create(ctx, name, data)
}

func (j *journals) usedLocal() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.wroteLocal
}

func (j *journals) hasNoRoom() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.noRoom
}

func (j *journals) count() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.homes)
}

// removeBefore removes the segments older than keep, or all if it is nil. The oldest goes first,
// so that what is left after a crash never lacks its end.
func (j *journals) removeBefore(ctx context.Context, keep *segment) error {
	j.mu.Lock()
	homes := maps.Clone(j.homes)
	j.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(homes)) {
		if keep != nil && name >= keep.name {
			break
		}
		if err := homes[name].Remove(ctx, name); err != nil {
			return err
		}
		j.mu.Lock()
		delete(j.homes, name)
		j.mu.Unlock()
	}
	return nil
}

// alreadyExplained is false the first time that it is asked about a working folder and a state.
func (j *journals) alreadyExplained() bool {
	marker, err := os.OpenFile(j.marker, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		_ = marker.Close()
	}
	return errors.Is(err, fs.ErrExist)
}
