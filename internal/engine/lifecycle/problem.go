package lifecycle

import (
	"fmt"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/value"
)

// problem is one way in which a provider's value breaks the protocol's rules.
type problem struct {
	path cty.Path
	text string // may show the values at path
}

func problemAt(path cty.Path, format string, args ...any) []problem {
	return []problem{{path, fmt.Sprintf(format, args...)}}
}

// show writes an unmarked value for a message.
func show(v cty.Value) string {
	switch {
	case v.IsNull():
		return "null"
	case !v.IsKnown():
		return "an unknown value"
	case v.Type().IsPrimitiveType():
		return string(hclwrite.TokensForValue(v).Bytes())
	}
	return fmt.Sprintf("%s of %d element(s)", v.Type().FriendlyName(), v.LengthInt())
}

// blame reports problems as the provider's bugs. what completes "Provider P ... for ADDRESS".
// The values are those that were compared, with their marks.
func (r Resource) blame(summary, what string, problems []problem, values ...cty.Value) diag.List {
	if len(problems) == 0 {
		return nil
	}
	hidden := r.secretsOf(values...)
	var diags diag.List
	for _, p := range problems {
		path, secret := hidden.Cut(p.path)
		if len(p.path) > 0 && secret {
			p.text = "the values differ, and are secret"
		}
		if len(path) > 0 {
			p.text = "." + value.PathString(path) + ": " + p.text
		}
		diags = append(diags, r.bug(summary, "%s for %s: %s", what, r.Addr, p.text)...)
	}
	return diags
}

// tolerate logs the paths at which a legacy provider broke the rules, and never the values there.
func (r Resource) tolerate(what string, check func() []problem, values ...cty.Value) {
	if r.Log == nil || !r.Log.IsWarn() {
		return
	}
	hidden := r.secretsOf(values...)
	for _, p := range check() {
		path, _ := hidden.Cut(p.path)
		r.Log.Warn("tolerating a legacy provider's "+what, "resource", r.Addr.String(), "attribute", value.PathString(path))
	}
}

// bug reports a provider's mistake. The detail completes "Provider P ...".
func (r Resource) bug(summary, detail string, args ...any) diag.List {
	return diag.Errorf(summary,
		"Provider %q %s.\n\nThat breaks the plugin protocol. Please tell its maintainers of this bug in the provider.",
		r.Provider.Provider.String(), fmt.Sprintf(detail, args...))
}

// accept checks the type of a provider's value, which is an error even for a legacy provider.
// Beside errors, the value is cty.NilVal where it is useless, and else has no write-only values.
func (r Resource) accept(summary string, v cty.Value) (cty.Value, diag.List) {
	if !present(v) {
		return r.null(), nil
	}
	block := r.Schema.Block
	var diags diag.List
	for _, err := range v.Type().TestConformance(block.Type()) {
		diags = append(diags, r.bug(summary, "returned a value of the wrong type for %s: %s", r.Addr, value.ErrorText(err))...)
	}
	if len(diags) > 0 {
		return cty.NilVal, diags
	}
	for _, path := range block.WriteOnlyPaths(v) {
		if written, found := lookup(v, path); found && !written.IsNull() && !written.Type().IsSetType() {
			diags = append(diags, r.bug(summary, "gave back %s.%s, which is write-only", r.Addr, value.PathString(path))...)
		}
	}
	return block.WithoutWriteOnly(v), diags
}

// acceptIdentity checks the identity of an object that exists. It is cty.NilVal where there is none.
func (r Resource) acceptIdentity(identity cty.Value) (cty.Value, diag.List) {
	const summary = "Provider produced invalid identity"
	switch {
	case !present(identity) || r.Schema.Identity == nil:
		return cty.NilVal, nil
	case len(identity.Type().TestConformance(r.Schema.Identity.Type())) > 0:
		return cty.NilVal, r.bug(summary, "gave %s an identity of the wrong type", r.Addr)
	case !identity.IsWhollyKnown():
		return cty.NilVal, r.bug(summary, "left parts of the identity of %s unknown", r.Addr)
	}
	return identity, nil
}

// lookup follows a path through an unmarked value. As in expressions, either kind of step fits maps and objects.
// Whatever lies below an unknown value is unknown.
func lookup(v cty.Value, path cty.Path) (cty.Value, bool) {
	for _, step := range path {
		if !v.IsKnown() {
			return cty.DynamicVal, true
		}
		var found bool
		v, found = element(v, keyOf(step))
		if !found {
			return cty.NilVal, false
		}
	}
	return v, true
}

func keyOf(step cty.PathStep) cty.Value {
	if attribute, ok := step.(cty.GetAttrStep); ok {
		return cty.StringVal(attribute.Name)
	}
	return step.(cty.IndexStep).Key
}

// element returns the part of v that has the key. v itself has no mark, but its parts may.
func element(v, key cty.Value) (cty.Value, bool) {
	switch ty := v.Type(); {
	case v.IsNull() || !v.IsKnown() || key.IsNull() || !key.IsKnown():
	case ty.IsObjectType():
		if key.Type() == cty.String && ty.HasAttribute(key.AsString()) {
			return v.GetAttr(key.AsString()), true
		}
	case ty.IsMapType() || ty.IsListType() || ty.IsTupleType():
		if v.HasIndex(key).RawEquals(cty.True) {
			return v.Index(key), true
		}
	case ty.IsSetType():
		if key.Type().Equals(ty.ElementType()) && v.HasElement(key).RawEquals(cty.True) {
			return key, true
		}
	}
	return cty.NilVal, false
}

// equal reports whether two unmarked values are known to be the same.
func equal(a, b cty.Value) bool {
	return b.IsWhollyKnown() && (a.RawEquals(b) || a.IsWhollyKnown() && a.Equals(b).RawEquals(cty.True))
}
