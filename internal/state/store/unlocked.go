package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"loam/internal/state"
	"loam/internal/state/backend"
)

// Only a lock proves that a journal's writer has ended. Where either run has none, a store writes nothing until it has something to
// change, and then only if the journal stands still. Should it be wrong, the run that it overtakes leaves its results as strays.

const (
	// beatPeriod is how often a run without a lock adds an empty record to its journal.
	beatPeriod = 1500 * time.Millisecond
	// quietPeriod is how long a journal must stand still for its writer to count as ended.
	quietPeriod = 5 * time.Second
)

var errAnotherRun = errors.New("another run is at work on this state, or has changed it since this one read it, " +
	"and no lock keeps the two apart. Nothing was written. Wait for that run to end, and try again")

// sighting is the journal as Open found it.
type sighting struct {
	lengths    map[string]int
	quietUntil time.Time // zero without a journal
}

func sight(segments []backend.Segment) *sighting {
	seen := &sighting{lengths: map[string]int{}}
	for _, segment := range segments {
		seen.lengths[segment.Name], seen.quietUntil = len(segment.Data), time.Now().Add(quietPeriod)
	}
	return seen
}

// hasLock reports whether this run keeps out others that ask for the lock.
func (s *Store) hasLock() bool { return s.options.Lock && s.workspace.CanLock() }

// takeOver comes before each write. The first time, it makes the journal this run's own. No snapshot is under way then.
func (s *Store) takeOver() error {
	s.takingOver.Do(func() {
		switch {
		case s.options.ReadOnly:
			s.takeOverErr = errReadOnly
		case s.seen != nil:
			s.takeOverErr = s.takeOverIfQuiet()
		}
		if s.takeOverErr == nil {
			s.ownsJournal = true
		}
	})
	return s.takeOverErr
}

func (s *Store) takeOverIfQuiet() error {
	time.Sleep(time.Until(s.seen.quietUntil))
	data, segments, err := s.readUnlocked(s.ctx)
	switch {
	case err != nil:
	case !maps.Equal(sight(segments).lengths, s.seen.lengths) || hashOf(data) != s.stored.SHA256:
		err = errAnotherRun
	case len(segments) > 0:
		err = s.saveRecovered(false)
	}
	if err != nil {
		return s.cannotSave(err)
	}
	return nil
}

func (s *Store) beat() {
	s.mu.Lock()
	idle := s.segment == nil || s.failure != nil
	s.mu.Unlock()
	if !idle {
		_ = s.commit(record{}, false) // a failure stops the next operation
	}
}

// checkUnchanged stands in for a conditional write under -lock=false. It leaves out a backend with no room for a journal,
// which need not give back the very bytes that it took.
func (s *Store) checkUnchanged(next *snapshotName) error {
	if s.options.Lock || s.journals.hasNoRoom() {
		return nil
	}
	data, err := s.workspace.Read(s.ctx)
	if err == nil && !slices.Contains([]string{s.stored.SHA256, s.attempted, next.SHA256}, hashOf(data)) {
		return fmt.Errorf("%w, and -lock=false let it", backend.ErrChanged)
	}
	s.attempted = next.SHA256
	return err
}

// HasMetWriter reports whether a closed store has failed because another had written the state meanwhile.
func (s *Store) HasMetWriter() bool { return errors.Is(s.saveErr, backend.ErrChanged) }

func isOvertaken(err error) bool {
	return errors.Is(err, backend.ErrFenced) || errors.Is(err, backend.ErrChanged)
}

// leaveStrays hands the next run what no snapshot has, in a segment of its own: whoever overtook this run may have removed the others.
func (s *Store) leaveStrays() {
	s.mu.Lock()
	open := s.sortedDoubts()
	for _, at := range s.created {
		if object := s.state.Get(at); object != nil {
			open = append(open, strayOf(state.Entry{Addr: at, Object: object}))
		}
	}
	header := s.header(open)
	s.mu.Unlock()
	if len(open) > 0 {
		segment := s.journals.newSegment(nil, newChain())
		segment.add(encodeRecord(header, s.options.Encryption))
		_ = segment.flushAll(s.ctx) // the rescue file has them too
	}
}
