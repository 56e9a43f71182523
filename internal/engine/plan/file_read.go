package plan

import (
	"cmp"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	ctymsgpack "github.com/zclconf/go-cty/cty/msgpack"

	"loam/internal/addr"
	"loam/internal/lang/funcs"
	"loam/internal/state"
	"loam/internal/value"
)

// fileReader turns records into a plan. It keeps the first error.
type fileReader struct {
	types     []cty.Type
	modules   []addr.ModuleInstance
	providers []addr.ProviderConfig
	err       error
}

func (r *fileReader) file(record *fileRecord) (*File, error) {
	r.providers, r.modules = record.Providers, []addr.ModuleInstance{{}}
	for _, call := range record.Calls {
		r.modules = append(r.modules, r.module(call.Parent).Child(call.Name, call.Key))
	}
	if err := r.readTypes(record.Types); err != nil {
		return nil, err
	}
	f := &File{
		Plan:       r.plan(record),
		Sources:    entryMap[string](record.Sources, func(source []byte) []byte { return source }),
		ModuleDirs: entryMap[addr.Module](record.ModuleDirs, func(dir string) string { return dir }),
		Workspace:  record.Workspace, Backend: record.Backend, Place: record.Place, Providers: map[addr.Provider]string{},
		Diagnostics: record.Diagnostics, HiddenKeys: record.HiddenKeys, Environment: record.Environment,
	}
	for _, lock := range record.Locks {
		f.Providers[lock.Provider] = lock.Version
	}
	return f, r.err
}

func (r *fileReader) readTypes(table [][]byte) error {
	for _, encoded := range table {
		ty, err := ctyjson.UnmarshalType(encoded)
		if err != nil {
			return err
		}
		r.types = append(r.types, ty)
	}
	return nil
}

func entryMap[K ~string, From, To any](entries []named[From], convert func(From) To) map[K]To {
	m := make(map[K]To, len(entries))
	for _, entry := range entries {
		m[K(entry.Name)] = convert(entry.Value)
	}
	return m
}

func (r *fileReader) plan(record *fileRecord) *Plan {
	mode := record.Mode
	if len(record.Invoke) > 0 {
		mode = Invoke
	}
	return &Plan{
		Options: Options{
			Mode: mode, Refresh: record.Refresh, Replace: each(record.Replace, r.selector),
			Targets: each(record.Targets, r.selector), Excludes: each(record.Excludes, r.selector), Invoke: each(record.Invoke, r.target),
		},
		Timestamp: record.Timestamp.UTC(), Errored: record.Errored, Matched: each(record.Matched, r.instance),
		Variables: entryMap[string](record.Variables, r.value), EphemeralVariables: record.EphemeralVariables,
		Previous: r.state(record.Previous), Prior: r.state(record.Prior),
		Changes: r.changes(record), Drift: each(record.Drift, r.change),
		Relevant: each(record.Relevant, func(a attributeRecord) Attribute { return Attribute{r.instance(a.Resource), r.path(a.Path)} }),
		Modules:  each(record.Modules, r.module), Checks: record.Checks,
		Refused: record.Refused, Readings: each(record.Readings, readingOf), WorkingDir: record.WorkingDir,
		Links: each(record.Links, func(l linkRecord) Link {
			return Link{r.instance(l.Addr), l.Root, l.Kind, l.Changed, r.instance(l.From)}
		}),
	}
}

func readingOf(r readingRecord) Reading {
	return Reading{Reader: r.Reader, Hold: r.Hold, Reading: funcs.Reading{
		Function: r.Function, Paths: r.Paths, Arguments: r.Arguments, Result: r.Result, Secret: r.Secret, Partial: r.Partial,
	}}
}

func (r *fileReader) changes(record *fileRecord) *Changes {
	changes := new(Changes)
	for _, c := range record.Changes {
		changes.Add(r.change(c))
	}
	for _, o := range record.Outputs {
		changes.AddOutput(&OutputChange{
			Name: o.Name, Action: o.Action, Before: r.value(o.Before), After: r.value(o.After),
			WasSensitive: o.WasSensitive, Sensitive: o.Sensitive, Hidden: o.Hidden, Causes: each(o.Causes, r.cause),
		})
	}
	for _, d := range record.Deferred {
		changes.Defer(r.deferred(d))
	}
	for _, i := range record.Invocations {
		changes.AddInvocation(&Invocation{
			Addr: r.instance(i.Addr), Provider: r.providers[i.Provider], Config: r.value(i.Config),
			Event: i.Event, Trigger: r.instance(i.Trigger), Deposed: i.Deposed, Block: i.Block, Position: i.Position,
		})
	}
	for _, f := range record.Found {
		changes.AddFound(&Found{
			List: r.instance(f.List), Provider: r.providers[f.Provider], DisplayName: f.DisplayName,
			Identity: r.value(f.Identity), IdentityVersion: f.IdentityVersion, Value: r.value(f.Value),
			GeneratedConfig: f.GeneratedConfig, GeneratedImport: f.GeneratedImport,
		})
	}
	changes.Close()
	return changes
}

func (r *fileReader) change(record changeRecord) *Change {
	at := r.instance(record.Addr)
	c := &Change{
		Addr: addr.Object{Instance: at, Deposed: record.Deposed}, Previous: at, Provider: r.providers[record.Provider],
		Action: record.Action, Reason: record.Reason, Before: r.value(record.Before), After: r.value(record.After),
		BeforeIdentity: r.value(record.BeforeIdentity), AfterIdentity: r.value(record.AfterIdentity),
		ReplacePaths: each(record.ReplacePaths, r.path), Private: record.Private,
		CreateBeforeDestroy: record.CreateBeforeDestroy, GeneratedConfig: record.GeneratedConfig,
		Causes: each(record.Causes, r.cause), Protected: record.Protected,
	}
	if record.Unchanged {
		c.After = c.Before
	}
	if record.Previous != nil {
		c.Previous = r.instance(*record.Previous)
	}
	if record.Importing {
		c.Importing = &Importing{ID: record.ImportID, Identity: r.value(record.ImportIdentity)}
	}
	return c
}

func (r *fileReader) cause(c causeRecord) Cause {
	cause := Cause{
		Kind: c.Kind, Attribute: c.Attribute, Source: r.instance(c.Source), Place: c.Place,
		Origin: Origin{Name: c.Name, SetBy: c.SetBy, Line: c.Line, Part: c.Part},
		Parts:  c.Parts, Via: c.Via, Certainty: c.Certainty, Incidental: c.Incidental,
	}
	if c.Object != nil {
		cause.Origin.Object = r.instance(*c.Object)
	}
	return cause
}

func (r *fileReader) deferred(record deferredRecord) *Deferred {
	at := r.instance(record.Addr)
	d := &Deferred{
		Addr: at, Deposed: record.Deposed, Previous: at, Provider: r.providers[record.Provider],
		Reason: record.Reason, WaitsOn: record.WaitsOn, Action: record.Action, Protected: record.Protected, MayForget: record.MayForget,
		Before: r.value(record.Before), Preview: r.value(record.Preview), Replace: record.Replace, Causes: each(record.Causes, r.cause),
	}
	if record.Previous != nil {
		d.Previous = r.instance(*record.Previous)
	}
	return d
}

func (r *fileReader) state(encoded []byte) *state.State {
	if len(encoded) == 0 {
		return nil
	}
	s, err := state.Decode(encoded)
	r.err = cmp.Or(r.err, err)
	return s
}

func (r *fileReader) module(index int) addr.ModuleInstance { return r.modules[index] }

func (r *fileReader) instance(record addrRecord) addr.Instance {
	t := r.target(record)
	return t.Resource.In(t.Module).At(t.Key)
}

func (r *fileReader) selector(record addrRecord) addr.Selector {
	if record.Pattern == "" {
		return r.target(record).Selector()
	}
	selector, err := addr.ParseSelector(record.Pattern)
	r.err = cmp.Or(r.err, err)
	return selector
}

func (r *fileReader) target(record addrRecord) addr.Target {
	resource := addr.Resource{Mode: record.Mode, Type: record.Type, Name: record.Name}
	return addr.Target{Module: r.module(record.Module), Resource: resource, Key: record.Key}
}

func (r *fileReader) value(record *valueRecord) cty.Value {
	if record == nil {
		return cty.NilVal
	}
	r.err = cmp.Or(r.err, checkLengths(record.Data))
	if r.err != nil {
		return cty.DynamicVal
	}
	v, err := ctymsgpack.Unmarshal(record.Data, r.types[record.Type])
	if err != nil {
		r.err = err
		return cty.DynamicVal
	}
	return value.Marks{Sensitive: each(record.Sensitive, r.path), Hidden: each(record.Hidden, r.path)}.Apply(v)
}

func (r *fileReader) path(record pathRecord) cty.Path {
	return each(record, func(step stepRecord) cty.PathStep {
		if step.Key == nil {
			return cty.GetAttrStep{Name: step.Name}
		}
		return cty.IndexStep{Key: r.value(step.Key)}
	})
}
