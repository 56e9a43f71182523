package store

import (
	"bytes"
	"context"
	"slices"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/state"
	"loam/internal/state/backend"
)

// load reads the state and replays the journal from the newest segment that names it.
func (s *Store) load(ctx context.Context) diag.List {
	data, segments, err := s.read(ctx)
	if err != nil {
		return diag.Errorf("Failed to read the state", "Loam could not read %s: %s.", s.workspace, err)
	}
	stored, diags := s.decode(data)
	if diags.HasErrors() {
		return diags
	}
	s.ledger, s.stored = newLedger(stored), nameOf(stored, data)

	var records []record
	named := false
	for _, segment := range segments {
		decoded, damaged, err := decodeSegment(segment.Data, s.options.Encryption)
		if err != nil {
			return diag.Errorf("Failed to read the state's journal",
				"An earlier run left results in the journal of %s, and Loam cannot read its segment %s: %s.", s.workspace, segment.Name, err)
		}
		if damaged > 0 {
			diags = append(diags, s.damageWarning(segment.Name, damaged)...)
		}
		if slices.ContainsFunc(decoded, func(r record) bool { return r.Snapshot != nil && r.Snapshot.SHA256 == s.stored.SHA256 }) {
			records, named = nil, true
		}
		records = append(records, decoded...)
	}
	var results int
	var strays []Doubt
	if named {
		results = s.replay(records)
	} else {
		strays = s.compare(records)
	}
	s.apply(record{Close: s.settled()})
	strays = slices.DeleteFunc(strays, func(d Doubt) bool { return s.doubts[d.key()].Result == nil })

	var saveErr error
	if !s.options.ReadOnly && len(segments) > 0 {
		saveErr = s.saveRecovered(named)
	}
	diags = slices.Concat(diags, s.recoveredWarning(results, saveErr), s.offerMerged(strays), s.nameDoubts())
	return diags
}

// read returns a state and a journal that belong together.
func (s *Store) read(ctx context.Context) ([]byte, []backend.Segment, error) {
	if s.options.Lock {
		data, err := s.workspace.Read(ctx)
		if err != nil {
			return nil, nil, err
		}
		segments, err := s.journals.read(ctx)
		return data, segments, err
	}
	// Without the lock a run may be storing snapshots. Where there is a journal, see that the state stood still.
	var before []byte
	for try := 0; ; try++ {
		segments, err := s.journals.read(ctx)
		if err != nil {
			return nil, nil, err
		}
		data, err := s.workspace.Read(ctx)
		if err != nil || len(segments) == 0 || try > 0 && bytes.Equal(data, before) || try == 5 {
			return data, segments, err
		}
		before = data
	}
}

func (s *Store) decode(data []byte) (*state.State, diag.List) {
	backup := ""
	if backedUp, ok := s.workspace.(backend.BackedUp); ok {
		backup = backedUp.Backup()
	}
	if len(bytes.TrimSpace(data)) == 0 {
		if backup != "" {
			return nil, s.emptyError(backup)
		}
		return state.New(), nil
	}
	plain, byFallback, err := s.options.Encryption.Decrypt(data)
	if err != nil {
		return nil, diag.Errorf("Failed to decrypt the state", "Loam could not read %s: %s.", s.workspace, err)
	}
	stored, err := state.Decode(plain)
	if err != nil {
		return nil, s.unreadableError(err, backup)
	}
	s.exists, s.rewrite = true, byFallback
	return stored, nil
}

// replay applies the records that follow the stored snapshot, and counts the instances that they change.
func (s *Store) replay(records []record) int {
	changed := map[addr.Instance]bool{}
	for _, r := range records {
		s.apply(r)
		for _, edit := range r.Edits {
			changed[edit.Addr.Instance] = true
		}
	}
	s.dirty = len(changed) > 0
	return len(changed)
}

// compare deals with a state that another tool wrote. That state stands. The open intents stay
// in doubt, and each object that the journal ends with joins them, until the state is seen to have it.
func (s *Store) compare(records []record) (strays []Doubt) {
	journalled := newLedger(state.New())
	for _, r := range records {
		journalled.apply(r)
	}
	for _, entry := range journalled.state.All() {
		if entry.Addr.Mode == addr.Managed {
			strays = append(strays, Doubt{Intent: state.Intent{Addr: entry.Addr, Operation: state.Create}, Result: entry.Object})
		}
	}
	s.doubts = journalled.doubts
	s.apply(record{Open: strays})
	return strays
}

// saveRecovered folds the journal into the state, and carries the doubts into a new segment.
// If it fails, the journal still holds everything.
func (s *Store) saveRecovered(named bool) error {
	switch {
	case s.dirty:
		err := s.snapshot()
		s.segment = nil // a later write starts afresh, and may fare better
		return err
	case named || len(s.doubts) == 0:
		return nil
	}
	s.rotate()
	segment := s.segment
	s.segment = nil
	if err := segment.flushAll(s.ctx); err != nil {
		return err
	}
	return s.journals.removeBefore(s.ctx, segment)
}
