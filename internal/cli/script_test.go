package cli_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/rogpeppe/go-internal/testscript"

	"loam/internal/cli"
	"loam/internal/host"
	"loam/internal/test/testenv"
	"loam/internal/view"
)

// TestMain puts this binary on the scripts' PATH as `loam`, so it is linked only once.
func TestMain(m *testing.M) {
	if view.AliasOf(os.Args[0]) != "" { // a script's own link; on the PATH, it would hide the real tool
		detached()
	}
	testscript.Main(m, map[string]func(){"loam": detached})
}

// detached is loam in a process that has given up its folder and environment, so whatever still reads them fails a script.
// What stays belongs to the process by nature.
func detached() {
	h, err := host.OfProcess()
	nowhere, tempErr := os.MkdirTemp("", "nowhere")
	if err := errors.Join(err, tempErr, os.Chdir(nowhere)); err != nil {
		panic(err)
	}
	_ = os.Remove(nowhere) // Windows keeps it
	kept := regexp.MustCompile(`(?i)^(TMPDIR|TMP|SYSTEMROOT|OTEL_.*|TRACEPARENT)$`)
	for _, pair := range h.Environ() {
		if name, _, _ := strings.Cut(pair, "="); !kept.MatchString(name) {
			_ = os.Unsetenv(name) // it fails only for a name that nothing can read
		}
	}
	os.Exit(cli.Run(h, func(string) error { return nil }, os.Args[0], os.Args[1:]))
}

// TestScript runs testdata/script/*.txtar. Providers come only from the mirror of the test providers
// ($MIRROR), and the fake cloud is in $WORK/.cloud. Beyond testscript's own commands, a script has:
//
//	need PROGRAM...         skip without these programs, or fail under CI=true
//	realproviders           install from the mirror of the real providers instead
//	moto                    start a mock of AWS at $AWS_ENDPOINT_URL
//	keyservices             start fakes of the key services, which log to $WORK/calls; write ./keys and ./cipher
//	sshd                    start an SSH server
//	example NAME            copy one of the project's examples here
//	status CODE PROGRAM...  exec that expects this exit code
//	quiet CODE PROGRAM...   status that also fails if the word CANARY is printed
//	await PATTERN FILE      wait until the file matches
//	mode OCTAL FILE         check the file's permissions
//	whole PLAN              check that all forms of a saved plan agree
//	each PLAN PATTERN...    check that each form for people matches, and that none holds CANARY
func TestScript(t *testing.T) { testscript.Run(t, scriptParams(t, "script")) }

func scriptParams(t *testing.T, folder string) testscript.Params {
	mirror := testenv.Mirror(t)
	return testscript.Params{
		Dir:                 filepath.Join("testdata", folder),
		RequireExplicitExec: true,
		Setup:               func(env *testscript.Env) error { return isolate(env, mirror) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"need":          need,
			"realproviders": realProviders,
			"moto":          moto,
			"keyservices":   keyServices,
			"sshd":          sshd,
			"example":       example,
			"status":        status,
			"quiet":         quiet,
			"await":         await,
			"mode":          mode,
			"whole":         whole,
			"each":          eachForm,
		},
	}
}

// isolate gives the script a home of its own, and nothing to reach outside this machine.
func isolate(env *testscript.Env, mirror string) error {
	home, cloud := filepath.Join(env.WorkDir, ".home"), filepath.Join(env.WorkDir, ".cloud")
	settings := filepath.Join(home, "mirror.tfrc")
	for name, value := range map[string]string{
		"HOME": home, "USERPROFILE": home, "XDG_CACHE_HOME": filepath.Join(home, "cache"),
		"TF_CLI_CONFIG_FILE": settings, "MIRROR": mirror, "FAKE_CLOUD_DIR": cloud,
		"NO_COLOR": "1", "CHECKPOINT_DISABLE": "1", "AWS_EC2_METADATA_DISABLED": "true",
		"TMPDIR": os.TempDir(), // a provider's socket needs a short path
	} {
		env.Setenv(name, value)
	}
	env.Values[testKey{}] = env.T()
	failOnRace(env, filepath.Join(home, "race"))
	return errors.Join(os.MkdirAll(home, 0o755), os.MkdirAll(cloud, 0o755), installOnlyFrom(mirror, settings))
}

// failOnRace has each loam of a race build write its reports to a file. An exit code would not do: the
// detector changes only one of 0, and scripts expect failures and kill processes. Nor may each exit wait a second.
func failOnRace(env *testscript.Env, reports string) {
	env.Setenv("GORACE", fmt.Sprintf("atexit_sleep_ms=0 log_path='%s'", reports))
	env.Defer(func() {
		paths, _ := filepath.Glob(reports + ".*") // the pattern is well formed
		for _, path := range paths {
			report, err := os.ReadFile(path)
			env.T().(testing.TB).Error(string(report), err)
		}
	})
}

func installOnlyFrom(mirror, settings string) error {
	return os.WriteFile(settings, testenv.OnlyFrom(mirror), 0o644)
}

type testKey struct{}

func testOf(ts *testscript.TestScript) testing.TB { return ts.Value(testKey{}).(testing.TB) }

func need(ts *testscript.TestScript, _ bool, programs []string) {
	for _, program := range programs {
		testenv.Need(testOf(ts), program)
	}
}

func realProviders(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(installOnlyFrom(testenv.RealMirror(testOf(ts)), ts.Getenv("TF_CLI_CONFIG_FILE")))
}

func moto(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Setenv("AWS_ENDPOINT_URL", testenv.Moto(testOf(ts)))
	ts.Setenv("AWS_ACCESS_KEY_ID", "test")
	ts.Setenv("AWS_SECRET_ACCESS_KEY", "test")
	ts.Setenv("AWS_REGION", "us-east-1")
}

// example leaves out what a run by hand has put beside the configuration.
func example(ts *testscript.TestScript, _ bool, args []string) {
	examples := os.DirFS(filepath.Join("..", "..", "examples"))
	names, err := doublestar.Glob(examples, args[0]+"/{loam.hcl,*.tf,*/*.tf}")
	ts.Check(err)
	for _, name := range names {
		source, err := fs.ReadFile(examples, name)
		ts.Check(errors.Join(err, os.MkdirAll(filepath.Dir(ts.MkAbs(name)), 0o755), os.WriteFile(ts.MkAbs(name), source, 0o644)))
	}
}

func status(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got, exit := 0, new(exec.ExitError)
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("the exit code is %d, not %d", got, want)
	}
}

func quiet(ts *testscript.TestScript, negated bool, args []string) {
	status(ts, negated, args)
	refuseCanary(ts)
}

func await(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if text, err := os.ReadFile(ts.MkAbs(args[1])); err == nil && pattern.Match(text) {
			return
		}
	}
	ts.Fatalf("%s never matched %s", args[1], args[0])
}

func mode(ts *testscript.TestScript, _ bool, args []string) {
	info, err := os.Stat(ts.MkAbs(args[1]))
	ts.Check(err)
	if got := fmt.Sprintf("%04o", info.Mode().Perm()); got != args[0] && runtime.GOOS != "windows" {
		ts.Fatalf("%s has mode %s", args[1], got)
	}
}
