package genconfig

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/provider/schema"
)

// names is a path without its indexes, which a set's elements lack.
type names []string

func (n names) child(name string) names { return append(slices.Clip(n), name) }
func (n names) String() string          { return strings.Join(n, ".") }

func namesOf(path cty.Path) names {
	var found names
	for _, step := range path {
		if attribute, ok := step.(cty.GetAttrStep); ok {
			found = append(found, attribute.Name)
		}
	}
	return found
}

// makeValid drops optional arguments, one at a time and the least telling first, until validate
// finds no error or no drop helps. It returns the errors that remain.
func makeValid(b *schema.Block, config cty.Value, validate func(cty.Value) diag.List) (cty.Value, diag.List) {
	var dropped []argument
	errs := validate(config)
	for progress := true; progress && len(errs) > 0; {
		progress = false
		for _, candidate := range candidates(b, without(b, config, dropped), errs) {
			tried := append(slices.Clip(dropped), candidate)
			// Dropping what is blamed may only move the blame to an argument that needs it, which goes next.
			left := validate(without(b, config, tried))
			if len(left) < len(errs) || blame(candidate, errs) == blamed && len(left) == len(errs) && blame(candidate, left) != blamed {
				dropped, errs, progress = tried, left, true
				break
			}
		}
	}
	// A later drop can make an earlier one needless.
	for i, candidate := range slices.Backward(dropped) {
		if i < len(dropped)-1 && !isZero(candidate.value) {
			tried := slices.Delete(slices.Clone(dropped), i, i+1)
			left := validate(without(b, config, tried))
			if len(left) <= len(errs) {
				dropped, errs = tried, left
			}
		}
	}
	return without(b, config, dropped), errs
}

// without makes each of the arguments null, in every block where it has that value.
func without(b *schema.Block, config cty.Value, dropped []argument) cty.Value {
	return rewrite(b, nil, config, func(a argument) cty.Value {
		if slices.ContainsFunc(dropped, a.same) {
			return a.null()
		}
		return a.value
	})
}

func (a argument) same(other argument) bool {
	return slices.Equal(a.path, other.path) && (a.Objects() != nil || a.value.RawEquals(other.value))
}

// candidates lists the optional arguments that are set, in the order in which to try dropping them.
func candidates(b *schema.Block, config cty.Value, errs diag.List) []argument {
	var found []argument
	rewrite(b, nil, config, func(a argument) cty.Value {
		if !a.Required && !a.value.IsNull() && !slices.ContainsFunc(found, a.same) {
			found = append(found, a)
		}
		return a.value
	})
	last := func(condition bool) int {
		if condition {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(found, func(x, y argument) int {
		return cmp.Or(
			last(blame(x, errs) == unblamed)-last(blame(y, errs) == unblamed),
			last(!isZero(x.value))-last(!isZero(y.value)),
			last(x.Objects() != nil)-last(y.Objects() != nil),
			cmp.Compare(blame(x, errs), blame(y, errs)),
			last(!x.Computed)-last(!y.Computed),
			cmp.Compare(y.name(), x.name()), // name_prefix goes before name, and zone_id before zone
		)
	})
	return found
}

// suspicion is how directly errors point at an argument.
type suspicion uint8

const (
	blamed suspicion = iota
	inBlamed
	unblamed
)

func blame(a argument, errs diag.List) suspicion {
	most := unblamed
	for _, d := range errs {
		at := namesOf(diag.ContextOf(d).Path)
		if slices.Equal(at, a.path) {
			return blamed
		} else if len(at) > 0 && len(at) < len(a.path) && slices.Equal(at, a.path[:len(at)]) {
			most = inBlamed
		}
	}
	return most
}

// isZero reports whether v is what the legacy SDK stores for an argument that was never set.
func isZero(v cty.Value) bool {
	if v.Type().IsCollectionType() {
		return v.IsKnown() && v.LengthInt() == 0
	}
	return v.RawEquals(cty.Zero) || v.RawEquals(cty.False) || v.RawEquals(cty.StringVal(""))
}
