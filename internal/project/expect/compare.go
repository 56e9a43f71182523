package expect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Difference is one way in which a plan is not the expected one.
type Difference struct {
	Subject string // an address
	Detail  string // one line
}

// Compare returns each difference in the changes' addresses, actions and values, sorted by subject.
func Compare(expected, planned *Changes) []Difference {
	c := comparison{secrets: expected.secrets.with(planned.secrets)}
	for _, c.subject = range keysOf(expected.bySubject, planned.bySubject) {
		missing, extra := unmatched(expected.bySubject[c.subject], planned.bySubject[c.subject], (*change).digest, sameChange)
		for ; len(missing) > 0 && len(extra) > 0; missing, extra = missing[1:], extra[1:] {
			c.changes(missing[0], extra[0])
		}
		for _, ch := range missing {
			c.differs("expected %s, planned no change", ch)
		}
		for _, ch := range extra {
			c.differs("expected no change, planned %s", ch)
		}
	}
	return c.found
}

func keysOf[K cmp.Ordered, V any](a, b map[K]V) []K {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func sameChange(a, b *change) bool {
	return a.String() == b.String() && equal(a.importing, b.importing) && equal(a.before, b.before) && equal(a.after, b.after)
}

func (ch *change) digest() uint32 { return hash(0, ch.action) }

// String names all that the change does.
func (ch *change) String() string {
	var parts []string
	if ch.importing != nil {
		parts = append(parts, "import")
	}
	if ch.movedFrom != "" {
		parts = append(parts, "move from "+ch.movedFrom)
	}
	if ch.action != noOp {
		parts = append(parts, ch.action)
	}
	return strings.Join(parts, " and ")
}

type comparison struct {
	secrets secrets
	subject string
	found   []Difference
}

func (c *comparison) differs(format string, args ...any) {
	c.found = append(c.found, Difference{c.subject, fmt.Sprintf(format, args...)})
}

func (c *comparison) changes(expected, planned *change) {
	sameDeed := expected.String() == planned.String()
	if !sameDeed {
		c.differs("expected %s, planned %s", expected, planned)
	}
	for _, part := range []place{
		{side: "the import", expected: expected.importing, planned: planned.importing},
		{side: "before", expected: expected.before, planned: planned.before, twins: []*item{expected.after, planned.after}},
		{side: "after", expected: expected.after, planned: planned.after, twins: []*item{expected.before, planned.before}},
	} {
		part.schematic = !isOutput(c.subject) && part.twins != nil
		if sameDeed || exists(part.expected) && exists(part.planned) { // else the action has said it all
			c.values(part)
		}
	}
}

func exists(it *item) bool { return it != nil && it.kind != null }

// place is one path in the values of two changes.
type place struct {
	side, path        string
	expected, planned *item
	twins             []*item // the same path on the other side of each change: what is secret there is secret here
	schematic         bool    // the keys are a schema's, and so no secret
}

func (p place) all() []*item { return append([]*item{p.expected, p.planned}, p.twins...) }

func (p place) into(step string, pick func(*item) *item) place {
	inner := place{side: p.side, path: p.path + step, expected: pick(p.expected), planned: pick(p.planned)}
	for _, twin := range p.twins {
		inner.twins = append(inner.twins, pick(twin))
	}
	return inner
}

func (p place) String() string {
	if p.path == "" {
		return p.side
	}
	return p.side + ", " + strings.TrimPrefix(p.path, ".")
}

func (p place) both(k kind) bool {
	return p.expected != nil && p.planned != nil && p.expected.kind == k && p.planned.kind == k
}

func (c *comparison) values(p place) {
	if equal(p.expected, p.planned) {
		return
	}
	closed := slices.ContainsFunc(p.all(), func(it *item) bool { return it != nil && it.secret || !p.schematic && c.secrets.hides(it) })
	switch {
	case !closed && p.both(object):
		for _, name := range keysOf(p.expected.members, p.planned.members) {
			c.values(p.into(keyStep(name), func(it *item) *item { return it.member(name) }))
		}
	case !closed && p.both(list) && !p.expected.unordered && !p.planned.unordered:
		for i := range max(len(p.expected.elements), len(p.planned.elements)) {
			c.values(p.into("["+strconv.Itoa(i)+"]", func(it *item) *item { return it.element(i) }))
		}
	case slices.ContainsFunc(p.all(), c.secrets.hidesPart):
		c.differs("%s: a sensitive value differs", p)
	case p.both(list):
		missing, extra := unmatched(p.expected.elements, p.planned.elements, (*item).digest, equal)
		for _, element := range missing {
			c.differs("%s: expected the element %s", p, element.spelled())
		}
		for _, element := range extra {
			c.differs("%s: planned the element %s", p, element.spelled())
		}
	default:
		expected, planned := excerpts(shown(p.expected), shown(p.planned))
		c.differs("%s: expected %s, planned %s", p, expected, planned)
	}
}

func keyStep(name string) string {
	if hclsyntax.ValidIdentifier(name) {
		return "." + name
	}
	return "[" + strconv.Quote(name) + "]"
}

func shown(it *item) string {
	if it == nil {
		return "nothing"
	}
	return it.spelled()
}

// excerpts shortens two long texts to where they first differ.
func excerpts(a, b string) (string, string) {
	const lead, length = 20, 100
	x, y, start := []rune(a), []rune(b), 0
	if max(len(x), len(y)) <= length {
		return a, b
	}
	for start < min(len(x), len(y)) && x[start] == y[start] {
		start++
	}
	start = max(0, start-lead)
	cut := func(whole []rune) string {
		part := string(whole[start:min(start+length, len(whole))])
		if start > 0 {
			part = "…" + part
		}
		if start+length < len(whole) {
			part += "…"
		}
		return part
	}
	return cut(x), cut(y)
}
