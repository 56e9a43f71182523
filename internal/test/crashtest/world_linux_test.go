package crashtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"loam/internal/cli"
	"loam/internal/state"
	"loam/internal/test/testenv"
	"loam/internal/test/testprovider/cloud"
)

const asLoam = "LOAM_CRASHTEST_IS_LOAM"

// TestMain lets this binary stand in for loam, so it is linked only once.
func TestMain(m *testing.M) {
	if os.Getenv(asLoam) != "" {
		os.Exit(cli.Main(os.Args[1:]))
	}
	os.Exit(m.Run())
}

const parallelism = 4

// world is a fake cloud, a state, and a working folder.
type world struct {
	*testing.T
	place
	cloud  cloud.Cloud
	home   string
	dir    string
	config string
}

func newWorld(t *testing.T, p place, config string) *world {
	w := &world{T: t, place: p, cloud: cloud.Cloud(t.TempDir()), home: t.TempDir(), config: config}
	w.write(w.home, "tfrc", fmt.Sprintf("provider_installation {\n filesystem_mirror { path = %q }\n}\n", testenv.Mirror(t)))
	w.checkOut()
	return w
}

// checkOut moves to a new working folder, as the next CI job would.
func (w *world) checkOut() {
	w.dir = w.TempDir()
	w.write(w.dir, "main.tf", w.config+fmt.Sprintf(`
terraform {
  required_providers {
    fake = { source = "loam.test/loam/fake" }
  }
}
%s`, w.block))
	w.succeed("init")
}

func (w *world) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) write(dir, name, text string) {
	w.Helper()
	w.ok(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
}

func (w *world) steer(file, text string) { w.write(string(w.cloud), file, text) }

func (w *world) unsteer(file string) { w.ok(os.Remove(filepath.Join(string(w.cloud), file))) }

// process is a command that has been started.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
	ended          chan struct{}
}

func (w *world) cloudVariable() string { return "FAKE_CLOUD_DIR=" + string(w.cloud) }

func (w *world) startProgram(program, input string, args ...string) *process {
	p := &process{Cmd: exec.Command(program, args...), ended: make(chan struct{})}
	p.Dir, p.Stdin, p.Stdout, p.Stderr, p.WaitDelay = w.dir, strings.NewReader(input), &p.stdout, &p.stderr, time.Second
	p.Env = append([]string{
		asLoam + "=1", w.cloudVariable(), "PATH=" + os.Getenv("PATH"), "HOME=" + w.home, "TF_CLI_CONFIG_FILE=" + filepath.Join(w.home, "tfrc"),
		"NO_COLOR=1", "CHECKPOINT_DISABLE=1", "AWS_EC2_METADATA_DISABLED=true",
	}, w.env...)
	w.ok(p.Start())
	go func() {
		_ = p.Wait()
		close(p.ended)
	}()
	w.Cleanup(func() {
		_ = p.Process.Kill()
		<-p.ended
	})
	return p
}

func (w *world) startWithInput(input string, args ...string) *process {
	self, err := os.Executable()
	w.ok(err)
	return w.startProgram(self, input, args...)
}

func (w *world) start(args ...string) *process { return w.startWithInput("", args...) }

func apply(more ...string) []string {
	return append([]string{"apply", "-auto-approve", "-parallelism=" + strconv.Itoa(parallelism)}, more...)
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// ends waits, and wants the exit code and each of the texts, however they are wrapped. It returns the output.
func (w *world) ends(p *process, code int, texts ...string) string {
	w.Helper()
	w.await("the end of "+strings.Join(p.Args, " "), p.hasEnded)
	output := p.stdout.String() + p.stderr.String()
	flat := strings.Join(strings.Fields(strings.ReplaceAll(output, "│", "")), " ")
	if p.ProcessState.ExitCode() != code || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(flat, text) }) {
		w.Fatalf("%s: want exit code %d and %q, got %s:\n%s", p.Args[1:], code, texts, p.ProcessState, output)
	}
	return output
}

func (w *world) succeed(args ...string) string {
	w.Helper()
	return w.ends(w.start(args...), 0)
}

// await has a deadline only so that a hang gets a name.
func (w *world) await(what string, happened func() bool) {
	w.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !happened(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("still waiting for %s", what)
		}
	}
}

// changes returns the calls that change something, without reads and plans.
func (w *world) changes() []cloud.Call {
	calls, _ := w.cloud.Calls() // a line that is being written counts at the next look
	return slices.DeleteFunc(calls, func(c cloud.Call) bool { return !slices.Contains([]string{"create", "update", "delete"}, c.Op) })
}

func (w *world) begun() int {
	return len(slices.DeleteFunc(w.changes(), func(c cloud.Call) bool { return c.Event != cloud.Begin }))
}

func (w *world) objects() []cloud.Object {
	objects, err := w.cloud.Objects()
	w.ok(err)
	return objects
}

// providers returns the IDs of this world's provider processes.
func (w *world) providers() (pids []int) {
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		if program, _ := os.Readlink(dir + "/exe"); strings.Contains(program, "terraform-provider-fake") {
			if environ, _ := os.ReadFile(dir + "/environ"); bytes.Contains(environ, []byte(w.cloudVariable()+"\x00")) {
				pid, _ := strconv.Atoi(filepath.Base(dir))
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

// An object's name is its address, spelled NAME.INDEX.
var doubtLine = regexp.MustCompile(`- (create|update|destroy) fake_object\.(\w+)\[(\d+)\]`)

func addressOf(name string) string { return "fake_object." + strings.Replace(name, ".", "[", 1) + "]" }

// findings is how the cloud compares with what Loam has on record.
type findings struct {
	tracked   int
	doubts    int
	untracked []cloud.Object // each of which is named as a create in doubt
}

// audit checks the promise, through the eyes of a person who runs `loam state pull`.
func (w *world) audit() findings {
	w.Helper()
	w.await("the providers to end", func() bool { return len(w.providers()) == 0 })
	pull := w.start("state", "pull")
	w.ends(pull, 0)
	recorded := map[string]string{} // names by ID
	if pull.stdout.Len() > 0 {
		s, err := state.Decode(pull.stdout.Bytes())
		w.ok(err)
		for _, entry := range s.All() {
			attributes, _ := entry.Attrs.JSON()
			var object struct{ ID string }
			w.ok(json.Unmarshal(attributes, &object))
			recorded[object.ID] = fmt.Sprint(entry.Addr.Name, ".", entry.Addr.Key.Index)
		}
	}
	named := map[string]bool{}
	lines := doubtLine.FindAllStringSubmatch(pull.stderr.String(), -1)
	for _, line := range lines {
		named[line[1]+" "+line[2]+"."+line[3]] = true
	}
	found := findings{doubts: len(lines)}
	for _, object := range w.objects() {
		switch {
		case recorded[object.ID] != "":
			found.tracked++
			delete(recorded, object.ID)
		case named["create "+object.Name]:
			found.untracked = append(found.untracked, object)
			delete(named, "create "+object.Name) // one doubt excuses one object
		default:
			w.Fatalf("%s is lost: it is neither in the state nor named in\n%s", object.ID, &pull.stderr)
		}
	}
	for id, name := range recorded {
		if !named["destroy "+name] {
			w.Fatalf("%s is gone, but it is in the state and not named in\n%s", id, &pull.stderr)
		}
	}
	if found.doubts > parallelism {
		w.Fatalf("more operations are in doubt than can run at once:\n%s", &pull.stderr)
	}
	return found
}

// recover does as the messages say: it imports what exists, and accepts the other doubts.
func (w *world) recover(found findings, variables ...string) {
	w.Helper()
	for _, object := range found.untracked {
		w.succeed(slices.Concat([]string{"import"}, variables, []string{addressOf(object.Name), object.ID})...)
	}
	w.succeed(apply(append(variables, "-accept-duplicates")...)...)
}

// isSettled wants a state that has just the cloud's objects, and no doubt.
func (w *world) isSettled(objects int) {
	w.Helper()
	if found := w.audit(); found.tracked != objects || found.doubts > 0 {
		w.Fatalf("want %d objects and no doubt, got %+v", objects, found)
	}
}
