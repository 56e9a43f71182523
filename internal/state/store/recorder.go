package store

import (
	"cmp"
	"fmt"

	"loam/internal/state"
	"loam/internal/state/backend"
)

// Begin implements state.Recorder. It refuses to repeat a create that is in doubt.
func (s *Store) Begin(intent state.Intent, edits ...state.Entry) error {
	if err := s.takeOver(); err != nil {
		return err
	}
	doubt := Doubt{Intent: intent}
	undo := record{Close: []Doubt{doubt}}
	s.mu.Lock()
	failure := s.failure
	_, inDoubt := s.doubts[doubt.key()]
	before := s.state.Get(intent.Addr)
	for _, edit := range edits {
		undo.Edits = append(undo.Edits, state.Entry{Addr: edit.Addr, Object: s.state.Get(edit.Addr)})
	}
	s.mu.Unlock()
	if failure != nil {
		return s.cannotSave(failure)
	}
	if intent.Operation == state.Create {
		if inDoubt {
			return fmt.Errorf("an earlier create of %s is in doubt: import the object, or apply with %s", intent.Addr, AcceptFlag)
		}
		doubt.replaces = fingerprint(before)
	}
	s.setRunning(doubt, true)
	err := s.commit(record{Edits: edits, Open: []Doubt{doubt}}, true)
	if err != nil {
		if inDoubt {
			undo.Close = nil
		}
		_ = s.commit(undo, false) // takes effect in memory at least
		s.setRunning(doubt, false)
	}
	return err
}

// Finish implements state.Recorder.
func (s *Store) Finish(intent state.Intent, edits ...state.Entry) error {
	return s.Post(intent, edits...)()
}

// IsRemote implements state.Poster.
func (s *Store) IsRemote() bool { return s.workspace.IsRemote() && !s.journals.hasNoRoom() }

// Post implements state.Poster.
func (s *Store) Post(intent state.Intent, edits ...state.Entry) (deliver func() error) {
	doubt := Doubt{Intent: intent}
	defer s.setRunning(doubt, false)
	return s.keep(record{Edits: edits, Close: []Doubt{doubt}})
}

// Hurry implements state.Poster.
func (s *Store) Hurry() { signal(s.journals.batching.hurried) }

// Record implements state.Recorder.
func (s *Store) Record(edits ...state.Entry) error {
	if len(edits) == 0 {
		return nil
	}
	return s.keep(record{Edits: edits})()
}

func (s *Store) setRunning(doubt Doubt, running bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.running, doubt.key())
	if running {
		s.running[doubt.key()] = true
		delete(s.told, doubt.key())
	}
}

// keep puts a result in line for the journal. Should that not take it, deliver writes the rescue file.
func (s *Store) keep(r record) (deliver func() error) {
	if err := s.takeOver(); err != nil {
		return func() error { return err }
	}
	segment, end := s.enqueue(r)
	return func() error {
		err := s.flush(r, segment, end, false)
		if err != nil {
			s.mu.Lock()
			s.unsaved = append(s.unsaved, r.Edits...)
			s.mu.Unlock()
			s.writeRescue()
		}
		return err
	}
}

// commit applies the record and journals it.
func (s *Store) commit(r record, durable bool) error {
	if err := s.takeOver(); err != nil {
		return err
	}
	segment, end := s.enqueue(r)
	return s.flush(r, segment, end, durable)
}

// enqueue applies the record and puts it in line. Both happen under one lock, so their orders agree.
func (s *Store) enqueue(r record) (in *segment, end int64) {
	line, err := encodeRecord(r, s.options.Encryption)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.segment == nil {
		s.rotate()
	}
	s.apply(r)
	s.created = append(s.created, r.created()...)
	s.dirty = s.dirty || len(r.Edits) > 0
	return s.segment, s.segment.addIntents(len(r.Open), line, err)
}

// flush waits for a record that is in line, and starts the work that then goes on in the background.
func (s *Store) flush(r record, in *segment, end int64, durable bool) error {
	if err := in.flush(s.ctx, end, durable); err != nil {
		s.fail(err)
		return s.cannotSave(err)
	}
	if len(r.Edits) > 0 {
		s.snapshots.start(snapshotPace(s.journals.usedLocal()), s.snapshotInBackground)
	}
	if s.chain != lockedChain {
		s.beats.start(pace{least: beatPeriod}, s.beat)
	}
	return nil
}

// rotate starts a segment, whose header carries the open intents. The caller holds mu.
func (s *Store) rotate() {
	if s.state.Lineage == "" {
		s.state.Lineage = backend.NewID()
	}
	header := s.header(s.sortedDoubts())
	if !s.dirty {
		header.Snapshot = s.stored
	}
	s.segment = s.journals.newSegment(s.segment, s.chain)
	s.segment.add(encodeRecord(header, s.options.Encryption))
}

// header is in the oldest format that can hold it. The caller holds mu.
func (s *Store) header(open []Doubt) record {
	header := record{Version: plainVersion, Lineage: s.state.Lineage, HiddenKeys: s.hiddenKeysWith(open), Open: open}
	if len(header.HiddenKeys) > 0 {
		header.Version = journalVersion
	}
	return header
}

func (s *Store) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = cmp.Or(s.failure, err)
}

func (s *Store) cannotSave(err error) error {
	return fmt.Errorf("cannot write to %s: %w", s.workspace, err)
}
