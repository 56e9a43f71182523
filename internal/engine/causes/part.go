package causes

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"loam/internal/engine/plan"
)

// part is the way to a part of a value, or a question about it. The empty part is the whole.
type part []step

type step struct {
	kind stepKind
	key  string // a name or an index
}

type stepKind byte

const (
	spelled  stepKind = iota // a key that the configuration spells out, and that may therefore be shown
	computed                 // any other key
	every                    // all elements
	keys                     // which elements there are; always the last step
	presence                 // whether there is anything; always the last step
)

func (s step) isKey() bool { return s.kind <= computed }

// index returns -1 for a step that is no position.
func (s step) index() int {
	if i, err := strconv.Atoi(s.key); err == nil && s.isKey() {
		return max(i, -1)
	}
	return -1
}

func at(index int) step { return step{computed, strconv.Itoa(index)} }

// stepOf reports false for a key that is not known.
func stepOf(key cty.Value) (step, bool) {
	key, _ = key.Unmark()
	key, err := convert.Convert(key, cty.String)
	if err != nil || !key.IsKnown() || key.IsNull() {
		return step{}, false
	}
	return step{computed, key.AsString()}, true
}

func partOf(traversal hcl.Traversal) part {
	var p part
	for _, traverser := range traversal {
		switch traverser := traverser.(type) {
		case hcl.TraverseAttr:
			p = append(p, step{spelled, traverser.Name})
		case hcl.TraverseIndex:
			s, _ := stepOf(traverser.Key)
			p = append(p, s)
		}
	}
	return p
}

// partAt ends where the path enters a set.
func partAt(path cty.Path) part {
	var p part
	for _, s := range path {
		next, ok := step{}, true
		switch s := s.(type) {
		case cty.GetAttrStep:
			next = step{computed, s.Name}
		case cty.IndexStep:
			next, ok = stepOf(s.Key)
		}
		if !ok {
			break
		}
		p = append(p, next)
	}
	return p
}

// overlaps reports whether either part is in the other.
func (p part) overlaps(other part) bool {
	shared := min(len(p), len(other))
	return slices.EqualFunc(p[:shared], other[:shared], func(a, b step) bool { return a.kind == every || a.isKey() && a.key == b.key })
}

func (p part) under(s step) part { return slices.Concat(part{s}, p) }

// split returns the first step and the rest. The whole is every element, whole.
func (p part) split() (step, part) {
	if len(p) == 0 {
		return step{kind: every}, nil
	}
	return p[0], p[1:]
}

func (p part) String() string {
	var text strings.Builder
	for _, s := range p {
		text.WriteString(strconv.Itoa(int(s.kind)) + s.key + "\x00")
	}
	return text.String()
}

// inAttribute returns the keys after the first, as far as they name one part.
func (p part) inAttribute() (keys plan.Part) {
	for _, s := range p[min(1, len(p)):] {
		if !s.isKey() {
			break
		}
		keys += plan.Part(s.key + "\x00")
	}
	return keys
}

func hasElements(v cty.Value) bool { return v.IsKnown() && !v.IsNull() && v.CanIterateElements() }

func isSequence(v cty.Value) bool { return v.Type().IsListType() || v.Type().IsTupleType() }

func nothing() cty.Value { return cty.NullVal(cty.DynamicPseudoType) }

// element returns what a key leads to in a list or a map, without marks.
func element(v cty.Value, s step) (cty.Value, bool) {
	v, _ = v.Unmark()
	switch ty, i := v.Type(), s.index(); {
	case !hasElements(v) || !s.isKey():
		return nothing(), false
	case ty.IsObjectType() && ty.HasAttribute(s.key):
		v = v.GetAttr(s.key)
	case ty.IsMapType() && v.HasIndex(cty.StringVal(s.key)).True():
		v = v.Index(cty.StringVal(s.key))
	case isSequence(v) && 0 <= i && i < v.LengthInt():
		v = v.Index(cty.NumberIntVal(int64(i)))
	default:
		return nothing(), false
	}
	v, _ = v.Unmark()
	return v, true
}

// of answers the question of a value that has no marks. What is missing is null, and a set has no parts.
func (p part) of(v cty.Value) cty.Value {
	switch first, rest := p.split(); {
	case first.kind == presence:
		return cty.BoolVal(!v.IsNull())
	case len(p) == 0 || !hasElements(v) || v.Type().IsSetType():
		return v
	case first.isKey():
		inner, _ := element(v, first)
		return rest.of(inner)
	default:
		var answers []cty.Value
		for key, inner := range v.Elements() {
			answers = append(answers, key)
			if first.kind == every {
				answers = append(answers, rest.of(inner))
			}
		}
		return cty.TupleVal(answers)
	}
}

// isIn reports whether the value has a place for the part, be it null.
func (p part) isIn(v cty.Value) bool {
	_, found := p.at(v)
	return found
}

// at follows keys through a value that may have marks.
func (p part) at(v cty.Value) (inner cty.Value, found bool) {
	for _, s := range p {
		v, found = element(v, s)
	}
	return v, found
}

// beforeSet cuts the part where it enters a set, whose elements are not in the order in which they were written.
func (p part) beforeSet(v cty.Value) (cut part, entered bool) {
	for i, s := range p {
		if v.Type().IsSetType() && s.kind != presence {
			return p[:i], s.isKey() || len(p) > i+1
		}
		if s.kind == every && v.Type().IsCollectionType() {
			v = cty.UnknownVal(v.Type().ElementType())
		} else {
			v, _ = element(v, s)
		}
	}
	return p, false
}
