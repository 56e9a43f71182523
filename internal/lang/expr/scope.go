// Package expr makes HCL expressions cheap to evaluate many times, with unchanged results.
//
// An optimised expression is immutable, and shared by all instances of its block. What it
// remembers between evaluations lives in the scope, and ends with it.
package expr

import (
	"reflect"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// memoName is the variable that holds a scope's memo. No expression can spell it.
const memoName = "\x00memo"

var memoType = cty.Capsule("memo", reflect.TypeFor[memo]())

// NewScope returns the context that all instances of a block share, concurrently. Each evaluates
// in a child of it. The variables must not change afterwards.
func NewScope(parent *hcl.EvalContext, vars map[string]cty.Value) *hcl.EvalContext {
	return (*Siblings)(nil).NewScope(parent, vars)
}

// IsScope reports whether NewScope made the context. Those below it hold the variables of instances and loops.
func IsScope(ctx *hcl.EvalContext) bool {
	return ctx.Parent() != nil && ctx.Parent().Variables[memoName] != cty.NilVal
}

type memo struct {
	siblings *Siblings // may be nil

	mu      sync.Mutex
	entries map[memoKey]func() outcome
}

func (m *memo) get(key memoKey, compute func() outcome) outcome {
	m.mu.Lock()
	entry := m.entries[key]
	if entry == nil {
		entry = sync.OnceValue(compute)
		if m.entries == nil {
			m.entries = map[memoKey]func() outcome{}
		}
		m.entries[key] = entry
	}
	m.mu.Unlock()
	return entry()
}

// memoKey names one of the things that a node remembers.
type memoKey struct {
	owner   *inputs
	variant string
}

type outcome struct {
	value   cty.Value
	diags   hcl.Diagnostics
	strings *stringIndex
	differs bool // between siblings, so it was not computed
}

// result copies the diagnostics, which each instance may go on to change.
func (o outcome) result() (cty.Value, hcl.Diagnostics) {
	var diags hcl.Diagnostics
	for _, d := range o.diags {
		diags = append(diags, new(*d))
	}
	return o.value, diags
}

// shared returns what compute gives in the scope above ctx, where it runs once. It reports false
// if there is nothing to share: ctx is no scope's descendant, or gives the inputs another meaning,
// as the iterator of a dynamic block does.
func (in *inputs) shared(ctx *hcl.EvalContext, variant string, compute func(*hcl.EvalContext) outcome) (outcome, bool) {
	scope, m := in.scopeAbove(ctx)
	if m == nil {
		return outcome{}, false
	}
	key := memoKey{in, variant}
	inScope := func() outcome { return compute(new(*scope)) } // a copy, since a splat keeps its present element by context
	if known, ok := m.siblings.shared(key, inScope); ok || scope == ctx {
		return known, ok
	}
	return m.get(key, inScope), true
}

func (in *inputs) scopeAbove(ctx *hcl.EvalContext) (*hcl.EvalContext, *memo) {
	for ; ctx != nil && ctx.Parent() != nil; ctx = ctx.Parent() {
		if held, isScope := ctx.Parent().Variables[memoName]; isScope {
			return ctx, held.EncapsulatedValue().(*memo)
		}
		if in.calls && ctx.Functions != nil {
			break
		}
		for _, name := range in.names {
			if _, shadowed := ctx.Variables[name]; shadowed {
				return nil, nil
			}
		}
	}
	return nil, nil
}
