package addr

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
)

// Pattern is the start of an address, in which * stands for any text. It ends where a name or a key
// does, and covers all that is inside what it names. The zero Pattern covers nothing.
type Pattern struct {
	text string // as it was given
	glob string // with wild for each * that is not literal
}

// No UTF-8 text holds these bytes.
const (
	wild    = "\xff"
	someKey = "\xfe" // the inside of an unknown key, which only wild matches
)

const (
	nameSyntax = `[\pL\pM\pN\p{Pc}-]+`
	openString = `"(\\.|[^"\\])*`
	stepSyntax = nameSyntax + `(\[(\d+|` + openString + `")\])?`
)

var (
	wholeSteps = onFirstUse(`^` + stepSyntax + `(\.` + stepSyntax + `)*$`)
	firstSteps = onFirstUse(`^(` + stepSyntax + `\.)*(` + stepSyntax + `|` + nameSyntax + `\[(\d*|` + openString + `[\\"]?))?$`)
	lastSteps  = onFirstUse(`(^|\])(\.?` + nameSyntax + `)*$`)
	quotedKey  = onFirstUse(`\[` + openString + `"\]`)
	keyText    = onFirstUse(`\[(` + openString + `"?|[^\]])*|` + openString + `"?`)
)

// onFirstUse keeps the Unicode classes, which take milliseconds to compile, out of each command's start.
func onFirstUse(syntax string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(syntax) })
}

// ParsePattern reads a pattern in which each * is wild, also in a quoted key.
func ParsePattern(text string) (Pattern, error) {
	spelled := text
	if target, err := ParseTarget(text); err == nil {
		spelled = target.String()
	}
	return newPattern(text, strings.ReplaceAll(cty.NormalizeString(spelled), "*", wild))
}

// newPattern refuses what no address could match. Between two wilds any text can, as a part of a key.
func newPattern(text, glob string) (Pattern, error) {
	parts := strings.Split(glob, wild)
	fits := wholeSteps().MatchString(glob)
	if len(parts) > 1 {
		fits = firstSteps().MatchString(parts[0]) && lastSteps().MatchString(parts[len(parts)-1])
	}
	if fits && utf8.ValidString(text) {
		return Pattern{text, glob}, nil
	}
	return Pattern{}, errors.New("no address can match this pattern; write the start of one, with * for any text, " +
		`as in module.*.aws_instance.web["a"] (in a shell, put it inside single quotes)`)
}

func (p Pattern) String() string { return p.text }

// Covers reports whether the pattern covers the instance, whatever its unknown keys turn out to be.
func (p Pattern) Covers(i Instance) bool {
	return p.match(i, func(m matcher) { m.read("[" + someKey + "]") })
}

// MayCover reports whether the pattern covers the instance for some value of its unknown keys.
func (p Pattern) MayCover(i Instance) bool {
	return p.match(i, func(m matcher) {
		unkeyed := slices.Clone(m.reached) // a block with enabled has no key
		m.readAnyKey(func(int) bool { return true })
		for at, isReached := range unkeyed {
			m.reached[at] = m.reached[at] || isReached
		}
	})
}

// MayName is MayCover, but takes for a part of an unknown key only what the pattern has in brackets or quotes.
// So *.aws_instance.* does not name every block with for_each, although a key could hold that text.
func (p Pattern) MayName(i Instance) bool {
	return p.match(i, func(m matcher) {
		keys := keyText().FindAllStringIndex(p.glob, -1)
		m.readAnyKey(func(at int) bool {
			return slices.ContainsFunc(keys, func(key []int) bool { return key[0] <= at && at < key[1] })
		})
	})
}

// Mentions reports whether the pattern spells the name of each block whose key is unknown, and not just a key that any block could have.
func (p Pattern) Mentions(i Instance) bool {
	return !slices.ContainsFunc(append(i.Module.Calls(), Call{Name: i.Name, Key: i.Key}), func(step Call) bool {
		return step.Key.Kind == KeyUnknown && !strings.Contains(p.glob, step.Name+"[")
	})
}

func (p Pattern) match(i Instance, readUnknownKey func(matcher)) bool {
	m := matcher{p.glob, make([]bool, len(p.glob)+1)}
	m.reached[0] = p.glob != ""
	m.skipWilds()
	separator := ""
	step := func(name string, key Key) bool {
		m.read(separator)
		m.read(name)
		if separator = "."; m.isDone() {
			return true
		}
		if key.Kind == KeyUnknown {
			readUnknownKey(m)
		} else {
			m.read(key.String())
		}
		return m.isDone()
	}
	for _, call := range i.Module.Calls() {
		if step("module", Key{}) || step(call.Name, call.Key) {
			return true
		}
	}
	return i.Mode != Managed && step(i.Mode.String(), Key{}) || step(i.Type, Key{}) || step(i.Name, i.Key)
}

// matcher holds the places in a glob that the text read so far can lead to.
type matcher struct {
	glob    string
	reached []bool
}

func (m matcher) isDone() bool { return m.reached[len(m.glob)] }

func (m matcher) isWild(at int) bool { return at < len(m.glob) && m.glob[at] == wild[0] }

func (m matcher) skipWilds() { m.skip(func(int) bool { return false }) }

// skip passes any run of wilds and of the places that can be read.
func (m matcher) skip(canRead func(at int) bool) {
	for at := range len(m.glob) {
		m.reached[at+1] = m.reached[at+1] || m.reached[at] && (m.isWild(at) || canRead(at))
	}
}

func (m matcher) read(text string) {
	for n := 0; n < len(text) && slices.Contains(m.reached, true); n++ {
		for at := len(m.glob); at >= 0; at-- {
			m.reached[at] = m.reached[at] && m.isWild(at) || at > 0 && m.reached[at-1] && m.glob[at-1] == text[n]
		}
		m.skipWilds()
	}
}

// readAnyKey reads an index or a quoted key.
func (m matcher) readAnyKey(mayBeInKey func(at int) bool) {
	index, name := matcher{m.glob, slices.Clone(m.reached)}, matcher{m.glob, slices.Clone(m.reached)}
	index.read("[")
	index.skip(func(at int) bool { return mayBeInKey(at) && '0' <= m.glob[at] && m.glob[at] <= '9' })
	index.read("]")
	name.read(`["`)
	mayBeEscaped := func(at int) bool { return at > 0 && (m.glob[at-1] == '\\' || m.isWild(at-1)) }
	name.skip(func(at int) bool { return mayBeInKey(at) && (m.glob[at] != '"' || mayBeEscaped(at)) })
	name.read(`"]`)
	for at := range m.reached {
		m.reached[at] = index.reached[at] || name.reached[at]
	}
}
