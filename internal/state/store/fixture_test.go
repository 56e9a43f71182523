package store

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/state"
	"loam/internal/state/backend"
	"loam/internal/state/backend/local"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func at(name string) addr.Object { return must(addr.ParseInstance("thing." + name)).Current() }

func intent(operation state.Operation, name string) state.Intent {
	return state.Intent{Addr: at(name), Operation: operation}
}

func put(name, id string) state.Entry {
	return state.Entry{Addr: at(name), Object: &state.Object{
		Provider: addr.ProviderConfig{Provider: addr.Builtin()}, Attrs: state.AttrsFromJSON(fmt.Appendf(nil, `{"id":%q}`, id)),
	}}
}

// faulty is a workspace that asks fault before each call that changes something.
type faulty struct {
	backend.Workspace
	fault func(call string) error
}

func (f faulty) unless(call string, do func() error) error {
	if err := f.fault(call); err != nil {
		return err
	}
	return do()
}

func (f faulty) Write(ctx context.Context, data []byte) error {
	return f.unless("write", func() error { return f.Workspace.Write(ctx, data) })
}

func (f faulty) Append(ctx context.Context, name string, offset int64, data []byte) error {
	return f.unless("append", func() error { return f.Workspace.Append(ctx, name, offset, data) })
}

func (f faulty) Remove(ctx context.Context, name string) error {
	return f.unless("remove", func() error { return f.Workspace.Remove(ctx, name) })
}

// distant is a workspace whose journal is a request away. It needs synctest's clock.
type distant struct{ backend.Workspace }

const roundTrip = 50 * time.Millisecond

func (distant) IsRemote() bool { return true }

func (d distant) Segments(ctx context.Context) ([]backend.Segment, error) {
	time.Sleep(roundTrip)
	return d.Workspace.Segments(ctx)
}

func (d distant) Append(ctx context.Context, name string, offset int64, data []byte) error {
	time.Sleep(roundTrip)
	return d.Workspace.Append(ctx, name, offset, data)
}

// project is a folder with a local state.
type project struct {
	testing.TB
	dir    string
	fault  func(call string) error // may be nil
	remote bool
}

func newProject(t testing.TB) *project { return &project{TB: t, dir: t.TempDir()} }

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) ok(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) tryOpen(options Options) (*Store, diag.List) {
	workspace := must((&local.Backend{Path: p.path("state")}).Open(p.Context(), backend.DefaultWorkspace))
	if p.fault != nil {
		workspace = faulty{workspace, p.fault}
	}
	if p.remote {
		workspace = distant{workspace}
	}
	options.Host = host.New(p.dir, []string{"HOME=" + p.dir})
	s, diags := Open(p.Context(), workspace, options)
	if s != nil {
		s.snapshots.once.Do(func() {}) // the tests say when a snapshot or a beat happens
		s.beats.once.Do(func() {})
		if s.seen != nil {
			s.seen.quietUntil = time.Time{}
		}
	}
	return s, diags
}

func (p *project) open(warnings ...string) *Store {
	p.Helper()
	s, diags := p.tryOpen(Options{Lock: true})
	p.says(diags, warnings...)
	return s
}

// says wants one diagnostic for each text, which it contains.
func (p *project) says(diags diag.List, want ...string) {
	p.Helper()
	var got []string
	for _, d := range diags {
		got = append(got, d.Summary+": "+d.Detail)
	}
	if !slices.EqualFunc(got, want, strings.Contains) {
		p.Fatalf("got %q, want %q", got, want)
	}
}

func (p *project) create(s *Store, name, id string) {
	p.Helper()
	p.ok(s.Begin(intent(state.Create, name)))
	p.ok(s.Finish(intent(state.Create, name), put(name, id)))
}

// crash ends a run as kill -9 does.
func crash(s *Store) { _ = s.workspace.Close() }

// summary is "a=1 b=2 create?c": the objects with their ids, and then the doubts.
func summary(s *Store) string {
	var words []string
	for _, entry := range s.State().All() {
		words = append(words, entry.Addr.Name+string(entry.Addr.Deposed)+"="+idOf(entry.Object))
	}
	for _, d := range s.sortedDoubts() {
		words = append(words, string(d.Operation)+"?"+d.Addr.Name+string(d.Addr.Deposed)+idOf(d.Result))
	}
	return strings.Join(words, " ")
}

func (p *project) has(s *Store, want string) {
	p.Helper()
	if got := summary(s); got != want {
		p.Fatalf("got %q, want %q", got, want)
	}
}
