package generated

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"loam/internal/state/encryption"
	"loam/internal/test/testprovider/sim"
)

const stateFile = "terraform.tfstate"

// tool is Loam or its peer, in a folder of its own.
type tool struct {
	t       *testing.T
	program string
	dir     string
	files   map[string]string
	sealing sealing
}

// result is what one command did.
type result struct {
	code           int
	stdout, stderr string
	calls          []string
}

func (r result) printed() string { return r.stdout + r.stderr }

func (r result) failed() bool { return r.code != 0 && r.code != 2 }

var heading = regexp.MustCompile(`(?m)(?:^|"@message":")(Warning|Error): ((?:[^"\\\n]|\\.)*)`)

// asLoamSays takes Terraform's words where the references word one thing in two ways.
var asLoamSays = strings.NewReplacer("Terraform", "Loam", "OpenTofu", "Loam",
	"Variable marked as deprecated by the module author", "Deprecated variable got a value",
	"Resource going to be removed from the state", "Some objects will no longer be managed by Loam")

// summaries lists the summaries of one severity, whether the output is text or JSON.
func (r result) summaries(severity string) (found []string) {
	for _, match := range heading.FindAllStringSubmatch(r.printed(), -1) {
		if match[1] == severity {
			found = append(found, asLoamSays.Replace(match[2]))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// lay replaces the configuration.
func (x *tool) lay(files map[string]string) {
	if maps.Equal(files, x.files) {
		return
	}
	for name := range x.files {
		check(x.t, os.Remove(filepath.Join(x.dir, name)))
	}
	for name, content := range files {
		x.write(name, []byte(content))
	}
	x.files = files
}

func (x *tool) write(name string, content []byte) {
	path := filepath.Join(x.dir, name)
	check(x.t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(x.t, os.WriteFile(path, content, 0o644))
}

// state returns the plain state, or nil where there is none.
func (x *tool) state() []byte {
	content := x.stored()
	if len(content) == 0 {
		return content
	}
	plain, _, err := x.sealing.cipher.Decrypt(content)
	check(x.t, err)
	return plain
}

func (x *tool) stored() []byte {
	content, err := os.ReadFile(filepath.Join(x.dir, stateFile))
	if !errors.Is(err, fs.ErrNotExist) {
		check(x.t, err)
	}
	return content
}

func (x *tool) setState(plain []byte) {
	content, err := x.sealing.cipher.Encrypt(plain)
	check(x.t, err)
	x.store(content)
}

func (x *tool) store(content []byte) {
	if check(x.t, os.RemoveAll(filepath.Join(x.dir, stateFile))); content != nil {
		x.write(stateFile, content)
	}
}

// run runs a command against the providers in this process. Env overrides its environment.
func (x *tool) run(s *step, args []string, env ...string) result {
	sockets, err := os.MkdirTemp("", "sim") // a socket's path must be short
	check(x.t, err)
	defer os.RemoveAll(sockets)
	world := s.world()
	reattach, stop, err := sim.Serve(world, sockets)
	check(x.t, err)
	defer stop()

	ctx, cancel := context.WithTimeout(x.t.Context(), 2*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, x.program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = x.dir, &stdout, &stderr
	cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Dir(x.dir), "TF_REATTACH_PROVIDERS=" + reattach,
		"CHECKPOINT_DISABLE=1", "TF_INPUT=0", "TF_CLI_ARGS=-no-color", "GOGC=800", encryption.Variable + "=" + x.sealing.settings,
	}, env...)
	if err := cmd.Run(); cmd.ProcessState == nil {
		x.t.Fatal(err)
	}
	return result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String(), world.Calls()}
}
