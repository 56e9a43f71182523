package project

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/provider/builtin"
	"loam/internal/state"
	"loam/internal/state/backend"
	"loam/internal/state/store"
)

// Estate tells a root about the others that are planned with it. It is called concurrently.
type Estate interface {
	// RootAt names the other root whose state is at a place, or gives "". It reports whether that root is planned in this run.
	RootAt(backend.Place) (name string, isPlanned bool)
	// Await is that of engine.Estate.
	Await(ctx context.Context, root string, reader hcl.Range) (*engine.Outlook, diag.List)
}

// neighbours is an Estate as the engine asks it.
type neighbours struct {
	Estate
	of *Project
}

func (n *neighbours) find(named builtin.RemoteState) (root string, isPlanned bool) {
	place, err := RemotePlace(n.of.Host, named.Backend, named.Config, named.Workspace)
	if err != nil { // reading the state reports it
		return "", false
	}
	return n.RootAt(place)
}

func (n *neighbours) RootOf(named builtin.RemoteState) string {
	root, _ := n.find(named)
	return root
}

// Await gives no outputs to a root that will not be able to read them.
func (n *neighbours) Await(ctx context.Context, root string, reader hcl.Range) (*engine.Outlook, diag.List) {
	outlook, diags := n.Estate.Await(ctx, root, reader)
	if outlook != nil && outlook.Sample != nil {
		if _, _, err := n.of.remoteCipher().Decrypt(outlook.Sample); err != nil {
			return nil, diag.Errorf("Unable to read remote state",
				"This root could not read the state that root %s is about to write: %s. "+
					"Give it the method in the remote_state_data_sources of its encryption block.", root, err)
		}
	}
	return outlook, diags
}

// plans reports whether the state is that of a root in this run, and so counts as empty until it is written. It works on nil.
func (n *neighbours) plans(named builtin.RemoteState) bool {
	if n == nil {
		return false
	}
	_, isPlanned := n.find(named)
	return isPlanned
}

// Member is a project as one root of an estate, which calls its steps in turn. It holds no lock before Lock, and no process between steps.
type Member struct {
	run     *run
	planned *plan.Plan // of this round

	inspection *inspection // see PlanForDrift

	isBehind bool // the stored state is missing, or has a journal beside it
	isLocked bool
	course   store.Course
	applied  engine.Applied // by this round's steps

	earlier Memory   // the rounds that other processes have applied
	stored  *Version // see Recall
}

// Join sets up the backend, installs what is missing, and reads the state without a lock. It migrates only if the console agrees.
func (p *Project) Join(ctx context.Context, estate Estate, backendConfig []string, mode plan.Mode) (*Member, diag.List) {
	p.neighbours = &neighbours{estate, p}
	if diags := p.refuseEmptyFolder(mode); diags != nil {
		return nil, diags
	}
	stored, diags := p.peekOwn(ctx, backendConfig)
	if p.fails(diags) {
		return nil, diags
	}
	r, diags := p.startFrom(ctx, stored, fetchMissing)
	if p.fails(diags) {
		return nil, diags
	}
	r.engine.Estate = p.neighbours
	return &Member{run: r, isBehind: stored.HasJournal() || !stored.Exists() && mode != plan.Destroy}, nil
}

// IsBehind reports whether a run has left the root unfinished: its state has a journal, or has outputs of another root that have
// moved on since, and that count. It starts no provider. Where it cannot tell, it says yes, and planning reports why.
func (p *Project) IsBehind(ctx context.Context, estate Estate, backendConfig []string, counts func(root string, moved []string) bool) bool {
	p.neighbours = &neighbours{estate, p}
	stored, diags := p.peekOwn(ctx, backendConfig)
	if diags.HasErrors() || stored.HasJournal() {
		return true
	}
	return slices.ContainsFunc(stored.State().All(), func(entry state.Entry) bool {
		if !config.IsRemoteState(entry.Addr.Resource) {
			return false
		}
		named, ok := builtin.RemoteStateIn(builtin.StoredRemoteState(entry.Object))
		if !ok {
			return false
		}
		root := p.neighbours.RootOf(named)
		if root == "" {
			return false
		}
		moved, diags := builtin.MovedOutputs(ctx, p.readRemoteState, entry.Object)
		return diags.HasErrors() || counts(root, moved)
	})
}

func (p *Project) peekOwn(ctx context.Context, backendConfig []string) (*store.Store, diag.List) {
	return p.peek(func() (*store.Store, diag.List) {
		if diags := p.SetUpBackend(ctx, backendConfig); diags.HasErrors() {
			return nil, diags
		}
		return p.openState(ctx, toRead, p.StateFiles)
	})
}

// SetUpBackend is the part of Init that records the backend.
func (p *Project) SetUpBackend(ctx context.Context, backendConfig []string) diag.List {
	if p.Roams {
		return p.chooseUnrecorded(ctx, backendConfig)
	}
	return p.errorsOf(initializer{p, InitRequest{Backend: BackendSetup{Overrides: backendConfig}}}.recordBackend(ctx))
}

// peek closes at once all that opening a state has opened, so that an idle root holds no connection.
func (p *Project) peek(open func() (*store.Store, diag.List)) (*store.Store, diag.List) {
	first := len(p.closers)
	stored, diags := open()
	return stored, append(diags, p.closeFrom(first)...)
}

// Plan plans the next round. Beside errors it leaves a partial plan, or none.
func (m *Member) Plan(ctx context.Context, request engine.PlanRequest) diag.List {
	r := m.run
	defer r.rest()
	if m.isLocked {
		r.state = r.store.State()
	}
	var diags diag.List
	request.Earlier = &r.rounds
	m.planned, diags = r.planWithSchemas(ctx, request)
	m.applied = engine.Applied{}
	return r.errorsOf(diags)
}

// Planned returns this round's plan, which may be nil.
func (m *Member) Planned() *plan.Plan { return m.planned }

// Exhibit returns the plan with what showing it needs. The estate adds the rest.
func (m *Member) Exhibit() plan.Root {
	return plan.Root{Plan: m.planned, Config: m.run.tree, Schemas: m.run.schemas, Mask: m.run.Mask}
}

// Outlook returns the outputs that a plan without errors ends with.
func (m *Member) Outlook() (*engine.Outlook, diag.List) {
	outlook := m.run.engine.OutlookOf(m.planned)
	var err error
	if m.Writes() {
		outlook.Sample, err = m.run.keys.State.Encrypt([]byte(`{"serial":0}`))
	}
	return outlook, diag.FromError("Failed to encrypt the state", err)
}

// ReadsOf returns the references to the links that name another root.
func (m *Member) ReadsOf(root string) (reads []config.RemoteRead) {
	g, _ := m.run.engine.Graph() // planning has reported on it
	all, seen := g.RemoteReads(), map[*config.Node]bool{}
	for _, link := range m.planned.Links {
		if node := g.Resource(link.Addr.Config()); link.Root == root && link.Kind != plan.Former && !seen[node] {
			seen[node], reads = true, append(reads, all[node]...)
		}
	}
	return reads
}

// Rounds returns the record of those that have been applied.
func (m *Member) Rounds() *engine.Rounds { return &m.run.rounds }

// Judge asks the gates about the plan, and marks it if they refuse.
func (m *Member) Judge(ctx context.Context, gates Gates) (diags diag.List) {
	r := m.run
	m.planned, diags = r.judge(ctx, m.planned, gates, nil)
	return r.errorsOf(diags)
}

// MayDeny reports whether a later plan of this root could have what a gate is there to refuse, whatever it is planned from.
func (m *Member) MayDeny(gates Gates) bool {
	g, _ := m.run.engine.Graph() // planning has reported on it
	var instances []addr.Instance
	for _, node := range g.Nodes {
		if node.Is(addr.Managed) {
			instances = append(instances, node.AnyInstance())
		}
	}
	return slices.ContainsFunc(gates.Denials, func(d Denial) bool {
		return d.action.name == "defer" || d.action.name != "forget" && slices.ContainsFunc(instances, d.pattern.MayCover)
	})
}

// Expect holds the plan against a root's part of the file at path, and marks it if they differ. To approve, that must be a saved plan.
func (m *Member) Expect(ctx context.Context, path string, part []byte, approves bool) (diags diag.List) {
	r := m.run
	expected, diags := r.decodeExpectation(ctx, path, part)
	switch {
	case diags.HasErrors():
	case !approves:
		diags = expected.Review(m.planned, r.schemas, r.Mask)
	default:
		if diags = expected.CheckApplicable(); !diags.HasErrors() {
			diags = expected.CheckState(r.destination())
		}
		if !diags.HasErrors() {
			diags = asExpected{r, expected}.compare(ctx, m.planned)
		}
	}
	if diags.HasErrors() && m.planned.Refused == "" {
		m.planned = m.planned.RefusedBy("-expect")
	}
	return r.errorsOf(diags)
}
