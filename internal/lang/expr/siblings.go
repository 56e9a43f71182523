package expr

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Siblings lets the scopes in all instances of one module call share what is computed from the same values.
type Siblings struct {
	// IsUniform reports whether a reference is sure to have one value in all of them.
	IsUniform func(hcl.Traversal) bool

	memo memo
}

// NewScope is the function NewScope, for one of the siblings. A nil Siblings shares nothing.
func (s *Siblings) NewScope(parent *hcl.EvalContext, vars map[string]cty.Value) *hcl.EvalContext {
	holder := parent.NewChild()
	holder.Variables = map[string]cty.Value{memoName: cty.CapsuleVal(memoType, &memo{siblings: s})}
	scope := holder.NewChild()
	scope.Variables = vars
	return scope
}

// shared reports false where each scope must compute for itself: a diagnostic holds its scope, and so does the watch on a reading.
func (s *Siblings) shared(key memoKey, compute func() outcome) (outcome, bool) {
	if s == nil || key.owner.reads {
		return outcome{}, false
	}
	known := s.memo.get(key, func() outcome {
		differs := func(reference hcl.Traversal) bool { return !s.IsUniform(reference) }
		for _, e := range key.owner.of {
			if slices.ContainsFunc(e.Variables(), differs) {
				return outcome{differs: true}
			}
		}
		return compute()
	})
	return known, !known.differs && len(known.diags) == 0
}
