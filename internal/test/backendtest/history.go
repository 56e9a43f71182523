package backendtest

import (
	"context"
	"slices"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/state"
	"loam/internal/state/backend"
	"loam/internal/state/history"
	"loam/internal/state/store"
)

// plain is a cipher that leaves all as it is.
type plain struct{}

func (plain) Encrypt(data []byte) ([]byte, error)       { return data, nil }
func (plain) EncryptRecord(data []byte) ([]byte, error) { return data, nil }
func (plain) Decrypt(data []byte) ([]byte, bool, error) { return data, false, nil }

func (f fixture) shelved(w backend.Workspace, item backend.Item, want string) backend.Revision {
	f.Helper()
	data, revision, err := w.Shelf().Get(f.Context(), item)
	f.ok(err)
	if string(data) != want || (revision == "") != (want == "") {
		f.Fatalf("%s is %q at revision %q, want %q", item, data, revision, want)
	}
	return revision
}

func (f fixture) shelve(w backend.Workspace, item backend.Item, data string, over backend.Revision) backend.Revision {
	f.Helper()
	revision, err := w.Shelf().Put(f.Context(), item, []byte(data), over)
	f.ok(err)
	return revision
}

func (f fixture) shelf() {
	holder, _ := f.locked(backend.DefaultWorkspace)
	other := f.handle() // it needs no lock
	f.ok(other.Shelf().Remove(f.Context(), backend.Undo))
	first := f.shelve(holder, backend.History, "1", f.shelved(holder, backend.History, ""))
	f.shelve(other, backend.Undo, "\x00\xff", "")
	second := f.shelve(other, backend.History, "2", f.shelved(other, backend.History, "1"))
	for _, stale := range []backend.Revision{"", first} {
		_, err := holder.Shelf().Put(f.Context(), backend.History, []byte("stale"), stale)
		f.fails(err, backend.ErrChanged)
	}
	f.shelve(holder, backend.History, "3", second)
	f.shelved(holder, backend.Undo, "\x00\xff")
	f.ok(holder.Shelf().Remove(f.Context(), backend.Undo))
	f.shelved(other, backend.Undo, "")
	f.shelved(other, backend.History, "3")
	f.holds(holder, nil)
	f.segments(holder)

	cancelled, cancel := context.WithCancel(f.Context())
	cancel()
	_, _, _ = holder.Shelf().Get(cancelled, backend.History)
	f.ok(holder.Write(f.Context(), stateOf(1, 0)))
	f.ok(holder.Unlock(f.Context()))
}

func (f fixture) shelves() {
	for _, name := range []string{backend.DefaultWorkspace, "a", "a-1"} {
		w := f.open(name)
		f.ok(w.Write(f.Context(), stateOf(1, 0)))
		f.shelve(w, backend.History, name, "")
		f.shelve(w, backend.Undo, name, "")
	}
	doomed, _ := f.locked("a")
	f.ok(doomed.Delete(f.Context()))
	f.ok(doomed.Unlock(f.Context()))
	for _, item := range []backend.Item{backend.History, backend.Undo} {
		f.shelved(f.open("a"), item, "")
		f.shelved(f.open("a-1"), item, "a-1")
		f.shelved(f.handle(), item, backend.DefaultWorkspace)
	}
	names, err := f.backend.Workspaces(f.Context())
	if f.ok(err); !slices.Equal(names, []string{backend.DefaultWorkspace, "a-1"}) {
		f.Fatalf("the workspaces are %q", names)
	}
}

func (f fixture) quiet(diags diag.List) {
	f.Helper()
	if len(diags) > 0 {
		f.Fatal(diags)
	}
}

// historyAndUndo takes an edit back on another machine, or on the same one where there is no shelf.
func (f fixture) historyAndUndo() {
	dataDir := f.TempDir()
	open := func() (*store.Store, *history.Book) {
		if !f.NoJournal {
			dataDir = f.TempDir()
		}
		w := f.handle()
		stored, diags := store.Open(f.Context(), w, store.Options{Lock: true, DataDir: dataDir})
		f.quiet(diags)
		return stored, history.Open(w, plain{}, host.Host{}, dataDir)
	}
	withOutput := func(text string) *state.State {
		s := state.New()
		s.Outputs["a"] = state.Output{Value: cty.StringVal(text)}
		return s
	}

	stored, book := open()
	f.ok(stored.Save(withOutput("old")))
	before := stored.Checkpoint()
	f.ok(stored.Save(withOutput("new")))
	undo, err := history.NewUndo(before, stored.Checkpoint(), nil)
	f.ok(err)
	book.Write(history.Entry{Command: history.Command{Name: "state push"}, Undo: undo})
	f.quiet(stored.Close())
	if notices := book.Wait(); (len(notices) > 0) != f.NoJournal {
		f.Fatalf("the notices are %v", notices)
	}

	stored, book = open()
	undo, err = book.Undo(f.Context(), stored.Checkpoint())
	f.ok(err)
	back, _, err := undo.Decode()
	f.ok(err)
	f.ok(stored.Restore(back))
	book.Write(history.Entry{Command: history.Command{Name: "state undo"}})
	f.quiet(append(stored.Close(), book.Wait()...))

	stored, book = open()
	if now := stored.State(); !state.Equal(now, before.State) || now.Serial != before.Serial+2 || now.Lineage != before.Lineage {
		f.Fatalf("the state has serial %d, and outputs %v", now.Serial, now.Outputs)
	}
	_, err = book.Undo(f.Context(), stored.Checkpoint())
	f.fails(err, history.ErrNoUndo)
	records, diags := book.Records(f.Context())
	if f.quiet(append(diags, stored.Close()...)); len(records) != 2 || records[0].Name != "state push" || records[1].Name != "state undo" {
		f.Fatalf("the records are %v", records)
	}
}

// KeepsHistoryHere checks that a handle without permission for a shelf has its records kept on this machine, with one notice.
func KeepsHistoryHere(t *testing.T, w backend.Workspace) {
	t.Helper()
	dataDir := t.TempDir()
	for round, notices := range []int{1, 0} {
		book := history.Open(w, plain{}, host.Host{}, dataDir)
		book.Write(history.Entry{Undo: &history.Undo{}})
		warnings := book.Wait()
		records, diags := book.Records(t.Context())
		if len(warnings) != notices || len(records) != round+1 || diags != nil {
			t.Fatalf("%d records, with %v and %v", len(records), warnings, diags)
		}
	}
}
