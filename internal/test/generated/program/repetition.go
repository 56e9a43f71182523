package program

import (
	"fmt"
	"strings"
)

// repetition is how a block gets its instances.
type repetition int

const (
	once     repetition = iota
	switched            // lifecycle.enabled
	byCount
	byKeys       // for_each over some of a, b and c
	byExpression // for_each over anything else
)

func (r repetition) isKeyed() bool { return r == byKeys || r == byExpression }

// repetition writes count or for_each, and returns the symbols that it gives the block's body.
func (w *writer) repetition(d *decl, may bool) []symbol {
	d.repeat = pick(w.roll(d, "repeat"),
		once, once, once, once, once, once, switched, byCount, byCount, byCount, byKeys, byKeys, byExpression)
	if !may || d.repeat == switched && w.peer != OpenTofu {
		d.repeat = once
	}
	d.keys = nil
	if d.repeat == once || d.repeat == switched {
		d.keys = []string{""}
		return nil
	}
	roll := w.roll(d, "instances")
	each := []symbol{{"key", "each.key", text, 0}, {"value", "each.value", text, 0}}
	switch d.repeat {
	case byCount:
		count := pick(roll, 0, 1, 1, 2, 2, 2, 3)
		if roll.chance(30) {
			w.line("count = min(%s, 2)", w.composer(roll, 0).top(number))
			count = 1
		} else {
			w.line("count = %d", count)
		}
		for index := range count {
			d.keys = append(d.keys, fmt.Sprintf("[%d]", index))
		}
		return []symbol{{"index", "count.index", number, 0}, {"key", "tostring(count.index)", text, 0}}
	case byKeys:
		keys, values := someKeys(roll), w.composer(roll, late)
		var pairs []string
		for _, key := range keys {
			d.keys, pairs = append(d.keys, "["+key+"]"), append(pairs, key+" = "+values.top(text))
		}
		if roll.chance(50) {
			w.line("for_each = toset([%s])", strings.Join(keys, ", "))
		} else {
			w.line("for_each = { %s }", strings.Join(pairs, ", "))
			each[1].taint = values.used
		}
		return each
	}
	d.keys = []string{`["a"]`}
	if other := w.earlierOf(roll, resource); other != nil && other.repeat.isKeyed() {
		w.line("for_each = %s", other.address())
		return []symbol{each[0], {"value", "each.value", anything, late | secret}}
	}
	if c := w.composer(roll, 0); roll.chance(50) {
		w.line("for_each = toset(%s)", c.top(list))
	} else {
		w.line("for_each = %s", c.top(table))
	}
	return each
}

func (w *writer) enabled(d *decl) {
	if d.repeat == switched {
		expression, _ := w.value(d, "enabled", flag, 0)
		w.line("enabled = %s", expression)
	}
}

// expose adds the ways to read a block and its attributes.
func (w *writer) expose(d *decl, whole taint, attributes ...symbol) {
	at := d.address()
	add := func(identity string, t valueType, tainted taint, format string, args ...any) {
		w.symbols = append(w.symbols, symbol{d.name + identity, fmt.Sprintf(format, args...), t, tainted})
	}
	if d.repeat == switched {
		whole |= nullable
	}
	add("", anything, whole, "%s", at)
	if d.repeat >= byCount {
		add(" length", number, whole&fleeting, "length(%s)", at)
	}
	for _, a := range attributes {
		if d.repeat == once {
			add(a.identity, a.typ, a.taint, "%s.%s", at, a.text)
			continue
		}
		first := map[repetition]string{byCount: "[0]", byKeys: `["a"]`, byExpression: `["a"]`}[d.repeat]
		add(a.identity, a.typ, a.taint, "try(%s%s.%s, %s)", at, first, a.text, constant(w.roll(d, "fallback"), a.typ, false))
		many, keyed := anything, anything
		if a.typ == text && a.taint&nullable == 0 {
			many, keyed = list, table
		}
		if d.repeat.isKeyed() {
			add(a.identity+" all", many, a.taint&^nullable|whole&fleeting, "values(%s)[*].%s", at, a.text)
			add(a.identity+" by key", keyed, a.taint&^nullable|whole&fleeting, "{ for k, v in %s : k => v.%s }", at, a.text)
		} else {
			add(a.identity+" all", many, a.taint&^nullable, "%s[*].%s", at, a.text)
		}
	}
}
