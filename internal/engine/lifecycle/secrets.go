package lifecycle

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/value"
)

// secretsOf returns the paths whose values no message may show. The keys inside those values are secret too.
func (r Resource) secretsOf(values ...cty.Value) *value.PathSet {
	return value.NewPathSet(r.secretPaths(values...))
}

func (r Resource) secretPaths(values ...cty.Value) []cty.Path {
	var all []cty.Path
	for _, v := range values {
		if present(v) {
			plain, marks := value.Unmark(v)
			all = slices.Concat(all, marks.Sensitive, marks.Hidden, marks.Ephemeral,
				r.Schema.Block.SensitivePaths(plain), r.Schema.Block.WriteOnlyPaths(plain))
		}
	}
	return all
}

// redact takes the values' secret strings out of a provider's messages, which often quote their input.
func (r Resource) redact(diags diag.List, values ...cty.Value) diag.List {
	if len(diags) == 0 {
		return nil
	}
	var parts []cty.Value
	for _, v := range values {
		if !present(v) {
			continue
		}
		plain, _ := value.Unmark(v)
		for _, path := range r.secretPaths(v) {
			if secret, found := lookup(plain, path); found {
				parts = append(parts, secret)
			}
		}
	}
	diags = diag.Reword(diags, value.Redactor(parts))
	if r.Provider.Provider == addr.Builtin() { // terraform_remote_state passes on a backend's errors
		var mask addr.Mask
		mask.HideSettings(value.Strings(parts)...)
		for _, d := range diags {
			d.Detail = mask.Text(d.Detail)
		}
	}
	return diags
}
