package estate

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/engine/plan"
	"loam/internal/estate/layout"
	"loam/internal/host"
	"loam/internal/project"
)

// choice says whether a pass plans a root.
type choice uint8

const (
	leftOut   choice = iota
	ifReached        // only if an output that it reads changes
	chosen
)

// root is a root in one pass. Only one goroutine at a time works for it.
type root struct {
	*layout.Root
	choice choice
	edges

	console *rootConsole
	project *project.Project // nil until it is opened
	member  Member           // nil until it has joined
	isDone  bool             // no later round plans it

	hadDeferred bool // its plan of the round before

	round
}

// round is what is known of a root in the present round.
type round struct {
	isDue       bool            // it is planned, or was to be
	followsPlan bool            // some root further upstream is due
	planned     chan struct{}   // closed once that has ended
	outlook     *engine.Outlook // nil without a whole plan
	notes       diag.List       // not shown yet
	failed      bool
	heldUpBy    []string
	course
}

func (r *root) seat(others project.Estate) Seat { return Seat{r.Root, r.project, others} }

// note keeps diagnostics for later, with the project's warnings. It reports whether they are free of errors.
func (r *root) note(diags diag.List) bool {
	if r.project != nil {
		r.notes = append(r.notes, r.project.Warnings()...)
	}
	r.notes, r.failed = append(r.notes, diags...), r.failed || diags.HasErrors()
	return !diags.HasErrors()
}

func (r *root) showNotes() {
	r.note(nil)
	if notes := r.notes; len(notes) > 0 {
		r.notes = nil
		r.console.Diagnostics(diag.Distinct(notes))
	}
}

// plan returns the root's plan of this round, or nil.
func (r *root) plan() *plan.Plan {
	if !r.isDue || r.member == nil || r.outlook == nil && r.heldUpBy != nil && r.border == nil {
		return nil
	}
	return r.member.Planned()
}

func (r *root) hasChanges() bool { return r.plan() != nil && r.plan().HasChanges() }

// environment is a digest of what the root's environment has beyond the estate's.
func (r *root) environment(estate host.Host) []byte {
	own := r.Options.Host.Environ()[len(estate.Environ()):]
	own = slices.DeleteFunc(own, func(pair string) bool { return strings.HasPrefix(pair, "PWD=") })
	slices.Sort(own)
	sum := sha256.Sum256([]byte(strings.Join(own, "\x00")))
	return sum[:]
}

func byName(a, b *root) int { return strings.Compare(a.Name, b.Name) }

func namesOf(roots []*root) (names []string) {
	for _, r := range roots {
		names = append(names, r.Name)
	}
	return names
}

func where(roots []*root, keep func(*root) bool) []*root {
	return slices.DeleteFunc(slices.Clone(roots), func(r *root) bool { return !keep(r) })
}

func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// rootConsole asks only while one root is at work, and does not repeat a warning when the state is opened again.
type rootConsole struct {
	project.Console
	mayAsk bool

	mu     sync.Mutex
	shown  map[shownWarning]bool
	errors diag.List
}

type shownWarning struct{ summary, detail string }

func (c *rootConsole) Ask(ctx context.Context, question project.Question) (string, error) {
	if !c.mayAsk {
		return "", errors.New(`-all asks about no single root; to migrate a state, run "loam init -all -migrate-state"`)
	}
	return c.Console.Ask(ctx, question)
}

func (c *rootConsole) Diagnostics(list diag.List) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.shown == nil {
		c.shown = map[shownWarning]bool{}
	}
	c.errors = append(c.errors, diag.Errors(list)...)
	c.Console.Diagnostics(slices.DeleteFunc(slices.Clone(list), func(d *hcl.Diagnostic) bool {
		key := shownWarning{d.Summary, d.Detail}
		isRepeat := d.Severity == hcl.DiagWarning && d.Subject == nil && c.shown[key]
		c.shown[key] = true
		return isRepeat
	}))
}
