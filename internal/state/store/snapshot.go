package store

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"loam/internal/addr"
	"loam/internal/state"
	"loam/internal/state/backend"
	"loam/internal/version"
)

// Save implements state.Recorder. An intent that is still open has lost its call, and is now in doubt.
func (s *Store) Save(next *state.State) error {
	return s.replace(next.Clone(), keepIdentity, handover{})
}

// Replace stores next under its own lineage and serial, as `state push` and a migration do, with the doubts that came with it.
// Within one lineage the serial still rises with a change, so that saved plans go stale.
func (s *Store) Replace(next *state.State, doubts ...Doubt) error {
	answered := slices.DeleteFunc(s.answeredByPush(next), func(d Doubt) bool {
		return slices.ContainsFunc(doubts, func(other Doubt) bool { return other.key() == d.key() })
	})
	return s.replace(next.Clone(), ownIdentity, handover{begin: doubts, end: answered})
}

// identity says whose lineage and serial a new state goes by: the stored state's, or its own.
type identity uint8

const (
	keepIdentity identity = iota // and the stored record of a move between roots
	ownTransfer                  // keepIdentity, but for that record
	ownIdentity
)

func (s *Store) replace(next *state.State, goesBy identity, doubts handover) error {
	if s.options.ReadOnly {
		return errReadOnly
	}
	if err := s.checkHeld(next, doubts); err != nil {
		return err
	}
	s.snapshotMu.Lock()
	defer s.snapshotMu.Unlock()
	s.mu.Lock()
	clear(s.running)
	s.hidden.Hide(next.HiddenKeys...)
	now := s.state
	if goesBy == keepIdentity {
		next.Transfer = now.Transfer
	}
	if goesBy != ownIdentity {
		next.Lineage, next.Serial = now.Lineage, now.Serial
		if next.Unknown == nil {
			next.Unknown = now.Unknown
		}
	}
	next.Lineage = cmp.Or(next.Lineage, now.Lineage, backend.NewID())
	// A doubt that moves is a change too: a plan that was saved before would create at the address that it has left.
	changed := !s.exists || s.rewrite || next.Lineage != now.Lineage || next.Serial > now.Serial ||
		len(doubts.begin)+len(doubts.end) > 0 || !state.Equal(now, next)
	due := changed || s.dirty
	s.mu.Unlock()
	if due {
		if err := cmp.Or(s.takeOver(), s.receive(doubts.begin)); err != nil {
			return err
		}
	}
	ends := s.endsJournal(next)
	if changed {
		s.mu.Lock()
		if next.Lineage == now.Lineage || goesBy != ownIdentity {
			next.Serial = max(next.Serial, now.Serial+1)
		}
		s.state, s.dirty = next, true
		s.mu.Unlock()
	}
	if err := s.saveLocked(ends); err != nil {
		return err
	}
	return s.Accept(doubts.end)
}

func (s *Store) save() error {
	s.snapshotMu.Lock()
	defer s.snapshotMu.Unlock()
	return s.saveLocked(false)
}

// endsJournal reports whether a remote journal would have nothing to say once next is stored. Then no segment need name the snapshot,
// which saves three round trips: after a crash, the next run takes it for another tool's, and misses nothing in it.
func (s *Store) endsJournal(next *state.State) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	isWhole := s.segment != nil && s.journals.count() == 1 && s.failure == nil
	if !s.IsRemote() || s.chain != lockedChain || !isWhole || len(s.doubts) > 0 {
		return false
	}
	differs := func(e state.Entry) bool { return e.Addr.Mode == addr.Managed && next.Get(e.Addr) != e.Object }
	return !slices.ContainsFunc(s.state.All(), differs)
}

// saveLocked stores the state if it has changed, while no operation is under way.
func (s *Store) saveLocked(endsJournal bool) error {
	s.mu.Lock()
	dirty := s.dirty
	s.mu.Unlock()
	if dirty {
		if endsJournal {
			s.saveErr = s.lastSnapshot()
		} else {
			s.saveErr = s.snapshot()
		}
		if s.saveErr != nil {
			s.fail(s.saveErr)
			s.writeRescue()
			return s.cannotSave(s.saveErr)
		}
	}
	s.removeRescue()
	s.mu.Lock()
	settled := s.settled()
	s.unsaved = nil
	s.mu.Unlock()
	_ = s.Accept(settled) // the stored state answers them for the next run too
	return nil
}

func (s *Store) snapshotInBackground() {
	s.snapshotMu.Lock()
	defer s.snapshotMu.Unlock()
	s.mu.Lock()
	due := s.dirty && s.failure == nil
	s.mu.Unlock()
	if !due {
		return
	}
	if err := s.snapshot(); err != nil {
		s.fail(err)
	}
}

// snapshot stores the state, while recording goes on. The caller holds snapshotMu.
//
// The order is: start a segment, name the snapshot in it, store the snapshot, remove the older
// segments. At each point some segment names what is stored, and all later records follow it.
func (s *Store) snapshot() error {
	s.mu.Lock()
	var segment *segment
	if s.segment != nil || s.journals.count() > 0 {
		s.rotate()
		segment = s.segment
	}
	copied, created := s.state.Clone(), len(s.created)
	s.mu.Unlock()

	data, err := s.encode(copied)
	if err != nil {
		return err
	}
	name := nameOf(copied, data)
	if err := s.checkUnchanged(name); err != nil {
		return err
	}
	var journalErr error
	if segment != nil {
		segment.add(encodeRecord(record{Snapshot: name}, s.options.Encryption))
		journalErr = segment.flushAll(s.ctx)
		if errors.Is(journalErr, backend.ErrFenced) {
			return journalErr
		} else if journalErr != nil {
			// The state is worth more. The next run takes it for another tool's, and misses nothing in it.
			s.fail(journalErr)
		}
	}
	if err := s.store(data, name, created); err != nil {
		return err
	}
	if segment != nil && journalErr == nil {
		_ = s.journals.removeBefore(s.ctx, segment) // recovery passes over what is left
	}
	return nil
}

// lastSnapshot stores a state that ends the journal, and removes that. The caller holds snapshotMu, and nothing is being recorded.
func (s *Store) lastSnapshot() error {
	copied := s.State()
	data, err := s.encode(copied)
	if err == nil {
		err = s.store(data, nameOf(copied, data), len(s.created))
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.segment = nil
	s.mu.Unlock()
	_ = s.journals.removeBefore(s.ctx, nil) // the next snapshot, or Close, tries again
	return nil
}

// store writes a snapshot, which holds that many of the objects that were created since the last.
func (s *Store) store(data []byte, name *snapshotName, created int) error {
	if err := s.workspace.Write(s.ctx, data); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stored, s.exists, s.rewrite, s.dirty = name, true, false, s.state.Serial != name.Serial
	s.created = s.created[created:]
	return nil
}

func (s *Store) encode(own *state.State) ([]byte, error) {
	return sealState(own, s.options.Encryption.Encrypt)
}

func sealState(own *state.State, encrypt func([]byte) ([]byte, error)) ([]byte, error) {
	var plain bytes.Buffer
	own.Version = version.Loam
	if err := state.Encode(&plain, own); err != nil {
		return nil, err
	}
	return encrypt(plain.Bytes())
}
