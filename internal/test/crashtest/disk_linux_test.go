package crashtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/test/backendtest/servers"
)

// inOwnMounts reports whether the test may mount. If not, it has run the test again where it may.
func inOwnMounts(t *testing.T) bool {
	const marker = "LOAM_CRASHTEST_HAS_OWN_MOUNTS"
	if os.Getenv(marker) != "" {
		return true
	}
	again := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), marker+"=1")
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	output, err := again.CombinedOutput()
	if again.ProcessState == nil && os.Getenv("CI") != "true" {
		t.Skipf("this system gives a test no mounts of its own: %v", err)
	} else if err != nil {
		t.Fatalf("%s", output)
	}
	return false
}

func TestAFullDiskLosesNoResult(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	// The results need more room than the journal's last block has left.
	w := newWorld(t, place{}, `
resource "fake_object" "a" {
  count = 12
  name  = "a.${count.index}"
  tags  = { filler = format("%9000s", "") }
}`)
	disk := t.TempDir()
	w.ok(syscall.Mount("none", disk, "tmpfs", 0, "size=2m"))
	t.Cleanup(func() { w.ok(syscall.Unmount(disk, syscall.MNT_DETACH)) })
	w.block = servers.Config{Type: "local", Settings: servers.Settings{"path": cty.StringVal(disk + "/state")}}.Block()
	w.env = []string{"TMPDIR=" + disk, "HOME=" + disk}
	w.checkOut()
	p := w.midApply()
	filler := filepath.Join(disk, "filler")
	err := os.WriteFile(filler, make([]byte, 2<<20), 0o600)
	if err == nil {
		t.Fatal("the disk is not full")
	}
	w.answer()
	w.ends(p, 1, "no space left on device")
	w.beganNothingMore()
	w.ok(os.Remove(filler))
	w.isSettled(parallelism)
	w.succeed(apply()...)
	w.isSettled(rowObjects)
}
