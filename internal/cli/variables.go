package cli

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/lang/config"
	"loam/internal/lang/expr"
	"loam/internal/lang/funcs"
	"loam/internal/lang/nesting"
)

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
}

// givenValues returns the winning value of each variable that any source sets.
func (s *session) givenValues() (map[string]given, diag.List) {
	if s.given != nil {
		return s.given, nil
	}
	s.given = map[string]given{}
	for _, pair := range os.Environ() {
		if assignment, found := strings.CutPrefix(pair, "TF_VAR_"); found {
			name, text, _ := strings.Cut(assignment, "=")
			s.given[name] = given{origin: fromEnvironment, text: text}
		}
	}
	var diags diag.List
	for _, path := range automaticVariableFiles(".") {
		diags = append(diags, s.readVariableFile(path, fromAutomaticFile)...)
	}
	for _, a := range s.assignments {
		name, text, found := strings.Cut(a.text, "=")
		switch {
		case a.isFile:
			diags = append(diags, s.readVariableFile(a.text, fromNamedFile)...)
		case !found: // the text may be a secret, so it is not repeated
			diags = append(diags, diag.Errorf("Invalid -var option", `A -var option needs a name, an equals sign and a value, as in -var="key=value". For a file, use -var-file.`)...)
		case name != strings.TrimSpace(name):
			diags = append(diags, diag.Errorf("Invalid -var option", "Variable name %q is invalid because of its space. Did you mean %q?", name, strings.TrimSpace(name))...)
		default:
			s.given[name] = given{origin: fromFlag, text: text}
		}
	}
	return s.given, diags
}

// automaticVariableFiles returns the files that are read unasked, the weakest first.
func automaticVariableFiles(dir string) []string {
	entries, _ := os.ReadDir(dir) // loading the configuration reports a folder that cannot be read
	var first, later []string
	for _, entry := range entries {
		if name := strings.TrimSuffix(entry.Name(), ".json"); name == "terraform.tfvars" {
			first = append(first, filepath.Join(dir, entry.Name()))
		} else if strings.HasSuffix(name, ".auto.tfvars") {
			later = append(later, filepath.Join(dir, entry.Name()))
		}
	}
	return append(first, later...)
}

func (s *session) readVariableFile(path string, from origin) diag.List {
	file, diags := s.disk.File(path)
	if diags.HasErrors() {
		return diags
	}
	if body, native := file.Body.(*hclsyntax.Body); native && len(body.Blocks) > 0 && body.Blocks[0].Type == "variable" {
		return diag.ErrorAt(body.Blocks[0].DefRange(), "Variable declaration in .tfvars file",
			"This file gives values, as in name = value. Declare the variable in a .tf file.")
	}
	attributes, diags := file.Body.JustAttributes()
	for name, attribute := range attributes {
		s.given[name] = given{origin: from, expr: attribute.Expr}
	}
	return diags
}

// value parses what was given. Text is taken literally unless the variable has a type that is not primitive.
func (g given) value(v *config.Variable) (cty.Value, diag.List) {
	expr, diags := g.expr, diag.List(nil)
	if expr == nil && (!v.HasType || v.Type.IsPrimitiveType()) {
		return cty.StringVal(g.text), nil
	} else if expr == nil {
		if diags = nesting.Expression([]byte(g.text), "<value for var."+v.Name+">"); !diags.HasErrors() {
			expr, diags = hclsyntax.ParseExpression([]byte(g.text), "<value for var."+v.Name+">", hcl.InitialPos)
		}
	}
	result := cty.DynamicVal
	if !diags.HasErrors() {
		result, diags = expr.Value(nil)
	}
	if (v.Sensitive || v.Ephemeral) && diags.HasErrors() { // the detail may quote the value
		return result, diag.ErrorAt(v.Range, "Invalid value for input variable", "The value for var.%s at %s is not valid: %s.", v.Name, diags[0].Subject, diags[0].Summary)
	}
	return result, diags
}

// variable returns a root variable's value, or cty.NilVal. It asks for a required one that no source sets.
func (s *session) variable(ctx context.Context, v *config.Variable) (cty.Value, diag.List) {
	values, diags := s.givenValues()
	if _, set := values[v.Name]; !set && v.Default == cty.NilVal && s.canAsk() && !diags.HasErrors() {
		if text, err := s.ask(ctx, "var."+v.Name, v.Description, v.Sensitive || v.Ephemeral); err == nil {
			values[v.Name] = given{origin: fromPrompt, text: text}
		} else {
			s.input = false // whoever needs the values names all that are missing
		}
	}
	if g, set := values[v.Name]; set {
		result, more := g.value(v)
		return result, append(diags, more...)
	}
	return cty.NilVal, diags
}

// treeOptions tells the loader what early evaluation needs. The caller adds Host and Locate.
func (s *session) treeOptions(ctx context.Context) config.TreeOptions {
	return config.TreeOptions{
		Inputs:    func(v *config.Variable) (cty.Value, diag.List) { return s.variable(ctx, v) },
		Functions: funcs.Table(funcs.Env{Host: s.host, Planning: true, Optimize: expr.Optimize}),
		Optimize:  expr.Optimize,
		Workspace: s.workspace(),
		WorkDir:   s.originalDir,
	}
}

// undeclared reports values for variables that do not exist. The environment is shared between projects, so it may hold any.
func undeclared(values map[string]given, root *config.Module) (diags diag.List) {
	const summary, shown = "Value for undeclared variable", 2
	inFiles := 0
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if root.Variables[name] != nil || values[name].origin == fromEnvironment {
			continue
		}
		remedy := `To use this value, add a "variable" block to the configuration.` + diag.Suggest(name, slices.Collect(maps.Keys(root.Variables)))
		if values[name].origin == fromFlag {
			diags = append(diags, diag.Errorf(summary, "A variable named %q was assigned on the command line, but the root module does not declare it. %s", name, remedy)...)
		} else if inFiles++; inFiles <= shown {
			diags = append(diags, diag.Warnf(summary, "The root module does not declare a variable named %q, but file %q gives it a value. %s", name, values[name].expr.Range().Filename, remedy)...)
		}
	}
	if inFiles > shown {
		diags = append(diags, diag.Warnf("Values for undeclared variables", "%d more variable(s) have a value but no declaration.", inFiles-shown)...)
	}
	return diags
}
