package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"loam/internal/test/testenv"
)

// TestLanguage runs testdata/language/*.txtar, which hold Loam against a reference tool. Where
// that tool is not installed, only Loam's side runs. Beyond TestScript's commands, a script has:
//
//	agree TOOL ARG...   both plan the same from the present state; Loam's plan is saved as loam.plan
//	refuse TOOL ARG...  both fail to plan, and Loam's first error has a summary that TOOL gives too, at its line if it gives one
func TestLanguage(t *testing.T) {
	params := scriptParams(t, "language")
	params.Cmds["agree"], params.Cmds["refuse"] = agree, refuse
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		requirement := "terraform {\n  required_providers {\n    fake = { source = \"loam.test/loam/fake\" }\n  }\n}\n"
		if err := os.WriteFile(filepath.Join(env.WorkDir, "fake.tf"), []byte(requirement), 0o644); err != nil {
			return err
		}
		return setup(env)
	}
	for _, tool := range []string{"terraform", "tofu"} {
		t.Run("has_"+tool, func(t *testing.T) { testenv.Need(t, tool) })
	}
	testscript.Run(t, params)
}

// reference plans with a reference tool, in a data folder of its own. It reports whether the tool is there.
func reference(ts *testscript.TestScript, tool string, args []string) (installed bool, err error) {
	if !slices.ContainsFunc(filepath.SplitList(ts.Getenv("PATH")), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, tool))
		return err == nil
	}) {
		return false, nil
	}
	if err := ts.Exec(tool, "init", "-no-color", "-input=false"); err != nil {
		return true, err
	}
	return true, ts.Exec(tool, append([]string{"plan", "-no-color", "-input=false", "-out=peer.plan"}, args...)...)
}

func planWithLoam(ts *testscript.TestScript, args []string) error {
	return ts.Exec("loam", append([]string{"plan", "-input=false", "-out=loam.plan"}, args...)...)
}

func agree(ts *testscript.TestScript, _ bool, args []string) {
	installed, err := reference(ts, args[0], args[1:])
	ts.Check(err)
	ts.Check(planWithLoam(ts, args[1:]))
	stdout, stderr := ts.ReadFile("stdout"), ts.ReadFile("stderr")
	if installed {
		if got, want := planned(ts, "loam", "loam.plan"), planned(ts, args[0], "peer.plan"); got != want {
			ts.Fatalf("Loam plans\n%s\nbut %s plans\n%s", got, args[0], want)
		}
	}
	_, _ = ts.Stdout().Write([]byte(stdout + stderr))
}

// planned returns the parts of a plan that must agree, one a line.
func planned(ts *testscript.TestScript, tool, file string) string {
	type change struct {
		Actions         []string
		Before, After   json.RawMessage
		Unknown         json.RawMessage `json:"after_unknown"`
		BeforeSensitive json.RawMessage `json:"before_sensitive"`
		AfterSensitive  json.RawMessage `json:"after_sensitive"`
		Importing       json.RawMessage
	}
	var plan struct {
		Resources []struct {
			Address, Deposed string
			Previous         string `json:"previous_address"`
			Reason           string `json:"action_reason"`
			Change           change
		} `json:"resource_changes"`
		Outputs     map[string]change          `json:"output_changes"`
		Drift       []struct{ Address string } `json:"resource_drift"`
		Invocations []struct{ Address string } `json:"action_invocations"`
	}
	ts.Check(ts.Exec(tool, "show", "-json", file))
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &plan))
	lines := slices.Concat(canonical(ts, plan.Resources), canonical(ts, plan.Drift), canonical(ts, plan.Invocations))
	if len(plan.Outputs) > 0 {
		lines = append(lines, canonical(ts, []map[string]change{plan.Outputs})...)
	}
	return strings.Join(lines, "\n")
}

// canonical encodes each item with sorted keys, and sorts the items.
func canonical[T any](ts *testscript.TestScript, items []T) []string {
	var lines []string
	for _, item := range items {
		var generic map[string]any
		encoded, err := json.Marshal(item)
		ts.Check(err)
		ts.Check(json.Unmarshal(encoded, &generic))
		encoded, err = json.Marshal(generic)
		ts.Check(err)
		lines = append(lines, string(encoded))
	}
	slices.Sort(lines)
	return lines
}

var errorHeading = regexp.MustCompile(`Error: (.*)\n(?:\n(?:  with .*\n)?  on (\S+ line \d+))?`)

func refuse(ts *testscript.TestScript, _ bool, args []string) {
	errorsOf := func(tool string, err error) []string {
		var found []string
		for _, match := range errorHeading.FindAllStringSubmatch(ts.ReadFile("stderr"), -1) {
			found = append(found, strings.TrimSuffix(match[1]+". "+match[2]+".", " ."))
		}
		if err == nil || len(found) == 0 {
			ts.Fatalf("%s gives no error", tool)
		}
		return found
	}
	var want []string
	if installed, err := reference(ts, args[0], args[1:]); installed {
		want = errorsOf(args[0], err)
	}
	got := errorsOf("loam", planWithLoam(ts, args[1:]))
	if want != nil && !slices.ContainsFunc(want, func(w string) bool { return strings.HasPrefix(got[0], w) }) {
		ts.Fatalf("Loam says %q, but %s says %q", got, args[0], want)
	}
}
