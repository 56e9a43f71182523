package expect

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"hash/fnv"
	"maps"
	"math"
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
		onlyA, onlyB := unmatched(a.elements, b.elements, (*item).digest, equal)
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

// digest is the same for equal items. The order of elements does not count, since either item may be a set.
func (it *item) digest() (sum uint32) {
	if it == nil {
		return 0
	}
	content := it.text
	if it.kind == number {
		if parsed, err := cty.ParseNumberVal(content); err == nil {
			rounded, _ := parsed.AsBigFloat().Float64()
			content = strconv.FormatFloat(math.Abs(rounded), 'g', -1, 64) // zero has two signs
		}
	}
	for _, element := range it.elements {
		sum += element.digest()
	}
	for name, member := range it.members {
		sum += hash(member.digest(), name)
	}
	return hash(sum, content)
}

func hash(number uint32, content string) uint32 {
	h := fnv.New32a()
	h.Write(append(binary.LittleEndian.AppendUint32(nil, number), content...))
	return h.Sum32()
}

// unmatched pairs off equal elements, which have one digest, and returns the rest in their order.
func unmatched[T any](a, b []T, digest func(T) uint32, same func(T, T) bool) (onlyA, onlyB []T) {
	waiting, paired := map[uint32][]int{}, make([]bool, len(b))
	for i, element := range b {
		key := digest(element)
		waiting[key] = append(waiting[key], i)
	}
	for _, element := range a {
		key := digest(element)
		others := waiting[key]
		i := slices.IndexFunc(others, func(other int) bool { return same(element, b[other]) })
		if i < 0 {
			onlyA = append(onlyA, element)
			continue
		}
		paired[others[i]] = true
		copy(others[1:], others[:i])
		waiting[key] = others[1:]
	}
	for i, element := range b {
		if !paired[i] {
			onlyB = append(onlyB, element)
		}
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
