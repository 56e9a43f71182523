package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"testing"

	"loam/internal/state"
)

// story is a run with each kind of record.
func story(s *Store) []func() error {
	old := put("a", "1")
	old.Addr.Deposed = "0000000d"
	destroyOld := state.Intent{Addr: old.Addr, Operation: state.Destroy}
	return []func() error{
		func() error { return s.Begin(intent(state.Create, "a")) },
		func() error { return s.Begin(intent(state.Create, "b")) },
		func() error { return s.Finish(intent(state.Create, "a"), put("a", "1")) },
		func() error { return s.Begin(intent(state.Create, "a"), old, state.Entry{Addr: at("a")}) },
		func() error { return s.Finish(intent(state.Create, "a"), put("a", "2")) },
		func() error { return s.Begin(destroyOld) },
		func() error { return s.Record(put("c", "3")) },
		func() error { return s.Finish(destroyOld, state.Entry{Addr: old.Addr}) },
		func() error { return s.Begin(intent(state.Update, "c")) },
	}
}

// tell leaves the story in one segment, and returns its path and the summary after each step.
func tell(p *project) (segment string, steps []string) {
	s := p.open()
	empty := state.New()
	empty.Lineage = "golden"
	p.ok(s.Replace(empty))
	steps = []string{""}
	for _, step := range story(s) {
		p.ok(step())
		steps = append(steps, summary(s))
	}
	crash(s)
	return must(filepath.Glob(p.path("state.journal/*.log")))[0], steps
}

func TestAJournalCutAtAnyByteRecoversAPrefix(t *testing.T) {
	p := newProject(t)
	segment, steps := tell(p)
	whole := must(os.ReadFile(segment))
	for cut := len(whole); cut >= 0; cut-- {
		p.ok(os.Truncate(segment, int64(cut)))
		s, diags := p.tryOpen(Options{ReadOnly: true})
		if diags.HasErrors() {
			t.Fatalf("cut at %d: %v", cut, diags)
		}
		p.has(s, steps[max(bytes.Count(whole[:cut], []byte("\n"))-1, 0)])
	}
}

func TestACrashAtAnyCallLosesNothing(t *testing.T) {
	for fatal := 0; ; fatal++ {
		p, calls := newProject(t), 0
		p.fault = func(string) error {
			calls++
			if calls > fatal {
				return errors.New("dead")
			}
			return nil
		}
		s, acknowledged := p.open(), ""
		err := s.Save(state.New())
		for i, step := range story(s) {
			if err == nil {
				err = step()
				if err == nil {
					acknowledged = summary(s)
				}
			}
			if i%2 == 1 {
				s.snapshotInBackground()
			}
		}
		if err == nil {
			s.Close()
		}
		crash(s)
		p.fault = nil
		for range 2 { // recovery must itself leave all on record
			s, _ = p.tryOpen(Options{Lock: true})
			p.has(s, acknowledged)
			s.Close()
		}
		if calls <= fatal {
			return
		}
	}
}

func TestGoldenJournal(t *testing.T) {
	p := newProject(t)
	segment, _ := tell(p)
	golden := must(os.ReadFile("testdata/journal-v1.log"))
	// The header holds the snapshot's hash, which changes with Loam's version.
	got := must(os.ReadFile(segment))
	if !bytes.Equal(got[bytes.IndexByte(got, '\n'):], golden[bytes.IndexByte(golden, '\n'):]) {
		t.Errorf("the format has changed:\n%s", got)
	}
	p.ok(os.WriteFile(segment, golden, 0o600))
	p.ok(os.WriteFile(p.path("state"), must(os.ReadFile("testdata/journal-v1.tfstate")), 0o600))
	p.has(p.open("results for 2 resource instances", "create thing.b", "update thing.c"), "a=2 c=3 create?b update?c")
}

// Version 2 is written only where there are secret keys. The state that goes with it here is another tool's, which lists none.
func TestGoldenJournalWithHiddenKeys(t *testing.T) {
	p := newProject(t)
	s, listing := p.open(), state.New()
	listing.Lineage, listing.HiddenKeys = "golden", []string{"secret"}
	p.ok(s.Replace(listing))
	p.ok(s.Begin(intent(state.Create, `a["secret"]`)))
	crash(s)
	segment := must(filepath.Glob(p.path("state.journal/*.log")))[0]
	got, golden := must(os.ReadFile(segment)), must(os.ReadFile("testdata/journal-v2.log"))
	varying := regexp.MustCompile(`^\w{8}|\w{64}`) // the header's checksum, and the snapshot's hash
	if !bytes.Equal(varying.ReplaceAll(got, nil), varying.ReplaceAll(golden, nil)) {
		t.Errorf("the format has changed:\n%s", got)
	}
	p.ok(os.WriteFile(segment, golden, 0o600))
	p.writeAsAnotherTool()
	s = p.open("create thing.a")
	if keys := s.HiddenKeys(); !slices.Equal(keys, listing.HiddenKeys) {
		t.Errorf("the hidden keys are %q", keys)
	}
}

func TestDamagedAndNewerJournals(t *testing.T) {
	p := newProject(t)
	segment, _ := tell(p)
	whole := must(os.ReadFile(segment))
	p.ok(os.WriteFile(segment, slices.Concat(whole, must(encodeRecord(record{Version: 3}, noCipher{}))), 0o600))
	_, diags := p.tryOpen(Options{Lock: true})
	p.says(diags, "format version 3")
	p.ok(os.WriteFile(segment, bytes.Replace(whole, []byte(`"id":"1"`), []byte(`"id":"7"`), 1), 0o600))
	p.has(p.open("skipped 1 record", "Recovered", "create thing.b", "update thing.c"), "a=2 c=3 create?b update?c")
}

func FuzzRecord(f *testing.F) {
	for line := range bytes.Lines(must(os.ReadFile("testdata/journal-v1.log"))) {
		payload := bytes.TrimSpace(line[9:])
		for i := 0; i < len(payload); i += 11 {
			f.Add(slices.Concat(payload[:i], []byte{`0"[}a`[i%5]}, payload[i+1:]))
		}
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		records, _, err := decodeSegment(fmt.Appendf(nil, "%s %s\n", checksum(payload), payload), noCipher{})
		if err != nil {
			return
		}
		for _, r := range records {
			line := must(encodeRecord(r, noCipher{}))
			again, _, err := decodeSegment(line, noCipher{})
			if err != nil || len(again) != 1 || !bytes.Equal(must(encodeRecord(again[0], noCipher{})), line) {
				t.Errorf("%s does not come back: %v", line, err)
			}
		}
	})
}

func createInParallel(p *project, s *Store, n int) {
	var group sync.WaitGroup
	for worker := range 10 {
		group.Go(func() {
			for i := worker; i < n; i += 10 {
				entry := put("a", fmt.Sprint(i))
				entry.Addr.Name += fmt.Sprint(i)
				create := state.Intent{Addr: entry.Addr, Operation: state.Create}
				if err := errors.Join(s.Begin(create), s.Finish(create, entry)); err != nil {
					p.Error(err)
				}
				if n < 1000 && i%70 == 0 {
					s.snapshotInBackground()
				}
			}
		})
	}
	group.Wait()
}

func TestRecordingDuringSnapshots(t *testing.T) {
	p := newProject(t)
	s := p.open()
	createInParallel(p, s, 300)
	crash(s)
	again, _ := p.tryOpen(Options{Lock: true})
	if got := again.State(); len(got.All()) != 300 || len(again.Doubts()) != 0 || got.Serial != s.State().Serial {
		t.Errorf("recovered serial %d, not %d: %s", got.Serial, s.State().Serial, summary(again))
	}
}

func BenchmarkCreate10000(b *testing.B) {
	for b.Loop() {
		p := newProject(b)
		s := p.open()
		createInParallel(p, s, 10_000)
		p.says(s.Close())
	}
}
