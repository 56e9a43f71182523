package layout

import (
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/lang/expr"
	"loam/internal/project"
	"loam/internal/value"
)

// arguments is what a root block says of one root. It is zero for a root that no block gives.
type arguments struct {
	block *block

	workspace, queue                    string
	backendConfig, varFiles, env, after []string // env as NAME=VALUE
	vars                                map[string]cty.Value

	secrets []string // what is marked as sensitive
}

// masked takes the secrets out of a state's place.
func (a arguments) masked(text string) string {
	var mask addr.Mask
	mask.HideSettings(a.secrets...)
	return mask.Text(text)
}

func (a arguments) equal(b arguments) bool {
	return a.workspace == b.workspace && slices.Equal(a.backendConfig, b.backendConfig) && slices.Equal(a.varFiles, b.varFiles) &&
		slices.Equal(a.env, b.env) && slices.Equal(a.after, b.after) && maps.EqualFunc(a.vars, b.vars, cty.Value.RawEquals)
}

func (a arguments) placeOf(name string) hcl.Range { return a.block.arguments[name].Expr.Range() }

// backendFiles leaves out the NAME=VALUE entries.
func (a arguments) backendFiles() []string {
	return slices.DeleteFunc(slices.Clone(a.backendConfig), func(entry string) bool { return strings.Contains(entry, "=") })
}

// evaluation reads attributes in one scope. Each reader returns nothing for one that is absent, null or faulty.
type evaluation struct {
	scope      *hcl.EvalContext
	attributes hcl.Attributes
	secrets    []string
	diags      diag.List
}

func (e *evaluation) arguments(b *block) arguments {
	a := arguments{
		block: b, workspace: e.workspace(), backendConfig: e.backendConfig(), varFiles: e.strings("var_files"),
		env: e.env(), after: e.strings("after"), vars: e.entries("vars", `a map, as in { region = "north" }`),
	}
	a.queue, a.secrets = e.queue(), e.secrets
	return a
}

func (e *evaluation) refuse(name, form string) {
	e.diags = append(e.diags, diag.ErrorAt(e.attributes[name].Expr.Range(), "Invalid "+name, "%s must be %s.", name, form)...)
}

func (e *evaluation) value(name string) (v cty.Value, isSet bool) {
	if e.attributes[name] == nil {
		return cty.NilVal, false
	}
	v, diags := expr.Guard(e.attributes[name].Expr).Value(e.scope)
	e.diags = append(e.diags, withoutArguments(diags)...)
	switch {
	case diags.HasErrors():
	case !v.IsWhollyKnown():
		e.refuse(name, "the same in every run, so it cannot use timestamp, uuid or bcrypt")
	case v.ContainsMarked() && name != "vars" && name != "env" && name != "backend_config":
		e.refuse(name, "built from values that are not sensitive, since it is shown")
	default:
		e.secrets = append(e.secrets, value.Strings(value.Marked(v))...)
		return v, !v.IsNull()
	}
	return cty.NilVal, false
}

// withoutArguments cuts short the errors that may quote what a function was given, or a key that a loop made. A path is no secret.
func withoutArguments(diags diag.List) diag.List {
	plain := unquoted(diags, func(place hcl.Range) hcl.Range { return place })
	for i, d := range diags {
		call, isCall := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](d)
		mayQuote := d.Summary == "Invalid function argument" || d.Summary == "Error in function call"
		if isCall && mayQuote && !strings.HasPrefix(call.CalledFunctionName(), "file") {
			plain[i].Detail = "The call of " + call.CalledFunctionName() + " fails. Its reason could quote a secret: to see it, " +
				`try the call in "loam console".`
		} else if d.Summary == "Duplicate object key" {
			plain[i].Detail = "Two items give the same key. Make the keys differ."
		}
	}
	return plain
}

func asText(v cty.Value) (string, bool) {
	v, _ = v.UnmarkDeep()
	text, err := value.Convert(v, cty.String)
	if err != nil || text.IsNull() {
		return "", false
	}
	return text.AsString(), true
}

func isMap(v cty.Value) bool { return !v.IsNull() && (v.Type().IsObjectType() || v.Type().IsMapType()) }

// items takes a single value for a list of one.
func (e *evaluation) items(name string) []cty.Value {
	v, isSet := e.value(name)
	if !isSet {
		return nil
	}
	if v, _ = v.UnmarkDeep(); v.CanIterateElements() && !isMap(v) {
		return v.AsValueSlice()
	}
	return []cty.Value{v}
}

func (e *evaluation) strings(name string) (texts []string) {
	for _, item := range e.items(name) {
		text, _ := asText(item)
		if text == "" {
			e.refuse(name, "a string or a list of strings, and none may be empty or null")
			return nil
		}
		texts = append(texts, text)
	}
	return texts
}

func (e *evaluation) patterns(name string) []string {
	patterns := e.strings(name)
	for i, pattern := range patterns {
		if patterns[i] = path.Clean(pattern); !doublestar.ValidatePattern(pattern) || !filepath.IsLocal(pattern) {
			e.refuse(name, `a path at or below this file's folder, with forward slashes and perhaps wildcards, as in "envs/*"`)
			return nil
		}
	}
	return patterns
}

func (e *evaluation) paths() []string {
	paths := e.patterns("path")
	if paths == nil && !e.diags.HasErrors() {
		e.refuse("path", "at least one folder or pattern")
	}
	return paths
}

// entries keeps the marks, on each entry.
func (e *evaluation) entries(name, form string) map[string]cty.Value {
	v, isSet := e.value(name)
	if isSet && !isMap(v) {
		e.refuse(name, form)
	}
	if !isSet || !isMap(v) {
		return nil
	}
	v, marks := v.Unmark()
	entries := v.AsValueMap()
	for key, entry := range entries {
		entries[key] = entry.WithMarks(marks)
	}
	return entries
}

func (e *evaluation) workspace() string {
	v, isSet := e.value("workspace")
	if !isSet {
		return ""
	}
	name, _ := asText(v)
	e.diags = append(e.diags, diag.At(e.attributes["workspace"].Expr.Range(), project.CheckWorkspaceName(name))...)
	return name
}

func (e *evaluation) env() (pairs []string) {
	const form = `a map of variables' names to strings, as in { AWS_PROFILE = "dev" }`
	entries := e.entries("env", form)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		text, isText := asText(entries[name])
		if entries[name].IsNull() {
			continue
		} else if !isText || name == "" || strings.Contains(name, "=") || strings.Contains(name+text, "\x00") {
			e.refuse("env", form)
			return nil
		}
		pairs = append(pairs, name+"="+text)
	}
	return pairs
}

// backendConfig writes each entry of a map as NAME=VALUE.
func (e *evaluation) backendConfig() (overrides []string) {
	for _, item := range e.items("backend_config") {
		if text, _ := asText(item); text != "" {
			overrides = append(overrides, text)
			continue
		} else if !isMap(item) {
			e.refuse("backend_config", `a list of files, of "NAME=VALUE" and of maps, as in ["backend.tfvars", { key = root.path }]`)
			return nil
		}
		for name, setting := range item.Elements() {
			if text, isText := asText(setting); isText {
				overrides = append(overrides, name.AsString()+"="+text)
			} else if !setting.IsNull() {
				overrides = append(overrides, name.AsString()+"="+string(hclwrite.TokensForValue(setting).Bytes()))
			}
		}
	}
	return overrides
}

// instances returns the value of each for every key of for_each, or one cty.NilVal where there is none.
func (e *evaluation) instances() (instances []cty.Value) {
	const form = `a map, or a set of strings, as in toset(["dev", "prod"])`
	if e.attributes["for_each"] == nil {
		return []cty.Value{cty.NilVal}
	}
	v, isSet := e.value("for_each")
	if !isSet || !isMap(v) && !v.Type().IsSetType() {
		if !e.diags.HasErrors() {
			e.refuse("for_each", form)
		}
		return nil
	}
	for key, element := range v.Elements() {
		if key.Type() != cty.String || key.IsNull() {
			e.refuse("for_each", form)
			return nil
		}
		instances = append(instances, cty.ObjectVal(map[string]cty.Value{"key": key, "value": element}))
	}
	return instances
}

// QueueForm says what IsQueue accepts.
const QueueForm = "up to 100 letters, digits, dots, dashes and underscores"

var queueName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,100}$`)

// IsQueue reports whether a text can name a queue of workers.
func IsQueue(name string) bool { return queueName.MatchString(name) }

func (e *evaluation) queue() string {
	v, isSet := e.value("queue")
	if !isSet {
		return ""
	}
	name, isText := asText(v)
	if !isText || !IsQueue(name) {
		e.refuse("queue", "a name of "+QueueForm)
	}
	return name
}
