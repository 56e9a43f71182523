//go:build unix

// Package scripts runs testdata/*.txtar against Temporal and moto, with real workers.
package scripts

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"loam/internal/test/testenv"
	"loam/workers/internal/test/farm"
)

func TestMain(m *testing.M) { testscript.Main(m, farm.Programs()) }

// TestScript starts each script in $WORK/repo, whose files are committed. Each folder directly in that with a main.tf is a root
// on moto, in which local.at.NAME is the config for another's state. The fake cloud is in $CLOUD. A script has these commands:
//
//	commit                  commit all
//	worker NAME OPTION...   start a worker, and wait until it serves
//	start NAME PROGRAM...   start a program, which prints to $WORK/NAME.log
//	signal NAME SIGNAL      send it INT, KILL, STOP or CONT
//	ends NAME CODE          wait for it to exit so, and make its log the stdout
//	run FILE                set $RUN to the run that the file, or stderr, names
//	status CODE PROGRAM...  exec that expects this exit code
//	await PATTERN FILE      wait until the file matches
//	nowhere WORD            check that Temporal's histories, the store and the logs lack it
func TestScript(t *testing.T) {
	servers, mirror := farm.Start(t, false), testenv.Mirror(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error { return setUp(env, servers, mirror) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"commit": commit, "worker": worker, "start": start, "signal": signal, "ends": ends,
			"run": run, "status": status, "await": await,
			"nowhere": func(ts *testscript.TestScript, _ bool, args []string) { nowhere(t, ts, servers, args[0]) },
		},
	})
}

const preamble = `terraform {
  required_providers {
    fake = { source = "loam.test/loam/fake" }
  }
  backend "s3" {
    bucket         = "states"
    key            = "%[1]s/%[2]s"
    use_lockfile   = true
    use_path_style = true
  }
}
locals {
  at = { for name in ["a", "b", "c"] : name => { bucket = "states", key = "%[1]s/${name}", use_path_style = true } }
}
`

type processesKey struct{}

// process is one that a script has started.
type process struct {
	*exec.Cmd
	wait func() error
}

func setUp(env *testscript.Env, servers *farm.Farm, mirror string) error {
	in := func(name string) string { return filepath.Join(env.WorkDir, name) }
	env.Cd = in("repo")
	env.Vars = append(append(env.Vars, servers.Env(in("store"))...), "HOME="+in("home"), "TMPDIR="+os.TempDir(),
		"TF_CLI_CONFIG_FILE="+in("mirror.tfrc"), "FAKE_CLOUD_DIR="+in("cloud"), "CLOUD="+in("cloud"))
	// A race build writes its reports to files, since scripts expect failures and kill processes.
	env.Setenv("GORACE", "atexit_sleep_ms=0 log_path="+in("race"))
	env.Defer(func() {
		reports, _ := filepath.Glob(in("race.*"))
		for _, path := range reports {
			report, err := os.ReadFile(path)
			env.T().(testing.TB).Error(string(report), err)
		}
	})
	processes := map[string]*process{}
	env.Values[processesKey{}] = processes
	env.Defer(func() {
		for _, p := range processes {
			_, _ = p.Process.Kill(), p.wait() // most have ended
		}
	})
	err := errors.Join(os.Mkdir(in("store"), 0o755), os.Mkdir(in("cloud"), 0o755),
		os.WriteFile(in("mirror.tfrc"), testenv.OnlyFrom(mirror), 0o644),
		os.WriteFile(in("repo/.gitignore"), []byte(".terraform*\n*.plan\nignored*\n"), 0o644))
	roots, _ := filepath.Glob(in("repo/*/main.tf"))
	for _, main := range roots {
		text := fmt.Appendf(nil, preamble, filepath.Base(env.WorkDir), filepath.Base(filepath.Dir(main)))
		err = errors.Join(err, os.WriteFile(filepath.Join(filepath.Dir(main), "backend.tf"), text, 0o644))
	}
	first := exec.Command("sh", "-c", "git init -q && git add . && git commit -qm first")
	first.Dir, first.Env = env.Cd, env.Vars
	env.Values[environKey{}] = &env.Vars
	return errors.Join(err, first.Run())
}

type environKey struct{}

func commit(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("sh", "-c", "git add -A && git commit -qm next"))
}

func logOf(ts *testscript.TestScript, name string) string {
	return filepath.Join(ts.Getenv("WORK"), name+".log")
}

// start gives the program the script's first environment. So what a client sets later is not a worker's by accident.
func start(ts *testscript.TestScript, _ bool, args []string) {
	log, err := os.Create(logOf(ts, args[0]))
	ts.Check(err)
	defer log.Close()
	cmd := exec.Command(args[1], args[2:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = ts.MkAbs("."), *ts.Value(environKey{}).(*[]string), log, log
	ts.Check(cmd.Start())
	ts.Value(processesKey{}).(map[string]*process)[args[0]] = &process{cmd, sync.OnceValue(cmd.Wait)}
}

// worker takes its arguments that are no options for variables.
func worker(ts *testscript.TestScript, _ bool, args []string) {
	work := ts.Getenv("WORK")
	before := []string{args[0], "env"}
	after := []string{"loam-worker", "serve", "-repository=" + work + "/repo", "-dir=" + work + "/" + args[0]}
	for _, arg := range args[1:] {
		if arg[0] == '-' {
			after = append(after, arg)
		} else {
			before = append(before, arg)
		}
	}
	start(ts, false, append(before, after...))
	await(ts, false, []string{"Serving", logOf(ts, args[0])})
}

func processOf(ts *testscript.TestScript, name string) *process {
	return ts.Value(processesKey{}).(map[string]*process)[name]
}

func signal(ts *testscript.TestScript, _ bool, args []string) {
	signals := map[string]syscall.Signal{"INT": syscall.SIGINT, "KILL": syscall.SIGKILL, "STOP": syscall.SIGSTOP, "CONT": syscall.SIGCONT}
	p := processOf(ts, args[0])
	if ts.Check(p.Process.Signal(signals[args[1]])); args[1] == "KILL" {
		_ = p.wait() // which says that it was killed
	}
}

func ends(ts *testscript.TestScript, _ bool, args []string) {
	p := processOf(ts, args[0])
	defer time.AfterFunc(90*time.Second, func() { _ = p.Process.Kill() }).Stop()
	_ = p.wait() // the code says all
	fmt.Fprint(ts.Stdout(), ts.ReadFile(logOf(ts, args[0])))
	if code := strconv.Itoa(p.ProcessState.ExitCode()); code != args[1] {
		ts.Fatalf("%s has ended with %s", args[0], code)
	}
}

func run(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv("RUN", regexp.MustCompile(`attach (\S+)`).FindStringSubmatch(ts.ReadFile(args[0]))[1])
}

func status(ts *testscript.TestScript, _ bool, args []string) {
	got, exit := 0, new(exec.ExitError)
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("the exit code is %d", got)
	}
}

func await(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	var text []byte
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if text, _ = os.ReadFile(ts.MkAbs(args[1])); pattern.Match(text) {
			return
		}
	}
	ts.Fatalf("%s never matched %s:\n%s", args[1], args[0], text)
}

// nowhere looks at the histories of $RUN. That they name a root shows that a word in them would be found.
func nowhere(t *testing.T, ts *testscript.TestScript, servers *farm.Farm, word string) {
	histories, err := servers.Histories(t.Context(), fmt.Sprintf("WorkflowId STARTS_WITH 'loam/%s'", ts.Getenv("RUN")))
	if ts.Check(err); !bytes.Contains(histories, []byte(`"Root":"a"`)) || bytes.Contains(histories, []byte(word)) {
		ts.Fatalf("the histories are %q", histories)
	}
	paths, _ := filepath.Glob(logOf(ts, "*"))
	ts.Check(filepath.WalkDir(ts.Getenv("LOAM_WORKER_STORE"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return nil // a run that has ended may be tidied meanwhile
	}))
	for _, path := range paths {
		if text, _ := os.ReadFile(path); strings.Contains(path+string(text), word) {
			ts.Fatalf("%s has %s", path, word)
		}
	}
}
