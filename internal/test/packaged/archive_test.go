package packaged

import (
	"bufio"
	"debug/buildinfo"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var archive = flag.String("archive", "", "an archive of make dist, for this machine or, to be run by Wine, for Windows")

// unpacked is an archive's folder, outside the checkout.
type unpacked struct {
	dir, program string
	launcher     []string
}

func unpack(t *testing.T) unpacked {
	t.Helper()
	to := t.TempDir()
	u, cmd := unpacked{program: "loam"}, exec.Command("tar", "-xzf", *archive, "-C", to)
	name, isZip := strings.CutSuffix(filepath.Base(*archive), ".zip")
	if isZip {
		u, cmd = unpacked{program: "loam.exe", launcher: []string{"wine"}}, exec.Command("unzip", "-q", *archive, "-d", to)
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	u.dir = filepath.Join(to, strings.TrimSuffix(name, ".tar.gz"))
	return u
}

// loam is a command in the first example.
func (u unpacked) loam(t *testing.T, args ...string) *exec.Cmd {
	words := slices.Concat(u.launcher, []string{"./" + u.program, "-chdir=examples/hello", "-no-color"}, args)
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Dir = u.dir
	return cmd
}

func (u unpacked) expect(t *testing.T, code int, text string, args ...string) {
	t.Helper()
	cmd := u.loam(t, args...)
	if out, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != code || !strings.Contains(string(out), text) {
		t.Fatalf("loam %q should exit with %d and say %q: %v\n%s", args, code, text, err, out)
	}
}

// hold starts an apply, and returns once that has the lock and asks for approval.
func (u unpacked) hold(t *testing.T, args ...string) (holder *exec.Cmd, answer io.Writer) {
	t.Helper()
	holder = u.loam(t, append([]string{"apply"}, args...)...)
	answer, err := holder.StdinPipe()
	check(t, err)
	out, err := holder.StdoutPipe()
	check(t, err)
	holder.Stderr = os.Stderr
	check(t, holder.Start())
	if !regexp.MustCompile("Enter a value").MatchReader(bufio.NewReader(out)) {
		t.Fatalf("the apply ended without asking: %v", holder.Wait())
	}
	return holder, answer
}

func TestArchive(t *testing.T) {
	if *archive == "" {
		t.Skip("make dist-test and make wine-test run it")
	}
	t.Run("licences", func(t *testing.T) { testLicences(t, unpack(t)) })
	t.Run("example", func(t *testing.T) { testExample(t, unpack(t)) })
	t.Run("lock", func(t *testing.T) { testLock(t, unpack(t)) })
}

func testLicences(t *testing.T, u unpacked) {
	built, err := buildinfo.ReadFile(filepath.Join(u.dir, u.program))
	check(t, err)
	linked := []string{"go@" + built.GoVersion}
	for _, module := range built.Deps {
		linked = append(linked, module.Path+"@"+module.Version)
	}
	var licensed []string
	module := regexp.MustCompile("^[^@]+@[^/]+")
	for _, name := range filesIn(t, filepath.Join(u.dir, "licenses")) {
		licensed = append(licensed, module.FindString(name))
	}
	slices.Sort(linked)
	slices.Sort(licensed)
	if licensed = slices.Compact(licensed); !slices.Equal(linked, licensed) {
		t.Errorf("the program links\n%q\nbut the licences are of\n%q", linked, licensed)
	}
	t.Logf("%d modules, with Go", len(linked))
}

func testExample(t *testing.T, u unpacked) {
	u.expect(t, 0, `"Hello, world!"`, "apply", "-auto-approve")
	u.expect(t, 0, "No changes", "plan", "-detailed-exitcode")
	for range 2 { // the second replaces the file
		u.expect(t, 0, "1 to add", "plan", "-out=saved.plan", `-var=names=["world","loam"]`)
	}
	u.expect(t, 0, `"Hello, loam!"`, "apply", "saved.plan")
	u.expect(t, 0, "2 destroyed", "destroy", "-auto-approve")
	u.expect(t, 0, "destroy", "history")
}

func testLock(t *testing.T, u unpacked) {
	const refusal = "Error acquiring the state lock"
	holder, answer := u.hold(t) // of a state that does not exist yet
	u.expect(t, 1, refusal, "apply", "-auto-approve")
	_, err := io.WriteString(answer, "yes\n")
	check(t, err)
	u.expect(t, 0, "No changes", "plan", "-lock-timeout=1m")
	check(t, holder.Wait())

	holder, _ = u.hold(t, "-destroy")
	u.expect(t, 1, refusal, "plan")
	u.expect(t, 0, "Hello, world!", "output") // which takes no lock
	check(t, holder.Process.Kill())
	_ = holder.Wait() // it was killed
	u.expect(t, 0, "1 destroyed", "destroy", "-auto-approve", "-lock-timeout=10s")
}
