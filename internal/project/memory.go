package project

import (
	"context"
	"errors"
	"maps"
	"slices"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/engine/plan"
	"loam/internal/provider/schema"
	"loam/internal/state"
)

// What a Member knows between two calls, as plain data. So each call can be made in another process, which then holds
// the lock for that call alone. All of it holds secrets.

// Memory lists a member's rounds, the present one last.
type Memory []Round

// Round is a plan, and what has been done of it.
type Round struct {
	Draft    *Draft
	Progress *Progress // nil before the first step
}

// Draft is a member's plan with all that goes with it.
type Draft struct {
	File    *plan.File
	Drawn   plan.Drawn
	Schemas []ProviderSchema
	Writes  bool
}

// ProviderSchema holds those of a provider's types that a plan has.
type ProviderSchema struct {
	Provider addr.Provider
	Types    []TypeSchema
}

// TypeSchema is the schema of one type.
type TypeSchema struct {
	Mode  addr.Mode
	Name  string
	Block *schema.Block
}

// Progress is the outcome of a round's steps so far.
type Progress struct {
	Applied  engine.Applied // without its Attempts and its Release
	Attempts []Attempt
	Stored   Version // as the last step left the state
}

// Attempt is a plan.Attempt by its address.
type Attempt struct {
	Addr                       addr.Object
	IsAction, Destroys, Failed bool
}

// Version tells one stored state from any other.
type Version struct {
	Lineage string
	Serial  uint64
}

func versionOf(s *state.State) Version { return Version{s.Lineage, s.Serial} }

// Stored returns the version of the state, as the last round found it or left it.
func (m Memory) Stored() Version {
	if last := m[len(m)-1]; last.Progress != nil {
		return last.Progress.Stored
	}
	return versionOf(m[len(m)-1].Draft.File.Previous)
}

// Draft returns this round's plan, or nil if there is none.
func (m *Member) Draft() (*Draft, diag.List) {
	if m.planned == nil {
		return nil, nil
	}
	file, err := m.run.fileOf(m.planned)
	return &Draft{file, m.planned.Drawn, SchemasOf(m.planned, m.run.schemas), !m.planned.Errored && m.Writes()},
		diag.FromError(cannotWritePlan, err)
}

// SchemasOf returns what showing a plan needs of the schemas. It names each provider, even one that the plan makes no use of.
func SchemasOf(p *plan.Plan, all schema.Set) (used []ProviderSchema) {
	types := map[addr.Provider][]TypeSchema{}
	add := func(via addr.ProviderConfig, r addr.Resource) {
		isKnown := slices.ContainsFunc(types[via.Provider], func(t TypeSchema) bool { return t.Mode == r.Mode && t.Name == r.Type })
		if declared := all.Resource(via.Provider, r); declared != nil && !isKnown {
			types[via.Provider] = append(types[via.Provider], TypeSchema{r.Mode, r.Type, declared.Block})
		}
	}
	for _, c := range slices.Concat(p.Changes.All(), p.Drift) {
		add(c.Provider, c.Addr.Resource)
	}
	for _, d := range p.Changes.Deferred() {
		add(d.Provider, d.Addr.Resource)
	}
	for _, i := range p.Changes.Invocations() {
		add(i.Provider, i.Addr.Resource)
	}
	for _, provider := range slices.SortedFunc(maps.Keys(all), addr.Provider.Compare) {
		used = append(used, ProviderSchema{provider, types[provider]})
	}
	return used
}

// SchemaSet is the reverse of SchemasOf.
func SchemaSet(used []ProviderSchema) schema.Set {
	set := schema.Set{}
	for _, p := range used {
		set[p.Provider] = &schema.Provider{Config: &schema.Block{}, Types: usedTypes(p.Types)}
	}
	return set
}

// usedTypes implements schema.Types, as far as showing a plan needs.
type usedTypes []TypeSchema

func (u usedTypes) Lookup(mode addr.Mode, name string) *schema.Resource {
	if at := slices.IndexFunc(u, func(t TypeSchema) bool { return t.Mode == mode && t.Name == name }); at >= 0 {
		return &schema.Resource{Block: u[at].Block}
	}
	return nil
}

func (u usedTypes) Names(mode addr.Mode) (names []string) {
	for _, t := range u {
		if t.Mode == mode {
			names = append(names, t.Name)
		}
	}
	return slices.Sorted(slices.Values(names))
}

func (d *Draft) plan() *plan.Plan {
	p := *d.File.Plan
	p.Drawn = d.Drawn
	return &p
}

func progressOf(applied engine.Applied, stored Version) *Progress {
	p := &Progress{Applied: applied, Stored: stored}
	p.Applied.Attempts, p.Applied.Release = nil, nil
	for _, a := range applied.Attempts {
		if a.Invocation != nil {
			p.Attempts = append(p.Attempts, Attempt{a.Invocation.Addr.Current(), true, false, a.Failed})
		} else {
			p.Attempts = append(p.Attempts, Attempt{a.Change.Addr, false, a.Destroys, a.Failed})
		}
	}
	return p
}

// applied is the reverse of progressOf.
func (r Round) applied() engine.Applied {
	if r.Progress == nil {
		return engine.Applied{}
	}
	applied, schemas := r.Progress.Applied, SchemaSet(r.Draft.Schemas)
	for _, a := range r.Progress.Attempts {
		attempt := plan.Attempt{Destroys: a.Destroys, Failed: a.Failed}
		if a.IsAction {
			attempt.Invocation = &plan.Invocation{Addr: a.Addr.Instance}
		} else if attempt.Change = r.Draft.File.Changes.Of(a.Addr); !a.Destroys && attempt.Change.Action != plan.Forget {
			attempt.Schema = schemas.Resource(attempt.Change.Provider.Provider, a.Addr.Resource)
		}
		applied.Attempts = append(applied.Attempts, attempt)
	}
	return applied
}

// Remember gives a member that has just joined its earlier rounds, unless the state has changed since the last of them.
func (m *Member) Remember(earlier Memory) diag.List {
	if len(earlier) > 0 && versionOf(m.run.state) != earlier.Stored() {
		return hasMoved("This root's state")
	}
	m.remember(earlier)
	return nil
}

func (m *Member) remember(earlier Memory) {
	m.earlier = earlier
	for _, round := range earlier {
		m.run.rounds.Add(round.Draft.plan(), round.applied())
	}
}

func hasMoved(what string) diag.List {
	return diag.Errorf("A state has changed during the run", "%s is no longer as this run found it or left it. Plan again.", what)
}

// Recall returns the member as it was after its last call. It opens no state.
func (p *Project) Recall(ctx context.Context, memory Memory) (*Member, diag.List) {
	present := memory[len(memory)-1]
	file := present.Draft.File
	if diags := p.installFor(ctx, file); diags != nil {
		return nil, diags
	}
	m, diags := p.Rejoin(ctx, file, file.Options, file.Environment)
	if diags == nil {
		m.planned, m.applied, m.stored = present.Draft.plan(), present.applied(), new(memory.Stored())
		m.remember(memory[:len(memory)-1])
	}
	return m, diags
}

// installFor installs what the folder's own files need, since a plan brings no more of a module than its configuration.
func (p *Project) installFor(ctx context.Context, file *plan.File) diag.List {
	_, diags := p.load(ctx, file.Prior.Clone(), fetchMissing)
	p.warnings = nil // planning has shown them
	return diags
}

// RejoinAtCommit is Rejoin for a plan from elsewhere, which must have been made from the very files that this folder has.
func (p *Project) RejoinAtCommit(ctx context.Context, file *plan.File, asked plan.Options, environment []byte) (*Member, diag.List) {
	if diags := p.installFor(ctx, file); diags != nil {
		return nil, diags
	}
	if !maps.EqualFunc(p.files.Snapshot(), file.Sources, slices.Equal) {
		return nil, diag.FromError("Plan is for other files",
			errors.New("the commit has another configuration for this root than the plan was made from; name that commit, or plan again"))
	}
	return p.Rejoin(ctx, file, asked, environment)
}
