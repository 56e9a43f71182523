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
	holder := parent.NewChild()
	holder.Variables = map[string]cty.Value{memoName: cty.CapsuleVal(memoType, &memo{})}
	scope := holder.NewChild()
	scope.Variables = vars
	return scope
}

// IsScope reports whether NewScope made the context. Those below it hold the variables of instances and loops.
func IsScope(ctx *hcl.EvalContext) bool {
	return ctx.Parent() != nil && ctx.Parent().Variables[memoName] != cty.NilVal
}

type memo struct {
	mu      sync.Mutex
	entries map[memoKey]func() outcome
}

// memoKey names one of the things that a node remembers.
type memoKey struct {
	owner   *inputs
	variant int
}

type outcome struct {
	value   cty.Value
	diags   hcl.Diagnostics
	strings *stringIndex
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
func (in *inputs) shared(ctx *hcl.EvalContext, variant int, compute func(*hcl.EvalContext) outcome) (outcome, bool) {
	scope, m := in.scopeAbove(ctx)
	if m == nil || scope == ctx {
		return outcome{}, false
	}
	key := memoKey{in, variant}
	m.mu.Lock()
	entry := m.entries[key]
	if entry == nil {
		// A copy, since a splat keeps its present element by context.
		entry = sync.OnceValue(func() outcome { return compute(new(*scope)) })
		if m.entries == nil {
			m.entries = map[memoKey]func() outcome{}
		}
		m.entries[key] = entry
	}
	m.mu.Unlock()
	return entry(), true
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
