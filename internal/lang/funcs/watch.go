package funcs

import (
	"crypto/sha256"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"loam/internal/host"
	"loam/internal/value"
)

// Digest stands for a value. The zero Digest stands for none.
type Digest [sha256.Size]byte

func digestOf(values ...cty.Value) (d Digest) {
	hash := sha256.New()
	for _, v := range values {
		v, _ = v.UnmarkDeep()
		hash.Write([]byte(v.GoString()))
	}
	hash.Sum(d[:0])
	return d
}

// Reading is one answer from outside the configuration: from the disk, or from a provider's function.
// A call that is given an ephemeral value makes none, since even a digest would let that be guessed.
type Reading struct {
	Function  string   // without core::
	Paths     []string // the arguments that name files; nil for a provider's function, and for a folder
	Arguments Digest   // of a provider's function
	Result    Digest   // of a template, its text; zero where the call failed
	Secret    bool     // Paths must not be shown
	Partial   bool     // the call's own result was not known: it failed, a template had unknown variables, or it was looked ahead at
}

// ReadsOutside reports whether a function's result may depend on more than its arguments and the time.
func ReadsOutside(name string) bool {
	name = strings.TrimPrefix(name, namespace)
	return strings.HasPrefix(name, "file") || strings.HasPrefix(name, "template") || ReadsFolder(name) ||
		strings.HasPrefix(name, "provider::") && !strings.HasPrefix(name, "provider::terraform::")
}

// PathCount returns how many of a function's first arguments name files.
func PathCount(name string) int {
	name = strings.TrimPrefix(name, namespace)
	switch {
	case name == "fileset":
		return 2
	case name == "templatefile" || strings.HasPrefix(name, "file"):
		return 1
	}
	return 0
}

// Watch reports the readings that expressions make. It is safe for concurrent use.
type Watch struct {
	Table    map[string]function.Function // from Table
	Host     host.Host
	Optimize func(hcl.Expression) hcl.Expression // as in Env
	// See is told each reading. Its error fails the call, and neither try nor can forgives it.
	See    func(Reading) error
	Secret bool // no path may be shown
	// LookAhead reports also what the code that an unknown value skips would read; see Ahead.
	LookAhead bool

	isAhead bool
	refusal atomic.Pointer[error] // the latest error from See
}

// Probe reads what a call with these paths would. It leaves alone a pipe or a device, which reading would change.
func (w *Watch) Probe(name string, paths []string) (reading Reading, ok bool) {
	reading = Reading{Function: strings.TrimPrefix(name, namespace), Paths: paths, Secret: w.Secret, Partial: true}
	f, defined := w.Table[strings.TrimPrefix(reading.Function, "template")] // of a template, the text counts
	if !defined || len(paths) == 0 || len(paths) != PathCount(name) || w.isStream(paths[0]) {
		return reading, false
	}
	var args []cty.Value
	for _, path := range paths {
		args = append(args, cty.StringVal(path))
	}
	if result, err := f.Call(args); err == nil {
		reading.Result = digestOf(result)
	}
	return reading, true
}

var errStream = errors.New("looking ahead must not use up a pipe or a device")

func (w *Watch) isStream(path string) bool {
	info, err := at(w.Host, path, os.Stat)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// Functions returns those that stand in for the table's.
func (w *Watch) Functions() map[string]function.Function { return w.functions(w.Secret) }

func (w *Watch) functions(secret bool) map[string]function.Function {
	watched := map[string]function.Function{}
	templates := newRenderer(files{w.Host}, w.Table, w.Optimize)
	templates.root = templates.root.NewChild()
	templates.root.Functions = watched
	templates.read = func(path string, vars cty.Value) (string, error) { return w.template(path, vars, secret) }
	templates.isAhead = w.isAhead
	ahead := sync.OnceValue(func() functionTable { return w.aheadFunctions(secret) })
	if w.LookAhead {
		watched[aheadName] = offering(ahead)
	}
	if w.LookAhead && !w.isAhead {
		templates.skipped = func(name string, source cty.Value) { renderAhead(ahead(), name, source) }
	}
	rendering := templates.nestedFunctions(nesting{})
	// A template's variables lose their marks, so one that is given a secret gets functions that assume one.
	discreet := sync.OnceValue(func() map[string]function.Function { return w.functions(true) })

	for name, f := range w.Table {
		switch short := strings.TrimPrefix(name, namespace); {
		case short == "try" || short == "can":
			watched[name] = around(f, func(args []cty.Value) (cty.Value, error) { return w.unforgiving(f, args) })
		case short == "templatefile" || short == "templatestring":
			watched[name] = around(f, func(args []cty.Value) (cty.Value, error) {
				switch {
				case w.isAhead && anyEphemeral(args):
					renderAhead(watched, name, args[0])
					return cty.DynamicVal, nil
				case !w.isAhead && (anyEphemeral(args) || !args[1].IsKnown()):
					if templates.skipped != nil {
						templates.skipped(name, args[0])
					}
					return w.renderUnwatched(short, args, secret)
				case !secret && slices.ContainsFunc(args, value.HasSecret):
					return discreet()[name].Call(args)
				}
				return rendering[name].Call(args)
			})
		case ReadsFolder(name):
			watched[name] = around(f, func(args []cty.Value) (cty.Value, error) { return w.callInFolder(short, args) })
		case ReadsOutside(name):
			watched[name] = around(f, func(args []cty.Value) (cty.Value, error) { return w.call(short, args, secret) })
		}
	}
	return watched
}

// around gives a call the parameters of a function from Table, which let every argument through.
func around(f function.Function, call func([]cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		Params: f.Params(), VarParam: f.VarParam(), Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return call(args) },
	})
}

func anyEphemeral(args []cty.Value) bool {
	return slices.ContainsFunc(args, func(arg cty.Value) bool { return value.Has(arg, value.Ephemeral) })
}

// Paths returns the arguments as text, if all are known strings and none is ephemeral.
func Paths(args []cty.Value) (paths []string, ok bool) {
	for _, arg := range args {
		plain, _ := arg.Unmark()
		if plain.Type() != cty.String || !plain.IsKnown() || plain.IsNull() || arg.HasMark(value.Ephemeral) {
			return nil, false
		}
		paths = append(paths, plain.AsString())
	}
	return paths, true
}

func (w *Watch) see(reading Reading) error {
	err := w.See(reading)
	if err != nil {
		w.refusal.Store(&err)
	}
	return err
}

func (w *Watch) call(name string, args []cty.Value, secret bool) (cty.Value, error) {
	if paths, _ := Paths(args); w.isAhead && PathCount(name) > 0 && (paths == nil || w.isStream(paths[0])) {
		return cty.DynamicVal, nil
	}
	result, err := w.Table[name].Call(args)
	if anyEphemeral(args) || !cty.TupleVal(args).IsWhollyKnown() || err == nil && !result.IsWhollyKnown() {
		return result, err
	}
	reading := Reading{Function: name, Secret: secret || slices.ContainsFunc(args, value.HasSecret), Partial: err != nil}
	if PathCount(name) > 0 {
		reading.Paths, _ = Paths(args) // without them, the call has failed by itself
	} else {
		reading.Arguments = digestOf(args...)
	}
	if err == nil {
		reading.Result = digestOf(result)
	}
	if refusal := w.see(reading); refusal != nil {
		return cty.NilVal, refusal
	}
	return result, err
}

func (w *Watch) template(path string, vars cty.Value, secret bool) (string, error) {
	if w.isAhead && w.isStream(path) {
		return "", errStream
	}
	text, err := files{w.Host}.text(path)
	reading := Reading{Function: "templatefile", Paths: []string{path}, Secret: secret, Partial: err != nil || !vars.IsWhollyKnown()}
	if err == nil {
		reading.Result = digestOf(cty.StringVal(text))
	}
	if refusal := w.see(reading); refusal != nil {
		return "", refusal
	}
	return text, err
}

// renderUnwatched reports a template's own text, and nothing that the template goes on to read.
func (w *Watch) renderUnwatched(name string, args []cty.Value, secret bool) (cty.Value, error) {
	paths, _ := Paths(args[:1])
	if reading, ok := w.Probe(name, paths); ok {
		reading.Secret = secret || value.HasSecret(args[0])
		if refusal := w.see(reading); refusal != nil {
			return cty.NilVal, refusal
		}
	}
	return w.Table[name].Call(args)
}

func (w *Watch) unforgiving(f function.Function, args []cty.Value) (cty.Value, error) {
	before := w.refusal.Load()
	result, err := f.Call(args)
	if after := w.refusal.Load(); after != before {
		return cty.NilVal, *after
	}
	return result, err
}
