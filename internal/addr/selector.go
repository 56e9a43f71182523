package addr

import (
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// Selector is what an option such as -target is given: a pattern, or else an address.
type Selector struct {
	Pattern Pattern
	Address Target
}

// ParseSelector reads an address, or a pattern if a * stands outside the quoted keys. One inside them is literal.
func ParseSelector(text string) (Selector, error) {
	address, err := ParseTarget(text)
	glob := strings.ReplaceAll(cty.NormalizeString(text), "*", wild)
	glob = quotedKey().ReplaceAllStringFunc(glob, func(key string) string { return strings.ReplaceAll(key, wild, "*") })
	if err == nil || !strings.Contains(glob, wild) {
		return address.Selector(), err
	}
	pattern, err := newPattern(text, glob)
	return Selector{Pattern: pattern}, err
}

// MarshalText implements encoding.TextMarshaler.
func (s Selector) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Selector) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSelector(string(text))
	return err
}

// Selector selects what the target does.
func (t Target) Selector() Selector { return Selector{Address: t} }

// IsPattern reports whether the selector is no address.
func (s Selector) IsPattern() bool { return s.Pattern != Pattern{} }

func (s Selector) String() string {
	if s.IsPattern() {
		return s.Pattern.String()
	}
	return s.Address.String()
}

// Contains reports whether the instance is selected.
func (s Selector) Contains(i Instance) bool {
	if s.IsPattern() {
		return s.Pattern.Covers(i)
	}
	return s.Address.Contains(i)
}

// MayContain is Contains for an instance whose unknown keys could turn out to be selected.
func (s Selector) MayContain(i Instance) bool {
	if s.IsPattern() {
		return s.Pattern.MayCover(i)
	}
	return s.Address.MayContain(i)
}
