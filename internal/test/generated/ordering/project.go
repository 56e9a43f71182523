package ordering

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"loam/internal/test/testenv"
	"loam/internal/test/testprovider/cloud"
)

var binary = flag.String("binary", "loam", "the build of Loam to run")

// project is a folder with a configuration, a state and a cloud of its own.
type project struct {
	*testing.T
	dir   string
	cloud cloud.Cloud
	env   []string
	site  Site
	roots []string // the folders of an estate; nil for one root
}

func newProject(t *testing.T) *project {
	p := &project{T: t, dir: t.TempDir(), cloud: cloud.Cloud(t.TempDir())}
	p.write(map[string]string{
		"mirror.tfrc": fmt.Sprintf("provider_installation {\n filesystem_mirror {\n path = %q\n }\n}\n", testenv.Mirror(t)),
	})
	p.env = append(os.Environ(), "TF_CLI_CONFIG_FILE="+filepath.Join(p.dir, "mirror.tfrc"), "FAKE_CLOUD_DIR="+string(p.cloud),
		"XDG_CACHE_HOME="+t.TempDir(), "CHECKPOINT_DISABLE=1", "TF_CLI_ARGS=-no-color", "GOGC=800")
	p.site = here{p}
	return p
}

func (p *project) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) write(files map[string]string) {
	for name, text := range files {
		path := filepath.Join(p.dir, name)
		p.check(os.MkdirAll(filepath.Dir(path), 0o755))
		p.check(os.WriteFile(path, []byte(text), 0o644))
	}
}

func (p *project) command(tool string, args ...string) *exec.Cmd {
	if tool == "loam" {
		tool = *binary
	}
	cmd := exec.Command(tool, args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

// try runs a tool, and returns what it printed, or its errors.
func (p *project) try(tool string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := p.command(tool, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return string(out), fmt.Errorf("%s %v: %w\n%s%s", tool, args, err, out, &stderr)
	}
	return string(out), nil
}

func (p *project) run(tool string, args ...string) string {
	p.Helper()
	out, err := p.try(tool, args...)
	p.check(err)
	return out
}

// change is an element of resource_changes.
type change struct {
	Address, Type, Name, Deposed string
	Module                       string `json:"module_address"`
	Previous                     string `json:"previous_address"`
	Reason                       string `json:"action_reason"`
	Change                       struct {
		Actions       []string
		Before, After attributes
	}
}

// attributes are those of a fake object. An unknown one is missing.
type attributes struct {
	ID, Name string
	Size     int64
	Tags     map[string]string
}

type jsonPlan struct {
	Changes  []change `json:"resource_changes"`
	Deferred []struct {
		Change change `json:"resource_change"`
	} `json:"deferred_changes"`
}

// plan saves a plan under the tool's name, and returns its changes.
func (p *project) plan(tool string, args ...string) ([]change, error) {
	plan, err := p.wholePlan(tool, args...)
	return plan.Changes, err
}

func (p *project) wholePlan(tool string, args ...string) (plan jsonPlan, err error) {
	if _, err := p.try(tool, append([]string{"plan", "-out=" + tool + ".plan"}, args...)...); err != nil {
		return plan, err
	}
	err = json.Unmarshal([]byte(p.run(tool, "show", "-json", tool+".plan")), &plan)
	return plan, err
}

// record is what the state holds for an object.
type record struct {
	Dependencies []string
	Deposed      string
	Early        bool `json:"create_before_destroy"`
	Attributes   attributes
}

// state returns the fake objects of all states by ID.
func (p *project) state() map[string]record {
	records := p.stateIn(".")
	for _, root := range p.roots {
		maps.Copy(records, p.stateIn(root))
	}
	return records
}

// readState decodes a folder's state, if there is one.
func (p *project) readState(folder string, into any) {
	if data := p.site.State(folder); len(data) > 0 {
		p.check(json.Unmarshal(data, into))
	}
}

func (p *project) stateIn(folder string) map[string]record {
	var file struct {
		Resources []struct {
			Type      string
			Instances []record
		}
	}
	p.readState(folder, &file)
	records := map[string]record{}
	for _, resource := range file.Resources {
		for _, instance := range resource.Instances {
			if resource.Type == "fake_object" {
				records[instance.Attributes.ID] = instance
			}
		}
	}
	return records
}

// checkNothingLost holds the state against the cloud, and sees that the cloud refused nothing.
func (p *project) checkNothingLost() {
	p.Helper()
	objects, err := p.cloud.Objects()
	p.check(err)
	stored := p.state()
	if len(stored) != len(objects) || slices.ContainsFunc(objects, func(o cloud.Object) bool { return stored[o.ID].Attributes.ID == "" }) {
		p.Fatalf("the cloud has %v, but the state has %v", objects, stored)
	}
	for _, call := range p.calls() {
		if call.Event == cloud.Refused {
			p.Fatalf("the cloud refused %v", call)
		}
	}
}

func (p *project) calls() []cloud.Call {
	calls, err := p.site.Calls()
	p.check(err)
	return calls
}

// checkTerraformCyclesToo accepts the one failure that edits can bring about: with create_before_destroy on some objects only,
// old and new edges may close a cycle.
func (p *project) checkTerraformCyclesToo(failure error, flags []string) {
	if !strings.Contains(failure.Error(), "Error: Cycle") {
		p.Fatal(failure)
	}
	testenv.Need(p.T, "terraform")
	p.run("terraform", "init")
	if _, err := p.plan("terraform", flags...); err == nil || !strings.Contains(err.Error(), "Error: Cycle") {
		p.Fatalf("Terraform finds no cycle (%v), but %v", err, failure)
	}
}
