package expect

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/value"
)

// kind is what JSON can tell of a value's type.
type kind uint8

const (
	null kind = iota
	unknown
	boolean
	number
	text
	list
	object
)

// item is a value as both a JSON plan and a plan of Loam's can give it. A nil item is an absent one.
type item struct {
	kind      kind
	text      string // of a primitive
	elements  []*item
	members   map[string]*item
	unordered bool // it is known to be a set
	secret    bool // and so is all that is inside
}

func itemOf(v cty.Value) *item {
	if v == cty.NilVal {
		return &item{}
	}
	it := &item{secret: v.IsMarked()}
	v, _ = v.Unmark()
	switch ty := v.Type(); {
	case !v.IsKnown():
		it.kind = unknown
	case v.IsNull():
	case ty == cty.Bool:
		it.kind, it.text = boolean, strconv.FormatBool(v.True())
	case ty == cty.Number:
		it.kind, it.text = number, value.NumberText(v)
	case ty == cty.String:
		it.kind, it.text = text, v.AsString()
	case ty.IsObjectType() || ty.IsMapType():
		it.kind, it.members = object, map[string]*item{}
		for key, member := range v.Elements() {
			it.members[key.AsString()] = itemOf(member)
		}
	default:
		it.kind, it.unordered = list, ty.IsSetType()
		for _, element := range v.Elements() {
			it.elements = append(it.elements, itemOf(element))
		}
	}
	return it
}

// equal ignores secrecy, which the tools track differently.
func equal(a, b *item) bool {
	switch {
	case a == nil || b == nil:
		return a == b
	case a.kind != b.kind:
		return false
	case a.kind == number:
		return a.text == b.text || sameNumber(a.text, b.text)
	case a.kind == object:
		return maps.EqualFunc(a.members, b.members, equal)
	case a.unordered || b.unordered:
		onlyA, onlyB := unmatched(a.elements, b.elements, equal)
		return len(onlyA)+len(onlyB) == 0
	}
	return a.text == b.text && slices.EqualFunc(a.elements, b.elements, equal)
}

// sameNumber compares two spellings at the language's own precision.
func sameNumber(a, b string) bool {
	x, xErr := cty.ParseNumberVal(a)
	y, yErr := cty.ParseNumberVal(b)
	return xErr == nil && yErr == nil && x.AsBigFloat().Cmp(y.AsBigFloat()) == 0
}

// unmatched pairs off equal elements, and returns the rest. It is linear where both lists have one order.
func unmatched[T any](a, b []T, same func(T, T) bool) (onlyA, onlyB []T) {
	onlyB = slices.Clone(b)
	for _, element := range a {
		i := slices.IndexFunc(onlyB, func(other T) bool { return same(element, other) })
		if i < 0 {
			onlyA = append(onlyA, element)
			continue
		}
		copy(onlyB[1:], onlyB[:i])
		onlyB = onlyB[1:]
	}
	return onlyA, onlyB
}

func (it *item) children() []*item {
	return slices.AppendSeq(slices.Clip(it.elements), maps.Values(it.members))
}

func (it *item) member(name string) *item {
	if it == nil {
		return nil
	}
	return it.members[name]
}

func (it *item) element(index int) *item {
	if it == nil || index >= len(it.elements) {
		return nil
	}
	return it.elements[index]
}

// spelled writes the whole value on one line, secrets too.
func (it *item) spelled() string {
	var parts []string
	switch it.kind {
	case null:
		return "null"
	case unknown:
		return "(known after apply)"
	case text:
		return strconv.Quote(it.text)
	case list:
		for _, element := range it.elements {
			parts = append(parts, element.spelled())
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case object:
		for _, name := range slices.Sorted(maps.Keys(it.members)) {
			parts = append(parts, strconv.Quote(name)+" = "+it.members[name].spelled())
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return it.text
}

// UnmarshalJSON keeps numbers as they are written.
func (it *item) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var decoded any
	err := decoder.Decode(&decoded)
	*it = *itemOfJSON(decoded)
	return err
}

func itemOfJSON(decoded any) *item {
	it := &item{}
	switch v := decoded.(type) {
	case bool:
		it.kind, it.text = boolean, strconv.FormatBool(v)
	case json.Number:
		it.kind, it.text = number, v.String()
	case string:
		it.kind, it.text = text, v
	case []any:
		it.kind = list
		for _, element := range v {
			it.elements = append(it.elements, itemOfJSON(element))
		}
	case map[string]any:
		it.kind, it.members = object, map[string]*item{}
		for name, member := range v {
			it.members[name] = itemOfJSON(member)
		}
	}
	return it
}

func (it *item) isTrue() bool { return it != nil && it.kind == boolean && it.text == "true" }

// withMasks applies a JSON plan's mirrors of a value, which hold true where it is unknown or sensitive.
func (it *item) withMasks(unknowns, sensitive *item) *item {
	if it == nil {
		it = &item{}
	}
	if unknowns.isTrue() {
		*it = item{kind: unknown}
	}
	it.secret = sensitive.isTrue()
	if it.kind == object && unknowns != nil {
		for name, mask := range unknowns.members {
			if it.members[name] == nil && mask.isTrue() { // an object leaves its unknown members out
				it.members[name] = &item{}
			}
		}
	}
	for name, member := range it.members {
		member.withMasks(unknowns.member(name), sensitive.member(name))
	}
	for i, element := range it.elements {
		element.withMasks(unknowns.element(i), sensitive.element(i))
	}
	return it
}
