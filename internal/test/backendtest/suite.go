// Package backendtest checks the laws of the backend contract. Every backend runs it.
package backendtest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"loam/internal/state/backend"
)

// Subject is a backend under test, with the parts of the contract that it leaves out.
type Subject struct {
	// New makes a place that holds nothing yet, with locking on.
	New func(t *testing.T) Connect

	// Main is the workspace that the laws use in place of the default, for a backend that has none.
	Main string
	// Rival has the variables of whoever takes a broken lock, for a backend that can tell holders apart only by who they are.
	Rival []string

	NoWorkspaces  bool // only the main one
	NeedsLock     bool // Write fails without the lock
	NoJournal     bool // Append fails with ErrNoJournal, and there is no shelf either
	NoForceUnlock bool // the lock dies with its holder, and cannot be broken
	NoFencing     bool // a handle does not notice that its lock was broken
	NoHolderInfo  bool // a LockedError does not name the holder
	Conditional   bool // Write fails with ErrChanged
	Heals         bool // a lock whose heartbeat has stopped is taken over
}

// Connect returns another backend on one place, for a host that has these variables too. The suite closes it.
type Connect func(env ...string) backend.Backend

// Run checks every law that applies.
func Run(t *testing.T, subject Subject) {
	for _, law := range []struct {
		name    string
		applies bool
		check   func(fixture)
	}{
		{"read and write", true, fixture.readAndWrite},
		{"conditional write", subject.Conditional, fixture.conditionalWrite},
		{"workspaces", !subject.NoWorkspaces, fixture.workspaces},
		{"no default workspace", subject.Main != "" && !subject.NoWorkspaces, fixture.noDefault},
		{"lock", true, fixture.lock},
		{"one of many gets the lock", true, fixture.race},
		{"force unlock", !subject.NoForceUnlock, fixture.forceUnlock},
		{"fencing", !subject.NoForceUnlock && !subject.NoFencing, fixture.fencing},
		{"fenced deletion", !subject.NoForceUnlock && !subject.NoFencing && !subject.NoWorkspaces, fixture.fencedDeletion},
		{"healing", subject.Heals, fixture.healing},
		{"journal", !subject.NoJournal, fixture.journal},
		{"no journal", subject.NoJournal, fixture.noJournal},
		{"shelf", !subject.NoJournal, fixture.shelf},
		{"shelves of workspaces", !subject.NoJournal && !subject.NoWorkspaces, fixture.shelves},
		{"history and undo", true, fixture.historyAndUndo},
	} {
		if law.applies {
			t.Run(law.name, func(t *testing.T) {
				law.check(fixture{T: t, Subject: subject, connect: subject.New(t)}.connected())
			})
		}
	}
}

type fixture struct {
	*testing.T
	Subject
	connect Connect
	backend backend.Backend
}

func (f fixture) connected(env ...string) fixture {
	f.backend = f.connect(env...)
	f.Cleanup(func() { f.ok(f.backend.Close()) })
	return f
}

func (f fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) fails(err, want error) {
	f.Helper()
	if !errors.Is(err, want) {
		f.Fatalf("got %v, want: %v", err, want)
	}
}

func (f fixture) open(name string) backend.Workspace {
	f.Helper()
	w, err := f.backend.Open(f.Context(), name)
	f.ok(err)
	f.Cleanup(func() { _ = w.Close() })
	return w
}

func (f fixture) main() string { return cmp.Or(f.Main, backend.DefaultWorkspace) }

func (f fixture) handle() backend.Workspace { return f.open(f.main()) }

// write locks only where it has to.
func (f fixture) write(w backend.Workspace, data []byte) error {
	f.Helper()
	if f.NeedsLock {
		f.fails(w.Write(f.Context(), data), backend.ErrNotLocked)
		f.ok(w.Lock(f.Context(), newInfo()))
		defer func() { f.ok(w.Unlock(f.Context())) }()
	}
	return w.Write(f.Context(), data)
}

// idOf returns the ID that a person would give to break the holder's lock.
func (f fixture) idOf(name string, holder backend.LockInfo) string {
	f.Helper()
	locked, ok := errors.AsType[*backend.LockedError](f.open(name).Lock(f.Context(), newInfo()))
	if !ok {
		f.Fatal("the lock is not held")
	} else if f.NoHolderInfo {
		return cmp.Or(locked.Holder.ID, holder.ID)
	}
	return holder.ID
}

func (f fixture) locked(name string) (backend.Workspace, backend.LockInfo) {
	f.Helper()
	w, info := f.open(name), newInfo()
	f.ok(w.Lock(f.Context(), info))
	return w, info
}

func (f fixture) holds(w backend.Workspace, want []byte) {
	f.Helper()
	got, err := w.Read(f.Context())
	f.ok(err)
	if !bytes.Equal(got, want) {
		f.Fatalf("the state is %.80q, want %.80q", got, want)
	}
}

func (f fixture) refused(err error, holder backend.LockInfo) {
	f.Helper()
	locked, ok := errors.AsType[*backend.LockedError](err)
	if !ok || !f.NoHolderInfo && (locked.Holder.ID != holder.ID || locked.Holder.Who != holder.Who) {
		f.Fatalf("got %v, want a LockedError that names %s", err, holder.ID)
	}
}

func newInfo() backend.LockInfo { return backend.NewLockInfo("OperationTypeApply", "1.15.0") }

func stateOf(serial, padding int) []byte {
	return fmt.Appendf(nil, "{\"version\":4,\"serial\":%d,\"lineage\":\"é%*s\"}\n", serial, padding, "")
}

func (f fixture) readAndWrite() {
	w := f.handle()
	f.holds(w, nil)
	for _, data := range [][]byte{stateOf(1, 1<<20), stateOf(2, 0), stateOf(2, 0)} {
		f.ok(f.write(w, data))
		f.holds(f.handle(), data)
	}
}

func (f fixture) conditionalWrite() {
	for serial := range 2 { // first where there is no state, then where there is
		slow, quick := f.handle(), f.handle()
		_, err := slow.Read(f.Context())
		f.ok(err)
		f.ok(f.write(quick, stateOf(serial, 0)))
		f.fails(f.write(slow, stateOf(9, 0)), backend.ErrChanged)
		f.holds(f.handle(), stateOf(serial, 0))
	}
}

func (f fixture) workspaces() {
	listed := func(want ...string) {
		f.Helper()
		got, err := f.backend.Workspaces(f.Context())
		f.ok(err)
		if f.Main == "" {
			want = append([]string{backend.DefaultWorkspace}, want...)
		}
		if !slices.Equal(got, want) {
			f.Fatalf("the workspaces are %q, want %q", got, want)
		}
	}
	f.holds(f.open("unwritten"), nil)
	listed()
	for i, name := range []string{"b", "a-1", "a"} {
		w, _ := f.locked(name) // each has its own lock
		f.ok(w.Write(f.Context(), stateOf(i, 0)))
		if !f.NoJournal {
			f.ok(w.Append(f.Context(), "1", 0, []byte(name)))
		}
		if name != "b" {
			f.ok(w.Unlock(f.Context()))
		}
	}
	listed("a", "a-1", "b")
	f.holds(f.handle(), nil)
	doomed, _ := f.locked("a")
	f.ok(doomed.Delete(f.Context()))
	f.ok(doomed.Unlock(f.Context()))
	listed("a-1", "b")
	f.holds(f.open("a"), nil)
	f.holds(f.open("a-1"), stateOf(1, 0))
	if !f.NoJournal {
		f.segments(f.open("a"))
		f.segments(f.open("a-1"), "1=a-1")
	}
	f.locked("a")
}

func (f fixture) noDefault() {
	_, err := f.backend.Open(f.Context(), backend.DefaultWorkspace)
	f.fails(err, backend.ErrNoDefault)
}

func (f fixture) fencedDeletion() {
	old, holder := f.locked("a")
	f.ok(old.Write(f.Context(), stateOf(1, 0)))
	f.ok(f.open("a").ForceUnlock(f.Context(), f.idOf("a", holder)))
	next, _ := f.connected(f.Rival...).locked("a")
	f.fails(old.Delete(f.Context()), backend.ErrFenced)
	f.holds(next, stateOf(1, 0))
}

func (f fixture) lock() {
	first, holder := f.locked(f.main())
	second := f.handle()
	f.holds(first, nil)
	for serial := range 3 {
		f.refused(second.Lock(f.Context(), newInfo()), holder)
		f.ok(second.Unlock(f.Context())) // it holds nothing, so it releases nothing
		f.ok(first.Write(f.Context(), stateOf(serial, 10-serial)))
	}
	f.ok(first.Unlock(f.Context()))
	f.ok(second.Lock(f.Context(), newInfo()))
	f.holds(second, stateOf(2, 8))
	f.ok(second.Unlock(f.Context()))
}

func (f fixture) race() {
	var winners atomic.Int32
	var group sync.WaitGroup
	for range 8 {
		w := f.handle()
		group.Go(func() {
			err := w.Lock(f.Context(), newInfo())
			if err == nil {
				winners.Add(1)
			} else if _, ok := errors.AsType[*backend.LockedError](err); !ok {
				f.Error(err)
			}
		})
	}
	group.Wait()
	if winners.Load() != 1 {
		f.Fatalf("%d handles got the lock", winners.Load())
	}
}

func (f fixture) forceUnlock() {
	_, holder := f.locked(f.main())
	other := f.handle()
	f.refused(other.ForceUnlock(f.Context(), backend.NewID()), holder)
	f.refused(other.Lock(f.Context(), newInfo()), holder)
	f.ok(other.ForceUnlock(f.Context(), f.idOf(f.main(), holder)))
	f.ok(other.Lock(f.Context(), newInfo()))
	f.ok(other.Unlock(f.Context()))
}

func (f fixture) fencing() {
	old, holder := f.locked(f.main())
	f.ok(old.Write(f.Context(), stateOf(1, 0)))
	if !f.NoJournal {
		f.ok(old.Append(f.Context(), "1", 0, []byte("a")))
	}
	f.ok(f.handle().ForceUnlock(f.Context(), f.idOf(f.main(), holder)))
	next, holder := f.connected(f.Rival...).locked(f.main())
	f.fails(old.Write(f.Context(), stateOf(2, 0)), backend.ErrFenced)
	f.holds(next, stateOf(1, 0))
	if !f.NoJournal {
		f.fails(old.Remove(f.Context(), "1"), backend.ErrFenced)
		f.segments(next, "1=a")
		f.fails(old.Append(f.Context(), "1", 1, []byte("b")), backend.ErrFenced)
	}
	f.fails(old.Unlock(f.Context()), backend.ErrFenced)
	f.refused(f.handle().Lock(f.Context(), newInfo()), holder)
}

func (f fixture) healing() {
	silent, holder := f.connected("LOAM_LOCK_LEASE=1s").locked(f.main())
	f.ok(silent.Close()) // its process lives on, so only the lease can tell
	next, info := f.handle(), newInfo()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		err := next.Lock(f.Context(), info)
		if err == nil {
			break
		}
		f.refused(err, holder)
		if time.Now().After(deadline) {
			f.Fatal("the lock never healed")
		}
	}
	f.fails(silent.Append(f.Context(), "1", 0, []byte("a")), backend.ErrFenced)
	f.fails(silent.Write(f.Context(), stateOf(1, 0)), backend.ErrFenced)
	f.holds(next, nil)
	f.refused(f.handle().Lock(f.Context(), newInfo()), info)
}

func (f fixture) segments(w backend.Workspace, want ...string) {
	f.Helper()
	segments, err := w.Segments(f.Context())
	var got []string
	for _, segment := range segments {
		got = append(got, segment.Name+"="+string(segment.Data))
	}
	f.ok(err)
	if !slices.Equal(got, want) {
		f.Fatalf("the journal is %q, want %q", got, want)
	}
}

func (f fixture) journal() {
	w, _ := f.locked(f.main())
	f.segments(w)
	f.ok(w.Append(f.Context(), "2-b", 0, []byte("\x00\xff\n")))
	const text = "abcdefghijkl" // more than ten appends, so that their order is not alphabetical
	for offset := range text {
		for range 2 { // a repeat is harmless
			f.ok(w.Append(f.Context(), "1-a", int64(offset), []byte{text[offset]}))
		}
	}
	f.ok(w.Sync(f.Context(), "1-a"))
	f.ok(w.Unlock(f.Context()))

	next, _ := f.locked(f.main())
	f.holds(next, nil)
	f.segments(next, "1-a="+text, "2-b=\x00\xff\n")
	for range 2 {
		f.ok(next.Remove(f.Context(), "1-a"))
	}
	f.segments(f.handle(), "2-b=\x00\xff\n")
}

func (f fixture) noJournal() {
	f.fails(f.handle().Append(f.Context(), "1", 0, []byte("a")), backend.ErrNoJournal)
}
