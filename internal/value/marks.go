// Package value holds what Loam adds to cty: its marks, and conversions that stay linear.
package value

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// Mark is a property that follows a value through expressions.
type Mark uint8

const (
	// Sensitive values are never shown, and the language restricts their use.
	Sensitive Mark = iota + 1
	// Hidden values are copies of sensitive ones that the reference tools do not track. They are
	// never shown to a person, but nothing is refused for them and JSON does not call them sensitive.
	Hidden
	// Ephemeral values are never stored.
	Ephemeral
)

// Has reports whether v carries the mark at any depth.
func Has(v cty.Value, mark Mark) bool {
	return v != cty.NilVal && anyMarked(v, func(part cty.Value) bool { return part.HasMark(mark) })
}

// IsSecret reports whether v itself must not be shown.
func IsSecret(v cty.Value) bool { return v.HasMark(Sensitive) || v.HasMark(Hidden) }

// HasSecret reports whether any part of v must not be shown.
func HasSecret(v cty.Value) bool { return v != cty.NilVal && anyMarked(v, IsSecret) }

// HasSecretOrEphemeral reports whether any part of v must stay out of messages and output.
func HasSecretOrEphemeral(v cty.Value) bool { return HasSecret(v) || Has(v, Ephemeral) }

// Marks records where a value was marked. Each list is sorted.
type Marks struct {
	Sensitive, Hidden, Ephemeral []cty.Path
}

// Unmark separates a value from its marks.
func Unmark(v cty.Value) (cty.Value, Marks) {
	var marks Marks
	if !anyMarked(v, cty.Value.IsMarked) {
		return v, marks
	}
	plain, found := v.UnmarkDeepWithPaths()
	for _, at := range found {
		for mark, paths := range marks.lists() {
			if _, marked := at.Marks[mark]; marked {
				*paths = append(*paths, at.Path)
			}
		}
	}
	return plain, marks.With(Marks{})
}

// anyMarked reports whether some marked part of v passes the test. Unlike cty's walks it sorts no names
// and no sets: a set holds its elements' marks itself.
func anyMarked(v cty.Value, test func(cty.Value) bool) bool {
	if v.IsMarked() {
		if test(v) {
			return true
		}
		v, _ = v.Unmark()
	}
	switch ty := v.Type(); {
	case ty.IsPrimitiveType() || v.IsNull() || !v.IsKnown() || ty.IsSetType():
	case ty.IsObjectType():
		for name := range ty.AttributeTypes() {
			if anyMarked(v.GetAttr(name), test) {
				return true
			}
		}
	case v.CanIterateElements():
		for _, element := range v.Elements() {
			if anyMarked(element, test) {
				return true
			}
		}
	}
	return false
}

func (m *Marks) lists() map[Mark]*[]cty.Path {
	return map[Mark]*[]cty.Path{Sensitive: &m.Sensitive, Hidden: &m.Hidden, Ephemeral: &m.Ephemeral}
}

// IsEmpty reports whether nothing is marked.
func (m Marks) IsEmpty() bool { return len(m.Sensitive)+len(m.Hidden)+len(m.Ephemeral) == 0 }

// Apply marks v. Paths that v lacks are ignored.
func (m Marks) Apply(v cty.Value) cty.Value {
	if m.IsEmpty() {
		return v
	}
	for mark, paths := range m.lists() {
		v = NewPathSet(*paths).mark(v, mark)
	}
	return v
}

// With returns the union of both.
func (m Marks) With(other Marks) Marks {
	return Marks{union(m.Sensitive, other.Sensitive), union(m.Hidden, other.Hidden), union(m.Ephemeral, other.Ephemeral)}
}

func union(a, b []cty.Path) []cty.Path {
	all := slices.Concat(a, b)
	if len(all) < 2 {
		return all
	}
	type spelled struct {
		path cty.Path
		text string
	}
	sorted := make([]spelled, len(all))
	for i, path := range all {
		sorted[i] = spelled{path, PathString(path)}
	}
	slices.SortFunc(sorted, func(x, y spelled) int { return strings.Compare(x.text, y.text) })
	for i := range sorted {
		all[i] = sorted[i].path
	}
	return slices.CompactFunc(all, cty.Path.Equals)
}
