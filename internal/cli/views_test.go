package cli_test

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/testscript"

	"loam/internal/test/testenv"
	"loam/internal/test/viewtest"
)

// TestViewsMatchTerraform runs testdata/views/*.txtar, in which Terraform alone writes the state. A script has:
//
//	alike ARGS...  both tools print the same
//	round ARGS...  both make the same plan, as text and as JSON; Terraform applies it; both show the same state
//	whole PLAN     all of Loam's forms of the plan agree
func TestViewsMatchTerraform(t *testing.T) {
	testenv.Need(t, "terraform")
	mirror := testenv.Mirror(t)
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "views"),
		RequireExplicitExec: true,
		Setup:               func(env *testscript.Env) error { return isolate(env, mirror) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"realproviders": realProviders,
			"alike":         func(ts *testscript.TestScript, _ bool, args []string) { alike(ts, args...) },
			"round":         round,
			"whole":         whole,
		},
	})
}

func round(ts *testscript.TestScript, _ bool, args []string) {
	for _, tool := range []string{"terraform", "loam"} {
		ts.Check(ts.Exec(tool, append([]string{"plan", "-out=" + tool + ".plan"}, args...)...))
	}
	refuseCanary(ts)
	alike(ts, "show", "-no-color", "TOOL.plan")
	alike(ts, "show", "-json", "TOOL.plan")
	ts.Check(ts.Exec("terraform", "apply", "terraform.plan"))
	alike(ts, "show", "-no-color")
	alike(ts, "show", "-json")
}

func alike(ts *testscript.TestScript, args ...string) {
	var printed []string
	for _, tool := range []string{"terraform", "loam"} {
		own := slices.Clone(args)
		for i := range own {
			own[i] = strings.ReplaceAll(own[i], "TOOL", tool)
		}
		ts.Check(ts.Exec(tool, own...))
		switch text := ts.ReadFile("stdout"); {
		case slices.Contains(args, "-json"):
			printed = append(printed, comparableJSON(ts, text))
		case tool == "terraform":
			printed = append(printed, secretCopy.ReplaceAllString(comparableText(text), "(sensitive value)"))
		default:
			refuseCanary(ts)
			printed = append(printed, comparableText(text))
		}
	}
	if printed[0] != printed[1] {
		ts.Fatalf("%s differs:\n%s", args, diff.Diff("terraform", []byte(printed[0]), "loam", []byte(printed[1])))
	}
}

func whole(ts *testscript.TestScript, _ bool, args []string) {
	found := viewtest.Disagreements(func(flags ...string) string {
		ts.Check(ts.Exec("loam", slices.Concat([]string{"show", "-no-color"}, flags, args)...))
		return ts.ReadFile("stdout")
	})
	if len(found) > 0 {
		ts.Fatalf("the forms disagree:\n%s", strings.Join(found, "\n"))
	}
}

func eachForm(ts *testscript.TestScript, _ bool, args []string) {
	for _, form := range []string{"-no-color", "-concise", "-markdown", "-html"} {
		ts.Check(ts.Exec("loam", "show", form, args[0]))
		refuseCanary(ts)
		for _, pattern := range args[1:] {
			if !regexp.MustCompile(pattern).MatchString(ts.ReadFile("stdout")) {
				ts.Fatalf("show %s does not match %s", form, pattern)
			}
		}
	}
}

// refuseCanary checks all that the last command printed, as it was printed.
func refuseCanary(ts *testscript.TestScript) {
	if strings.Contains(ts.ReadFile("stdout")+ts.ReadFile("stderr"), "CANARY") {
		ts.Fatalf("a secret is shown")
	}
}

var (
	causeLine   = regexp.MustCompile(`(?m)^  # \((\w+( during apply)? because|create_before_destroy) .*\n`)
	refreshOnly = regexp.MustCompile(`\A\nThis plan is refresh-only\.\n.*\n`)
	diagnostics = regexp.MustCompile(`(?s)\nWarning: .*`)
	proseWrap   = regexp.MustCompile(`(?m)^([\w"][^\n=]{40,})\n([\w"])`)
	// Terraform shows the copy that terraform_data makes of a secret.
	secretCopy = regexp.MustCompile(`"CANARY\w*"`)
)

// remarks gives the meaning of each remark that the two tools word differently, so that it must still stand in the same place.
var remarks = map[string]*regexp.Regexp{
	"LEGEND":         regexp.MustCompile(`(?m)^\w.* symbols( mean)?:$`),
	"# HIDDEN BLOCK": regexp.MustCompile(`# .*\bblock is (hidden|\(or was\)).*\n *# .*`),
	"# NOW SECRET":   regexp.MustCompile(`# Warning: .* (be|becomes) (marked as )?sensitive(,| and).*\n *# [^.]*\.`),
	"# NOW PLAIN":    regexp.MustCompile(`# Warning: .* (no longer|stops being) .*\n *# [^.]*\.`),
	"DRIFT":          regexp.MustCompile(`(?m)^\w.* which may (have affected|bear on) this plan:$`),
	"MAY UNDO":       regexp.MustCompile(`(?m)^\w.*\b(undo.*ignore_changes|ignore_changes.*undo).*$`),
	"UNDOES NOTHING": regexp.MustCompile(`(?m)^\w.* refresh-only plan.* undo.*$`),
	"NOTHING TO DO":  regexp.MustCompile(`(?m)^Loam .*found (no differences|nothing to create).*$`),
	"SAME VALUE":     regexp.MustCompile(`The value (is unchanged|stays the same)\.`),
}

// comparableText leaves out what Loam words its own way: its name, its remarks, and so where prose wraps; and the causes and
// warnings, which Terraform's plans do not hold. Terraform writes an empty string as null.
func comparableText(text string) string {
	text = refreshOnly.ReplaceAllString(diagnostics.ReplaceAllString(text, ""), "")
	for proseWrap.MatchString(text) {
		text = proseWrap.ReplaceAllString(text, "$1 $2")
	}
	words := []string{"the Terraform state", "the state", `""`, "null", "Terraform", "Loam", `"terraform apply"`, `"loam apply"`}
	text = strings.NewReplacer(words...).Replace(text)
	for meaning, remark := range remarks {
		text = remark.ReplaceAllString(text, meaning)
	}
	return causeLine.ReplaceAllString(text, "")
}

// comparableJSON sorts what has no order, and leaves out versions, times, Loam's own members and descriptions,
// the identity that Terraform reports for an object after its destruction, and the relevant attributes, which each tool traces its own way.
func comparableJSON(ts *testscript.TestScript, text string) string {
	encode := func(v any) string {
		encoded, err := json.MarshalIndent(v, "", " ")
		ts.Check(err)
		return string(encoded) + "\n"
	}
	var tidy func(name string, v any)
	tidy = func(name string, v any) {
		switch v := v.(type) {
		case map[string]any:
			for _, own := range []string{
				"terraform_version", "timestamp", "loam_causes", "loam_other_causes", "terraform.io/builtin/terraform",
				"after_identity", "relevant_attributes",
			} {
				delete(v, own)
			}
			for name, member := range v {
				tidy(name, member)
			}
		case []any:
			for _, element := range v {
				tidy("", element)
			}
			if slices.Contains([]string{"child_modules", "checks", "replace_paths"}, name) {
				slices.SortFunc(v, func(a, b any) int { return strings.Compare(encode(a), encode(b)) })
			}
		}
	}
	var document any
	ts.Check(json.Unmarshal([]byte(text), &document))
	tidy("", document)
	return encode(document)
}
