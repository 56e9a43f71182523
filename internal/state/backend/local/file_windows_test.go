package local

import (
	"math"
	"os"
	"testing"

	"golang.org/x/sys/windows"

	"loam/internal/host"
	"loam/internal/state/backend"
	_ "loam/internal/test/wine"
)

func TestWindowsLockExcludesOneOnTheWholeFile(t *testing.T) {
	for _, length := range []uint64{math.MaxUint32, math.MaxUint32 << 32, math.MaxUint64} {
		h := host.New(t.TempDir(), nil)
		run(t, Backend{Host: h}, "1")
		other, err := os.OpenFile(h.Path(stateName), os.O_RDWR, 0)
		check(t, err)
		lockWhole := func() error {
			const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
			return windows.LockFileEx(windows.Handle(other.Fd()), flags, 0, uint32(length), uint32(length>>32), &windows.Overlapped{})
		}
		w := open(t, h)
		check(t, w.Lock(t.Context(), backend.LockInfo{ID: "1"}))
		if lockWhole() == nil {
			t.Errorf("Loam's lock let in one of %#x bytes", length)
		}
		check(t, w.Unlock(t.Context()))
		check(t, lockWhole())
		if w.Lock(t.Context(), backend.LockInfo{ID: "2"}) == nil {
			t.Errorf("a lock of %#x bytes let Loam in", length)
		}
		check(t, other.Close())
	}
}

func TestWindowsRemovesASegmentThatAnEarlierRunWrote(t *testing.T) {
	dir := t.TempDir()
	check(t, NewJournal(dir).Append(t.Context(), "1", 0, []byte("entry")))
	check(t, NewJournal(dir).Remove(t.Context(), "1"))
}
