package engine

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/eval"
	"loam/internal/engine/order"
	"loam/internal/engine/traps"
	"loam/internal/engine/window"
	"loam/internal/graph"
)

// Parallelism bounds the provider operations under way. The zero value is the default: ten, and more for refreshes where that is safe.
type Parallelism struct {
	most int
	caps []patternCap
}

// mostWorkers is plenty, and each takes memory from the start.
const mostWorkers = 10_000

// patternCap bounds the operations on all that a pattern covers, together.
type patternCap struct {
	pattern addr.Pattern
	most    int
}

// Set takes in a value of -parallelism: N, which replaces an earlier one, or PATTERN=N, which holds beside all others.
func (p *Parallelism) Set(text string) error {
	cut := strings.LastIndex(text, "=")
	most, err := strconv.Atoi(text[cut+1:])
	if err != nil || most < 1 {
		return errors.New("it must be a whole number of at least 1, or PATTERN=N with such a number")
	}
	if cut < 0 {
		p.most = min(most, mostWorkers)
		return nil
	}
	pattern, err := addr.ParsePattern(text[:cut])
	p.caps = append(p.caps, patternCap{pattern, most})
	return err
}

// Values returns what Set was given, as far as it counts.
func (p Parallelism) Values() (texts []string) {
	if p.most > 0 {
		texts = append(texts, strconv.Itoa(p.most))
	}
	for _, c := range p.caps {
		texts = append(texts, c.pattern.String()+"="+strconv.Itoa(c.most))
	}
	return texts
}

// IsCapped reports whether any value was given.
func (p Parallelism) IsCapped() bool { return p.most > 0 || len(p.caps) > 0 }

func (p Parallelism) limits() graph.Limits {
	limits := graph.Limits{Workers: cmp.Or(p.most, window.Narrow)}
	for _, c := range p.caps {
		limits.Caps = append(limits.Caps, c.most)
	}
	return limits
}

// capsOf returns the caps that work on an instance counts against, at its new or its previous address.
func (p Parallelism) capsOf(at, previous addr.Instance) (caps []int) {
	for index, c := range p.caps {
		if c.pattern.Covers(at) || previous != at && c.pattern.Covers(previous) {
			caps = append(caps, index)
		}
	}
	return caps
}

// constrain puts the operations of an apply under their caps.
func (p Parallelism) constrain(schedule *order.Schedule) {
	for index, op := range schedule.Ops {
		if op.Change != nil {
			schedule.Tasks[index].Caps = p.capsOf(op.Change.Addr.Instance, cmp.Or(op.Change.Previous, op.Change.Addr.Instance))
		} else if op.Invocation != nil {
			schedule.Tasks[index].Caps = p.capsOf(op.Invocation.Addr, op.Invocation.Addr)
		}
	}
}

// idleCaps warns of the caps that hold nothing back, as after a slip in a pattern.
func (d *draft) idleCaps() (diags diag.List) {
	for _, c := range d.Parallelism.caps {
		if !d.earlier.hasBegun() {
			diags = append(diags, traps.UnmatchedPattern(d.graph, d.plan, "-parallelism", c.pattern, false)...)
		}
	}
	return diags
}

// subject is what a job works on.
type subject struct {
	at       addr.Instance
	provider addr.Provider
}

func subjectsOf(b *eval.Block) func(index int) subject {
	return func(index int) subject { return subject{b.Addr().At(b.Keys[index]), b.Node.Binding.Config.Provider} }
}

// subjectsAmong takes nil for an instance on which there is no work.
func subjectsAmong(bound []*instance) func(index int) subject {
	return func(index int) subject {
		if i := bound[index]; i != nil {
			return subject{i.Addr, i.Provider.Provider}
		}
		return subject{}
	}
}

// work runs jobs that call providers, on the workers. Each keeps to its caps, and out of the way of its provider's wide reads.
func (r *run) work(n int, subjectOf func(index int) subject, job func(index int)) {
	capsOf := func(index int) []int {
		at := subjectOf(index).at
		if r.moved == nil {
			return r.Parallelism.capsOf(at, at)
		}
		return r.Parallelism.capsOf(at, r.moved.Origin(at))
	}
	r.workers.EachCapped(n, capsOf, func(index int) {
		r.windows[subjectOf(index).provider].Work(func() { job(index) })
	})
}
