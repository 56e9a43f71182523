package program

import (
	"fmt"
	"slices"
	"strings"
)

// valueType is a type, as a variable declares it.
type valueType string

const (
	text     valueType = "string"
	number   valueType = "number"
	flag     valueType = "bool"
	list     valueType = "list(string)"
	table    valueType = "map(string)"
	record   valueType = "object({ a = string, b = optional(number, 1) })"
	anything valueType = "any"
)

func anyType(d dice) valueType {
	return pick(d, text, text, text, text, number, flag, list, list, table, record, anything)
}

// taint is what a value may be, which not every place accepts.
type taint uint8

const (
	late taint = 1 << iota // unknown while planning
	secret
	fleeting // ephemeral
	nullable
)

// symbol is a reference that an expression may use.
type symbol struct {
	identity string // outlasts renaming, and a change of form
	text     string
	typ      valueType
	taint    taint
}

// composer writes the expressions of one aspect.
type composer struct {
	dice
	symbols []symbol
	allowed taint
	used    taint
}

// top writes an expression that no other encloses, so it may be null.
func (c *composer) top(t valueType) string {
	if c.allowed&nullable != 0 && c.chance(4) {
		c.used |= nullable
		return "null"
	}
	return c.expr(t, 2, c.allowed)
}

// reference picks the fitting symbol of highest rank, so that a choice seldom changes when others come and go.
func (c *composer) reference(t valueType, allowed taint) (string, bool) {
	draw, best, bestRank := c.Uint64(), symbol{}, uint64(0)
	for _, s := range c.symbols {
		if rank := hash(draw, s.identity); (s.typ == t || t == anything) && s.taint&^allowed == 0 && rank > bestRank {
			best, bestRank = s, rank
		}
	}
	c.used |= best.taint
	return best.text, bestRank > 0
}

// forms are the ways to compute each type. A word in angle brackets stands for an expression.
func forms(t valueType) []string {
	switch t {
	case text:
		return []string{
			`"${<text>}-${<number>}"`, `upper(<text>)`, `join("+", <list>)`, `lookup(<table>, "a", "none")`, `<record>.a`,
			`try(<list>[0], "none")`, `provider::sim::same(<text>)`, `(<flag> ? <text> : <text>)`, `jsonencode(<any>)`,
			`coalesce(<text>, "none")`, `"%{ for v in <list> }${v};%{ endfor }"`,
		}
	case number:
		return []string{`length(<list>)`, `length(<table>)`, `(<number> + 1)`, `(<flag> ? 1 : 0)`, `min(<number>, 2)`}
	case flag:
		return []string{`(<text> != "a")`, `(<number> > 1)`, `!<flag>`, `contains(<list>, "a")`, `(<any> == <any>)`, `(<flag> && <flag>)`}
	case list:
		return []string{
			`[<text>, <text>]`, `tolist([<text>])`, `concat(<list>, <list>)`, `keys(<table>)`, `values(<table>)`,
			`[for v in <list> : "${v}x"]`, `[for v in <list> : v if v != "a"]`, `sort(<list>)`,
		}
	case table:
		return []string{
			`{ a = <text>, b = <text> }`, `tomap({ c = <text> })`, `merge(<table>, <table>)`, `{ for i, v in <list> : "k${i}" => v }`,
		}
	case record:
		return []string{`{ a = <text> }`, `{ a = <text>, b = <number> }`}
	}
	return []string{`<text>`, `<list>`, `<table>`, `<number>`, `[<any>, <any>]`, `{ x = <any> }`, `toset(<list>)`}
}

func (c *composer) expr(t valueType, depth int, allowed taint) string {
	if c.chance(55) {
		if found, ok := c.reference(t, allowed); ok {
			return found
		}
	}
	if depth == 0 || c.chance(40) {
		return c.literal(t, allowed)
	}
	slots := map[string]valueType{
		"text": text, "number": number, "flag": flag, "list": list, "table": table, "record": record, "any": anything,
	}
	parts := strings.Split(pick(c.dice, forms(t)...), "<")
	for i, part := range parts[1:] {
		slot, rest, _ := strings.Cut(part, ">")
		parts[i+1] = c.expr(slots[slot], depth-1, allowed&^nullable) + rest
	}
	return strings.Join(parts, "")
}

func (c *composer) literal(t valueType, allowed taint) string {
	if t == text && allowed&secret != 0 && c.chance(25) {
		c.used |= secret
		return "sensitive(" + constant(c.dice, text, true) + ")"
	}
	return constant(c.dice, t, false)
}

// constant writes a value without references. A canary is a string that must not be shown.
func constant(d dice, t valueType, canary bool) string {
	word := func() string {
		if canary {
			return fmt.Sprintf(`"CANARY-%d"`, d.IntN(3))
		}
		return pick(d, `"a"`, `"a"`, `"b"`, `"b"`, `"c"`, `"d"`, `"7"`, `""`)
	}
	var parts []string
	switch t {
	case number:
		return fmt.Sprint(d.IntN(4))
	case flag:
		return fmt.Sprint(d.chance(65))
	case list:
		for range d.IntN(4) {
			parts = append(parts, word())
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case table:
		for _, key := range someKeys(d) {
			parts = append(parts, key+" = "+word())
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	case record:
		return "{ a = " + word() + " }"
	}
	return word()
}

func someKeys(d dice) []string {
	return slices.DeleteFunc([]string{`"a"`, `"b"`, `"c"`}, func(string) bool { return d.chance(45) })
}
