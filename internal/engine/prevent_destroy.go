package engine

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"loam/internal/diag"
	"loam/internal/engine/eval"
)

// mayDestroy enforces prevent_destroy. The block may be nil where the module instance is gone.
func (i *instance) mayDestroy() bool {
	if i.node == nil || i.node.Resource.PreventDestroy == nil {
		return true
	}
	r, b, source := i.run, i.block, &i.node.Resource.PreventDestroy
	place := (*source).Range()
	if b == nil && r.evaluator.Declares(i.Addr.Module) == eval.Undecided {
		// The instance may well be declared, so the guard holds unless it is off for every key.
		b = r.evaluator.Block(i.node, r.evaluator.Representative(i.Addr.Module))
		if b == nil && r.failed() {
			return false
		}
	}
	var v cty.Value
	var diags diag.List
	if b != nil {
		v, diags = b.Evaluate(source, i.Addr.Key)
	} else {
		v, diags = (*source).Value(nil)
	}
	if b == nil && diags.HasErrors() {
		return r.report(diag.WarnAt(place, "prevent_destroy cannot be evaluated",
			"The module instance of %s is gone, and with it the values that this argument reads. The object will be destroyed.", i.Addr))
	}
	if !r.report(diags) {
		return false
	}
	v, _ = v.UnmarkDeep()
	v, err := convert.Convert(v, cty.Bool)
	switch {
	case err != nil || !v.IsKnown() || v.IsNull():
		return r.report(diag.ErrorAt(place, "Invalid value for prevent_destroy",
			"The value must be true or false, and known while planning."))
	case v.True():
		return r.report(diag.ErrorAt(i.node.Range, "Instance cannot be destroyed",
			"The plan would destroy %s, which lifecycle.prevent_destroy protects. "+
				"Turn prevent_destroy off, or leave the resource out with -target or -exclude.", i.Addr))
	}
	return true
}
