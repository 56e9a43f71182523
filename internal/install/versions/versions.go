// Package versions reads providers' version constraints and picks a release by them.
package versions

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/go-version"
)

// Version is a release's number. Its String has three parts and no "v".
type Version = *version.Version

var syntax = regexp.MustCompile(`^v?(\d+(?:\.\d+){0,2})((?:-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?)$`)

// Parse reads a version. The result is safe to use as a file's name.
func Parse(text string) (Version, error) {
	v, err := version.NewSemver(text)
	if err != nil || !syntax.MatchString(text) {
		return nil, fmt.Errorf("%q is not a version such as 1.2.3", text)
	}
	return v, nil
}

// ParseAll returns those of texts that are versions.
func ParseAll(texts []string) []Version {
	var all []Version
	for _, text := range texts {
		if v, err := Parse(text); err == nil {
			all = append(all, v)
		}
	}
	return all
}

type operator int

// In the order in which a lock file lists the terms of one version.
const (
	above operator = iota
	atLeast
	exactly
	samePatchLine // ~> 1.2.3
	sameMinorLine // ~> 1.2
	atMost
	below
	except
)

var symbols = [...]string{"> ", ">= ", "", "~> ", "~> ", "<= ", "< ", "!= "}

type term struct {
	op      operator
	version Version
}

// Constraints is a sorted set of terms that must all hold. The empty set allows every full release.
type Constraints []term

var termSyntax = regexp.MustCompile(`^\s*(>=|<=|~>|!=|>|<|=|)\s*(\S+)\s*$`)

// ParseConstraints joins comma-separated lists of terms.
func ParseConstraints(lists ...string) (Constraints, error) {
	var all Constraints
	for _, list := range lists {
		if strings.TrimSpace(list) == "" {
			continue
		}
		for text := range strings.SplitSeq(list, ",") {
			t, err := parseTerm(text)
			if err != nil {
				return nil, err
			}
			all = append(all, t)
		}
	}
	slices.SortFunc(all, compareTerms)
	return slices.CompactFunc(all, func(a, b term) bool { return compareTerms(a, b) == 0 }), nil
}

func parseTerm(text string) (term, error) {
	match := termSyntax.FindStringSubmatch(text)
	if match == nil {
		return term{}, fmt.Errorf(`%q is not a version constraint such as "~> 1.2"; put commas between several`, strings.TrimSpace(text))
	}
	v, err := Parse(match[2])
	if err != nil {
		return term{}, err
	}
	op := exactly
	if i := slices.Index(symbols[:], match[1]+" "); i >= 0 {
		op = operator(i)
	}
	if op == samePatchLine && strings.Count(syntax.FindStringSubmatch(match[2])[1], ".") < 2 {
		op = sameMinorLine
	}
	return term{op, v}, nil
}

func compareTerms(a, b term) int {
	return cmp.Or(a.version.Compare(b.version), cmp.Compare(a.op, b.op), cmp.Compare(a.version.String(), b.version.String()))
}

// String returns the one spelling that the reference tools accept in a lock file.
func (c Constraints) String() string {
	texts := make([]string, len(c))
	for i, t := range c {
		text := t.version.String()
		if t.op == sameMinorLine {
			parts := t.version.Segments64()
			line := strconv.FormatInt(parts[0], 10) + "." + strconv.FormatInt(parts[1], 10)
			text = line + strings.TrimPrefix(text, line+".0")
		}
		texts[i] = symbols[t.op] + text
	}
	return strings.Join(texts, ", ")
}

// Allow reports whether v meets every term. A prerelease must also be asked for exactly.
func (c Constraints) Allow(v Version) bool {
	named := v.Prerelease() == ""
	for _, t := range c {
		if !t.holds(v) {
			return false
		}
		named = named || t.op == exactly
	}
	return named
}

func (t term) holds(v Version) bool {
	order := v.Compare(t.version)
	switch t.op {
	case above:
		return order > 0
	case atLeast:
		return order >= 0
	case samePatchLine:
		return order >= 0 && slices.Equal(v.Segments64()[:2], t.version.Segments64()[:2])
	case sameMinorLine:
		return order >= 0 && v.Segments64()[0] == t.version.Segments64()[0]
	case atMost:
		return order <= 0
	case below:
		return order < 0
	case except:
		return !t.names(v)
	}
	return t.names(v) || order == 0 && t.version.Metadata() == ""
}

// names tells builds apart, such as 1.0.0+a and 1.0.0+b, which have no order.
func (t term) names(v Version) bool {
	return v.Equal(t.version) && v.Metadata() == t.version.Metadata()
}

// Choose returns the highest version that is allowed, or nil. Of its builds it takes the one that is named,
// or else the last by the alphabet, which OpenTofu takes from a sorted list.
func (c Constraints) Choose(all []Version) Version {
	for _, v := range all {
		if c.Allow(v) && slices.ContainsFunc(c, func(t term) bool { return t.op == exactly && t.names(v) }) {
			return v
		}
	}
	lastFirst := func(a, b Version) int { return cmp.Compare(b.Metadata(), a.Metadata()) }
	return Newest(slices.SortedFunc(slices.Values(all), lastFirst), c.Allow)
}

// Newest returns the highest version that is allowed, or nil.
func Newest(all []Version, allow func(Version) bool) Version {
	var newest Version
	for _, v := range all {
		if allow(v) && (newest == nil || v.GreaterThan(newest)) {
			newest = v
		}
	}
	return newest
}

// Summary lists the highest few versions, for a message.
func Summary(all []Version) string {
	var texts []string
	for _, v := range slices.SortedFunc(slices.Values(all), func(a, b Version) int { return b.Compare(a) }) {
		texts = append(texts, v.String())
	}
	texts = slices.Compact(texts)
	if len(texts) > 5 {
		texts = append(texts[:5], "and older ones")
	}
	return cmp.Or(strings.Join(texts, ", "), "none")
}
