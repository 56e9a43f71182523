package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"loam/internal/addr"
	"loam/internal/state"
	"loam/internal/state/backend"
)

func (p *project) writeAsAnotherTool(entries ...state.Entry) {
	s := stateOf(entries...)
	s.Lineage, s.Serial = "other", 7
	var out bytes.Buffer
	p.ok(state.Encode(&out, s))
	p.ok(os.WriteFile(p.path("state"), out.Bytes(), 0o600))
}

func (p *project) push(s *Store, name string) {
	p.ok(s.Replace(must(state.Decode(must(os.ReadFile(p.path(name)))))))
}

func (p *project) hasNoJournal() {
	p.Helper()
	if left := must(filepath.Glob(p.path("state.journal"))); len(left) > 0 {
		p.Fatal("the journal is still there")
	}
}

func TestOnlyAChangeRaisesTheSerial(t *testing.T) {
	p := newProject(t)
	p.writeAsAnotherTool(put("a", "1"))
	s := p.open()
	p.ok(s.Save(s.State()))
	p.says(s.CheckFresh("other", 7))
	p.says(s.CheckFresh("another", 7), "different state lineage")
	p.create(s, "b", "2")
	crash(s)
	s, _ = p.tryOpen(Options{ReadOnly: true})
	p.says(s.CheckFresh("other", 7), "stale")
	p.says(s.Close())
	s = p.open("Recovered")
	p.says(s.CheckFresh("other", 8)) // a plan made from the journal holds after recovery
	p.says(s.Close())
	p.hasNoJournal()
}

func TestACreateStaysInDoubtUntilImportedOrAccepted(t *testing.T) {
	p := newProject(t)
	s := p.open()
	p.create(s, "a", "1")
	p.ok(s.Begin(intent(state.Create, "a"), state.Entry{Addr: at("a")}))
	p.ok(s.Record(put("a", "1"))) // putting the old object back is no import
	p.ok(s.Begin(intent(state.Create, "b")))
	p.ok(s.Begin(intent(state.Update, "a")))
	p.says(s.Close(), "create thing.a\n  - create thing.b", "update thing.a")

	s = p.open("create thing.b", "update thing.a")
	if s.Begin(intent(state.Create, "b")) == nil {
		t.Fatal("the create was repeated")
	}
	p.ok(s.Refreshed(func(addr.Instance) bool { return true }))
	imported := s.State()
	imported.Set(at("a"), put("a", "2").Object)
	p.ok(s.SaveImported(imported, Course{moving().Destination, imported.All()}))
	p.says(s.Close())

	s = p.open("create thing.b")
	p.has(s, "a=2 create?b")
	p.ok(s.Accept(s.Doubts()))
	p.create(s, "b", "3")
	p.says(s.Close())
	p.hasNoJournal()
}

func TestAnotherToolWroteInBetween(t *testing.T) {
	p := newProject(t)
	s := p.open()
	p.create(s, "a", "1")
	p.create(s, "b", "2")
	p.create(s, "c", "3")
	crash(s)
	p.writeAsAnotherTool(put("a", "1"), put("b", "9"))
	theirs := must(os.ReadFile(p.path("state")))
	const missing = "thing.b, with the id \"2\"\n  - thing.c, with the id \"3\""
	s, diags := p.tryOpen(Options{Lock: true})
	p.says(diags, "Another tool", missing)
	p.says(diags, "Another tool", "loam state push recovered.tfstate")
	p.says(s.Close())
	if !bytes.Equal(must(os.ReadFile(p.path("state"))), theirs) {
		t.Fatal("their state was overwritten")
	}
	s, diags = p.tryOpen(Options{Lock: true})
	p.says(diags, missing)
	p.says(diags, "loam state push recovered.tfstate")
	p.push(s, "recovered.tfstate")
	p.has(s, "a=1 b=9 c=3 create?b2")
}

func TestWhenNothingCanBeSaved(t *testing.T) {
	for cause, advice := range map[error]string{errors.New("down"): "loam state push", backend.ErrFenced: `thing.b, with the id "2"`} {
		p := newProject(t)
		var down error
		p.fault = func(string) error { return down }
		s := p.open()
		p.create(s, "a", "1")
		p.ok(s.Begin(intent(state.Create, "b")))
		down = cause
		for _, err := range []error{
			s.Begin(intent(state.Create, "a"), state.Entry{Addr: at("a")}),
			s.Finish(intent(state.Create, "b"), put("b", "2")),
			s.Save(s.State()),
		} {
			if !errors.Is(err, cause) {
				t.Fatalf("got %v", err)
			}
		}
		p.says(s.Close(), advice)
		down = nil
		s = p.open("Recovered", "create thing.b")
		p.push(s, "errored.tfstate")
		p.has(s, "a=1 b=2")
	}
}

func TestAJournalThatFailsStopsChangesButNotTheSave(t *testing.T) {
	p := newProject(t)
	var down error
	p.fault = func(call string) error { return map[string]error{"append": down}[call] }
	s := p.open()
	p.ok(s.Begin(intent(state.Create, "a")))
	down = errors.New("down")
	_ = s.Finish(intent(state.Create, "a"), put("a", "1"))
	down = nil
	if s.Begin(intent(state.Create, "b")) == nil {
		t.Fatal("a change began after a failure")
	}
	p.says(s.Close())
	p.has(p.open(), "a=1")
	if _, err := os.Stat(p.path("errored.tfstate")); err == nil {
		t.Error("the rescue file was left behind")
	}
}

func TestABackendWithNoRoomForAJournal(t *testing.T) {
	p := newProject(t)
	p.fault = func(call string) error { return map[string]error{"append": backend.ErrNoJournal}[call] }
	s := p.open()
	p.create(s, "a", "1")
	crash(s)
	p.hasNoJournal()
	p.says(p.open("Recovered").Close(), "kept on this machine")
	s = p.open()
	p.create(s, "b", "2")
	p.has(s, "a=1 b=2")
	p.says(s.Close())
}

func TestTruncatedStatesNameTheBackup(t *testing.T) {
	p := newProject(t)
	p.ok(os.WriteFile(p.path("state.backup"), []byte("{}"), 0o600))
	for _, text := range []string{"", `{"version":4,`} {
		p.ok(os.WriteFile(p.path("state"), []byte(text), 0o600))
		p.open("state.backup")
	}
	p.ok(os.Remove(p.path("state")))
	p.has(p.open(), "")
}

func TestWaitingForTheLock(t *testing.T) {
	p := newProject(t)
	holder := p.open()
	p.open("Lock Info:")
	_, diags := p.tryOpen(Options{Lock: true, LockTimeout: time.Minute, Waiting: func() { holder.Close() }})
	p.says(diags)
}
