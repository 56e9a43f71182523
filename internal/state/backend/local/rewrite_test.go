package local

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"loam/internal/host"
	"loam/internal/state/backend"
)

func open(t *testing.T, h host.Host) *workspace {
	t.Helper()
	w, err := (&Backend{Host: h, Backup: NoBackup}).Open(t.Context(), backend.DefaultWorkspace)
	check(t, err)
	t.Cleanup(func() { check(t, w.Close()) })
	return w.(relative).workspace
}

func TestRewriteSurvivesAKillAtEachStep(t *testing.T) {
	const note = rewriteNote
	old, next := strings.Repeat("o", 90), strings.Repeat("n", 70)
	for _, left := range []struct{ file, want string }{
		{old, old},
		{note + old[len(note):], next},
		{note + next[len(note):60] + old[60:70], next},
		{note + next[len(note):], next},
		{next, next},
		{"what another tool wrote afterwards", "what another tool wrote afterwards"},
	} {
		h := host.New(t.TempDir(), nil)
		check(t, os.WriteFile(h.Path(stateName), []byte(left.file), 0o600))
		check(t, os.WriteFile(h.Path(stateName+".loam-next"), []byte(next), 0o600))
		w := open(t, h)
		if data, err := w.Read(t.Context()); string(data) != left.want {
			t.Errorf("%q reads as %q, %v", left.file, data, err)
		}
		check(t, w.Lock(t.Context(), backend.LockInfo{ID: "1"}))
		check(t, w.Unlock(t.Context()))
		wantFiles(t, h, stateName+"="+left.want)
	}
}

// The golden files are what a run leaves that is killed once it has written the note.
func TestReleasedRewriteIsFinishedAndANewerOneIsLeftAlone(t *testing.T) {
	golden := func(name string) string {
		data, err := os.ReadFile("testdata/rewrite-v1.tfstate" + name)
		check(t, err)
		return string(data)
	}
	noted, next := golden(""), golden(".loam-next")
	for _, file := range []string{noted, strings.Replace(noted, "Loam 1", "Loam 2", 1)} {
		h := host.New(t.TempDir(), nil)
		check(t, os.WriteFile(h.Path(stateName), []byte(file), 0o600))
		check(t, os.WriteFile(h.Path(stateName+".loam-next"), []byte(next), 0o600))
		w := open(t, h)
		unlocked, unlockedErr := w.Read(t.Context())
		check(t, w.Lock(t.Context(), backend.LockInfo{ID: "1"}))
		locked, lockedErr := w.Read(t.Context())
		check(t, w.Unlock(t.Context()))
		if file == noted {
			if string(unlocked) != next || string(locked) != next {
				t.Errorf("got %q, %v, and under the lock %q, %v", unlocked, unlockedErr, locked, lockedErr)
			}
			wantFiles(t, h, stateName+"="+next)
			continue
		}
		if said := fmt.Sprint(unlockedErr, lockedErr); strings.Count(said, "a newer Loam") != 2 {
			t.Errorf("the errors are %s", said)
		}
		wantFiles(t, h, stateName+"="+file, stateName+".loam-next="+next)
	}
}

func TestRewriteWithoutItsNextFileIsAnError(t *testing.T) {
	h := host.New(t.TempDir(), nil)
	check(t, os.WriteFile(h.Path(stateName), []byte(rewriteNote+"rest"), 0o600))
	w := open(t, h)
	check(t, w.Lock(t.Context(), backend.LockInfo{ID: "1"}))
	if _, err := w.Read(t.Context()); err == nil || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "tfstate.loam-next") {
		t.Errorf("the error is %v", err)
	}
}

func TestRewriteShowsReadersWholeStatesAndKeepsTheLock(t *testing.T) {
	stateOf := func(letter byte) []byte { return bytes.Repeat([]byte{letter}, (1+int(letter)%3)<<16) }
	h := host.New(t.TempDir(), nil)
	writer, reader := open(t, h), open(t, h)
	check(t, writer.Lock(t.Context(), backend.LockInfo{ID: "1"}))
	check(t, writer.rewriteLocked(stateOf('a')))
	done := make(chan error, 1)
	go func() {
		var err error
		for letter := byte('b'); letter <= 'z' && err == nil; letter++ {
			err = writer.rewriteLocked(stateOf(letter))
		}
		done <- err
	}()
	for len(done) == 0 && !t.Failed() {
		if data, err := reader.Read(t.Context()); len(data) == 0 || !bytes.Equal(data, stateOf(data[0])) {
			t.Errorf("a reader got %d bytes that are no state: %v", len(data), err)
		}
		if _, held := errors.AsType[*backend.LockedError](reader.Lock(t.Context(), backend.LockInfo{ID: "2"})); !held {
			t.Error("a second run was not refused the lock")
		}
	}
	check(t, <-done)
	check(t, writer.Unlock(t.Context()))
	wantFiles(t, h, stateName+"="+string(stateOf('z')))
}
