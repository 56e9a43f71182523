package lifecycle

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/value"
)

// secrets are the paths whose values no message may show.
type secrets []cty.Path

func (r Resource) secretsOf(values ...cty.Value) secrets {
	var all secrets
	for _, v := range values {
		if present(v) {
			plain, marks := value.Unmark(v)
			all = slices.Concat(all, marks.Sensitive, marks.Hidden, marks.Ephemeral,
				r.Schema.Block.SensitivePaths(plain), r.Schema.Block.WriteOnlyPaths(plain))
		}
	}
	return all
}

// cut shortens a path that leads into a secret, whose keys are secret too.
// It also reports whether the value at the path is, or holds, a secret.
func (s secrets) cut(path cty.Path) (cty.Path, bool) {
	touches := false
	for _, secret := range s {
		if path.HasPrefix(secret) {
			path = secret
		}
		touches = touches || secret.HasPrefix(path)
	}
	return path, touches
}

// redact takes the values' secret strings out of a provider's messages, which often quote their input.
func (r Resource) redact(diags diag.List, values ...cty.Value) diag.List {
	if len(diags) == 0 {
		return nil
	}
	var parts []cty.Value
	for _, v := range values {
		for _, path := range r.secretsOf(v) {
			plain, _ := value.Unmark(v)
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
