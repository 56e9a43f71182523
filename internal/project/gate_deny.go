package project

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/engine/traps"
	"loam/internal/lang/config"
)

// Denial is one use of -deny.
type Denial struct {
	text    string
	action  deniable
	pattern addr.Pattern
	// protected narrows it to the objects that were last applied under prevent_destroy.
	protected bool
}

// deniable is an action of -deny, with the changes that it covers and the deferrals that could come to one.
type deniable struct {
	name    string
	covers  func(plan.Action) bool
	awaited func(*config.Graph, *plan.Deferred) bool
}

func deniables() []deniable {
	is := func(wanted plan.Action) func(plan.Action) bool {
		return func(a plan.Action) bool { return a == wanted }
	}
	return []deniable{
		{"create", is(plan.Create), func(_ *config.Graph, d *plan.Deferred) bool { return d.Action == plan.Create }},
		{"update", is(plan.Update), mayExist},
		{"replace", plan.Action.IsReplace, mayExist},
		{"destroy", plan.Action.Destroys, mayExist},
		{"forget", plan.Action.Forgets, mayBeForgotten},
		{"defer", func(plan.Action) bool { return false }, func(*config.Graph, *plan.Deferred) bool { return true }},
	}
}

func mayBeForgotten(g *config.Graph, d *plan.Deferred) bool {
	node := g.Resource(d.Addr.Config())
	return d.Action.Forgets() || d.MayForget || node != nil && node.Resource.SkipDestroy && mayExist(g, d)
}

// ParseDenial reads ACTION, ACTION:PATTERN or ACTION:protected. An empty part, as from a shell variable that is not set, is an error.
func ParseDenial(text string) (Denial, error) {
	name, glob, hasPattern := strings.Cut(text, ":")
	protected := glob == "protected"
	if !hasPattern || protected {
		glob = "*"
	}
	var names []string
	for _, action := range deniables() {
		if action.name == name {
			pattern, err := addr.ParsePattern(glob)
			return Denial{text, action, pattern, protected}, err
		}
		names = append(names, action.name)
	}
	return Denial{}, fmt.Errorf("it must be ACTION, ACTION:PATTERN or ACTION:protected, where ACTION is one of %s",
		strings.Join(names, ", "))
}

// MarshalText implements encoding.TextMarshaler.
func (d Denial) MarshalText() ([]byte, error) { return []byte(d.text), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Denial) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDenial(string(text))
	return err
}

// offences describes, a line for each, what the plan does or may do that is denied.
func (d Denial) offences(g *config.Graph, p *plan.Plan, mask *addr.Mask) (lines []string) {
	add := func(at addr.Object, previous addr.Instance, fate string) {
		if !d.pattern.MayCover(at.Instance) && !d.pattern.MayCover(previous) {
			return
		}
		if previous != at.Instance {
			fate += " (moved from " + mask.Instance(previous).String() + ")"
		}
		lines = append(lines, "  - "+mask.Object(at).String()+" "+fate)
	}
	fates := map[plan.Action]string{
		plan.Create: "created", plan.Update: "updated", plan.Delete: "destroyed", plan.Forget: "forgotten",
		plan.DeleteThenCreate: "replaced", plan.CreateThenDelete: "replaced",
		plan.ForgetThenCreate: "replaced, and its old object forgotten",
	}
	for _, change := range p.Changes.All() {
		if change.Addr.Mode == addr.Managed && d.action.covers(change.Action) && (change.Protected || !d.protected) {
			add(change.Addr, change.Previous, "would be "+fates[change.Action])
		}
	}
	for _, deferred := range p.Changes.Deferred() {
		if d.action.awaited(g, deferred) && (deferred.Protected || !d.protected) {
			add(deferred.Object(), deferred.Previous, d.describeDeferral())
		}
	}
	return lines
}

func (d Denial) describeDeferral() string {
	if d.action.name == "defer" {
		return "is deferred"
	}
	return "is deferred, so a later round may " + d.action.name + " it"
}

// denyGate is the reviewer of -deny.
type denyGate struct {
	run     *run
	denials []Denial
}

// Review implements Reviewer.
func (g denyGate) Review(_ context.Context, proposal Proposal) (Verdict, diag.List) {
	graph, _ := g.run.engine.Graph() // planning has reported on it
	isWhole := proposal.Mode == plan.Normal && len(proposal.Targets)+len(proposal.Excludes) == 0
	var diags diag.List
	for i, denial := range g.denials {
		if slices.ContainsFunc(g.denials[:i], func(earlier Denial) bool { return earlier.text == denial.text }) {
			continue
		}
		if lines := denial.offences(graph, proposal.Plan, g.run.Mask); len(lines) > 0 {
			diags = append(diags, diag.Errorf("The plan is denied",
				"It has changes that -deny=%s forbids:\n%s\n\nNothing of this plan has been applied. "+
					"Change the configuration or, if this is intended, the option.", denial.text, strings.Join(lines, "\n"))...)
		} else if g.run.rounds.Count() == 0 && denial.text != denial.action.name && !denial.protected {
			diags = append(diags, traps.UnmatchedPattern(graph, proposal.Plan, "-deny", denial.pattern, isWhole)...)
		}
	}
	return unlessRefused(diags)
}
