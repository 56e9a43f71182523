package project

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/host"
	"loam/internal/lang/config"
	"loam/internal/lang/nesting"
)

// Assignment is one -var or -var-file, or a value from an estate's settings.
type Assignment struct {
	Text    string
	IsFile  bool
	Content *string        // of a file that was read on another machine
	Expr    hcl.Expression // where it is set, Text is only the name
	Shared  bool           // other roots get it too, so this one need not declare what it sets
}

// Name returns the variable that is set, by an assignment that is no file.
func (a Assignment) Name() (string, diag.List) {
	name, _, found := strings.Cut(a.Text, "=")
	switch {
	case a.Expr != nil:
		return a.Text, nil
	case !found: // the text may be a secret, so it is not repeated
		return "", diag.Errorf("Invalid -var option",
			`A -var option needs a name, an equals sign and a value, as in -var="key=value". For a file, use -var-file.`)
	case name != strings.TrimSpace(name):
		return "", diag.Errorf("Invalid -var option", "Variable name %q is invalid because of its space. Did you mean %q?",
			name, strings.TrimSpace(name))
	}
	return name, nil
}

// origin is where a variable's value was given.
type origin uint8

const (
	fromEnvironment origin = iota
	fromAutomaticFile
	fromNamedFile
	fromFlag
	fromPrompt
)

// given is a value for a root variable. Text can only be parsed once the variable's type is known.
type given struct {
	origin origin
	text   string
	expr   hcl.Expression // from a file; nil for text
	shared bool           // it may be meant for another project
}

// variables holds the winning value of each root variable that any source sets.
type variables struct {
	host     host.Host
	files    *config.Loader
	given    map[string]given
	problems diag.List // from reading them
	console  Console   // nil once a question has gone unanswered
}

// readVariables reads the environment, the automatic files and the assignments. A later one wins.
func readVariables(h host.Host, files *config.Loader, assignments []Assignment, console Console) *variables {
	v := &variables{host: h, files: files, given: map[string]given{}, console: console}
	for _, pair := range h.Environ() {
		if assignment, found := strings.CutPrefix(pair, "TF_VAR_"); found {
			name, text, _ := strings.Cut(assignment, "=")
			v.given[name] = given{origin: fromEnvironment, text: text, shared: true}
		}
	}
	v.readAutomaticFiles(".")
	for _, assignment := range assignments {
		v.problems = append(v.problems, v.assign(assignment)...)
	}
	return v
}

// withFolder returns a copy in which the automatic files of another folder win.
func (v *variables) withFolder(dir string) *variables {
	wider := *v
	wider.given, wider.problems = maps.Clone(v.given), slices.Clone(v.problems)
	wider.readAutomaticFiles(dir)
	return &wider
}

func (v *variables) assign(a Assignment) diag.List {
	if a.IsFile {
		if a.Content != nil {
			v.files.Supply(a.Text, []byte(*a.Content))
		}
		return v.readFile(a.Text, given{origin: fromNamedFile, shared: a.Shared})
	}
	name, diags := a.Name()
	switch {
	case diags.HasErrors():
	case a.Expr != nil:
		v.given[name] = given{origin: fromNamedFile, expr: a.Expr, shared: a.Shared}
	default:
		v.given[name] = given{origin: fromFlag, text: a.Text[len(name)+1:], shared: a.Shared}
	}
	return diags
}

// readAutomaticFiles reads the files that need no -var-file, the weakest first.
func (v *variables) readAutomaticFiles(dir string) {
	entries, _ := os.ReadDir(v.host.Path(dir)) // loading the configuration reports a folder that cannot be read
	var first, later []string
	for _, entry := range entries {
		switch name := strings.TrimSuffix(entry.Name(), ".json"); {
		case name == "terraform.tfvars":
			first = append(first, entry.Name())
		case strings.HasSuffix(name, ".auto.tfvars"):
			later = append(later, entry.Name())
		}
	}
	for _, name := range append(first, later...) {
		v.problems = append(v.problems, v.readFile(filepath.Join(dir, name), given{origin: fromAutomaticFile})...)
	}
}

func (v *variables) readFile(path string, each given) diag.List {
	file, diags := v.files.File(path)
	if diags.HasErrors() {
		return diags
	}
	body, native := file.Body.(*hclsyntax.Body)
	if native && len(body.Blocks) > 0 && body.Blocks[0].Type == "variable" {
		return diag.ErrorAt(body.Blocks[0].DefRange(), "Variable declaration in .tfvars file",
			"This file gives values, as in name = value. Declare the variable in a .tf file.")
	}
	attributes, diags := file.Body.JustAttributes()
	for name, attribute := range attributes {
		each.expr = attribute.Expr
		v.given[name] = each
	}
	return diags
}

// input parses what was given for a variable. Its value is cty.NilVal where nothing was.
func (v *variables) input(declared *config.Variable) (engine.Input, diag.List) {
	g, set := v.given[declared.Name]
	if !set {
		return engine.Input{Value: cty.NilVal}, nil
	}
	parsed, diags := g.parse(declared)
	if diags.HasErrors() && (declared.Sensitive || declared.Ephemeral) { // the detail may quote the value
		diags = diag.ErrorAt(declared.Range, "Invalid value for input variable", "The value for var.%s at %s is not valid: %s.",
			declared.Name, diags[0].Subject, diags[0].Summary)
	}
	parsed, marks := parsed.UnmarkDeep() // only an estate's settings can call sensitive
	if len(marks) > 0 && !declared.Sensitive && !declared.Ephemeral {
		diags = diag.ErrorAt(declared.Range, "Invalid value for input variable",
			"The value for var.%s at %s is sensitive, so the variable must be too. Add sensitive = true.", declared.Name, g.expr.Range())
	}
	input := engine.Input{Value: parsed}
	switch g.origin {
	case fromEnvironment:
		input.SetBy = "TF_VAR_" + declared.Name
	case fromFlag:
		input.SetBy = "-var"
	case fromPrompt:
		input.SetBy = "prompt"
	default:
		input.Range = g.expr.Range()
	}
	return input, diags
}

// parse takes text literally, unless the variable has a type that is not primitive.
func (g given) parse(declared *config.Variable) (cty.Value, diag.List) {
	if g.expr != nil {
		return g.expr.Value(nil)
	}
	if !declared.HasType || declared.Type.IsPrimitiveType() {
		return cty.StringVal(g.text), nil
	}
	text, name := []byte(g.text), "<value for var."+declared.Name+">"
	if diags := nesting.Expression(text, name); diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	expr, diags := hclsyntax.ParseExpression(text, name, hcl.InitialPos)
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	return expr.Value(nil)
}

// obtain is input, but asks for a required variable that no source sets.
func (v *variables) obtain(ctx context.Context, declared *config.Variable) (engine.Input, diag.List) {
	if v.problems.HasErrors() {
		return engine.Input{Value: cty.DynamicVal}, v.problems
	}
	if _, set := v.given[declared.Name]; !set && declared.Default == cty.NilVal && v.console != nil {
		question := Question{Text: "var." + declared.Name, Detail: declared.Description, Secret: declared.Sensitive || declared.Ephemeral}
		if text, err := v.console.Ask(ctx, question); err == nil {
			v.given[declared.Name] = given{origin: fromPrompt, text: text}
		} else {
			v.console = nil // whoever needs the values names all that are missing
		}
	}
	return v.input(declared)
}

// inputs returns the values of the root's variables that are set.
func (v *variables) inputs(ctx context.Context, root *config.Module) (engine.Inputs, diag.List) {
	diags := v.check(root)
	if diags.HasErrors() {
		return nil, diags
	}
	inputs := engine.Inputs{}
	for _, name := range slices.Sorted(maps.Keys(root.Variables)) {
		input, more := v.obtain(ctx, root.Variables[name])
		diags = append(diags, more...)
		if input.Value != cty.NilVal {
			inputs[name] = input
		}
	}
	return inputs, diags
}

// check reports sources that could not be read, and values for variables that do not exist, unless they are shared.
func (v *variables) check(root *config.Module) diag.List {
	const summary, shown = "Value for undeclared variable", 2
	diags, inFiles := slices.Clone(v.problems), 0
	for _, name := range slices.Sorted(maps.Keys(v.given)) {
		g := v.given[name]
		if root.Variables[name] != nil || g.shared {
			continue
		}
		hint := diag.Suggest(name, slices.Collect(maps.Keys(root.Variables)))
		problem := fmt.Sprintf("sets %q, but the root module has no such variable. Declare it, or leave the value out.%s", name, hint)
		if g.expr == nil {
			diags = append(diags, diag.Errorf(summary, "-var %s", problem)...)
			continue
		}
		inFiles++
		if inFiles <= shown {
			diags = append(diags, diag.Warnf(summary, "The file %q %s", g.expr.Range().Filename, problem)...)
		}
	}
	if inFiles > shown {
		diags = append(diags, diag.Warnf("Values for undeclared variables",
			"%d more variable(s) have a value but no declaration.", inFiles-shown)...)
	}
	return diags
}
