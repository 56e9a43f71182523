// Package store keeps a state safe while a command works on it: lock, snapshots and journal.
//
// The promise is that no result that Loam received is lost, and that each operation in doubt is
// named. docs/state.md gives the formats and the write order that it rests on.
//
// A command calls Open, reads State, hands the engine the recorder that Following returns (or
// calls Save itself), and always calls Close and shows what that returns. Before an apply it asks
// about each Doubt that would be Repeated, and calls Accept.
package store

import (
	"context"
	"errors"
	"sync"
	"time"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/state"
	"loam/internal/state/backend"
)

// Options say how a state is opened.
type Options struct {
	Lock        bool
	LockTimeout time.Duration
	Operation   string // for the lock: "OperationTypeApply"
	Waiting     func() // called once if the lock must be waited for; may be nil

	// ReadOnly sees what the journal holds, and writes nothing. Without it, Open saves what it
	// recovers if the lock proves that the journal's writer has ended.
	ReadOnly bool
	// ByHand says that the state is edited, not applied. Then no write may touch what an unfinished move holds.
	ByHand bool

	Encryption Cipher    // nil for none
	Host       host.Host // its folder takes errored.tfstate and recovered.tfstate
	DataDir    string    // .terraform: holds the journal where the backend has no room for it
	// JournalMustTravel makes it an error that the backend has no room.
	JournalMustTravel bool
}

// Cipher encrypts states and journal records. It is safe for concurrent use.
type Cipher interface {
	// Encrypt returns one line of JSON, or plain itself where the method is "unencrypted".
	Encrypt(plain []byte) ([]byte, error)
	// EncryptRecord is Encrypt for what only Loam reads. It is quick, and once it has succeeded it never fails.
	EncryptRecord(plain []byte) ([]byte, error)
	// Decrypt also reports whether only a fallback could read the data, which is then due to be rewritten.
	Decrypt(data []byte) (plain []byte, byFallback bool, err error)
}

type noCipher struct{}

func (noCipher) Encrypt(plain []byte) ([]byte, error)       { return plain, nil }
func (noCipher) EncryptRecord(plain []byte) ([]byte, error) { return plain, nil }
func (noCipher) Decrypt(data []byte) ([]byte, bool, error)  { return data, false, nil }

// Store is an open state. It implements state.Recorder.
type Store struct {
	ctx       context.Context // never cancelled: an interrupt must not cut a write short
	workspace backend.Workspace
	options   Options
	journals  *journals
	chain     chain // of the segments that this run writes

	seen        *sighting // nil where the lock proves that no other run is at work
	takingOver  sync.Once
	takeOverErr error
	ownsJournal bool

	// snapshotMu is held for the whole of a snapshot, and is taken before mu.
	snapshotMu sync.Mutex
	saveErr    error  // from the last snapshot
	attempted  string // the hash of the last snapshot, which may be stored although its write failed

	mu sync.Mutex
	ledger
	stored  *snapshotName     // what the backend holds
	exists  bool              // whether that is anything at all
	dirty   bool              // the state differs from it
	rewrite bool              // it is encrypted with a fallback
	running map[doubtKey]bool // the open intents whose calls are under way
	told    map[doubtKey]bool // the doubts that Open named
	segment *segment          // nil until something is recorded
	hidden  addr.Mask         // every secret key that a state or the journal has listed
	failure error             // once set, no operation begins
	created []addr.Object     // since the last snapshot
	unsaved []state.Entry     // results that the journal did not take

	snapshots, beats pacer
	rescue           rescue
	closed           bool

	stepped *Checkpoint // see Stepped
}

var errReadOnly = errors.New("the state was opened only for reading")

// Open locks and reads a state, and replays its journal. Its warnings say what was recovered and
// what is in doubt. After an error the Store is nil and the lock is free. The caller closes the workspace.
func Open(ctx context.Context, workspace backend.Workspace, options Options) (*Store, diag.List) {
	if options.Encryption == nil {
		options.Encryption = noCipher{}
	}
	if options.Lock {
		diags := lock(ctx, workspace, options)
		if diags.HasErrors() {
			return nil, diags
		}
	}
	s := &Store{
		ctx: context.WithoutCancel(ctx), workspace: workspace, options: options,
		journals: newJournals(workspace, options), running: map[doubtKey]bool{}, told: map[doubtKey]bool{},
	}
	if !s.hasLock() {
		s.chain = newChain()
	}
	diags := s.load(ctx)
	if diags.HasErrors() {
		return nil, append(diags, s.unlock()...)
	}
	return s, diags
}

// State returns a copy of what is recorded. Where nothing is stored it is empty and has no lineage.
func (s *Store) State() *state.State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.Clone()
}

// Exists reports whether there is a state at all.
func (s *Store) Exists() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.exists || s.dirty
}

// HasJournal reports whether a run has left a journal, which only one that writes can settle.
func (s *Store) HasJournal() bool { return s.journals.count() > 0 }

// Place tells a person where the state is, without any secret.
func (s *Store) Place() string { return s.workspace.String() }

// CheckFresh refuses a saved plan that was made from another state than today's. Every recorded
// change raises the serial, so this holds for results that are only in the journal too.
func (s *Store) CheckFresh(lineage string, serial uint64) diag.List {
	s.mu.Lock()
	defer s.mu.Unlock()
	if lineage != "" && lineage != s.state.Lineage {
		return diag.Errorf("Saved plan does not match the given state",
			"This plan was made from a different state lineage than the one that is stored. Make a new plan.")
	}
	if serial != s.state.Serial {
		return diag.Errorf("Saved plan is stale",
			"The state has changed since this plan was made from it. Make a new plan.")
	}
	return nil
}

// Delete removes the workspace with its journal while the lock is held, and then closes the store.
func (s *Store) Delete() diag.List {
	s.stop()
	err := s.CheckNoMove()
	if err == nil {
		err = s.takeOver()
	}
	if err == nil {
		err = s.journals.removeBefore(s.ctx, nil) // some of it may be on this machine
	}
	if err == nil {
		err = s.workspace.Delete(s.ctx)
	}
	return append(diag.FromError("Failed to delete the workspace", err), s.unlock()...)
}

// Close saves what is unsaved and releases the lock. It names each operation that this run left
// in doubt, and after a failure it says how to go on. A second call does nothing.
func (s *Store) Close() (diags diag.List) {
	if s.closed {
		return nil
	}
	s.stop()
	if s.ownsJournal {
		diags = s.finish()
	}
	return append(diags, s.unlock()...)
}

func (s *Store) stop() {
	s.closed = true
	s.snapshots.stop()
	s.beats.stop()
}

func (s *Store) finish() (diags diag.List) {
	s.mu.Lock()
	clear(s.running)
	dirty, changed := s.dirty, s.segment != nil
	s.mu.Unlock()
	if dirty && changed && s.saveErr == nil {
		_ = s.save() // kept in saveErr
	}
	if s.journals.usedLocal() {
		diags = s.noRoomWarning()
	}
	diags = append(diags, s.nameDoubts(offer{})...)
	if isOvertaken(s.saveErr) {
		s.leaveStrays()
	}
	if s.saveErr != nil {
		return append(diags, s.unsavedError()...)
	}
	if !s.dirty && len(s.doubts) == 0 {
		// A journal that stays behind holds nothing that the state lacks, and the next run removes it.
		_ = s.journals.removeBefore(s.ctx, nil)
	}
	return diags
}
