package expect

import (
	"maps"
	"strings"
)

// secrets holds the primitives and the keys inside secret values. The other tools do not mark
// a provider's copy of a secret, so a copy is known by its content.
type secrets struct {
	texts, keys map[string]bool
	remover     *strings.Replacer // of the longer texts; only the result of with has it, and can be asked
}

// minEmbedded is the length from which a secret is looked for inside longer text too.
const minEmbedded = 4

func newSecrets() secrets { return secrets{texts: map[string]bool{}, keys: map[string]bool{}} }

func (s secrets) gather(it *item, inside bool) {
	if it == nil {
		return
	}
	inside = inside || it.secret
	if inside && it.kind != boolean && it.text != "" {
		s.texts[it.text] = true
	}
	for key := range it.members {
		if inside {
			s.keys[key] = true
		}
	}
	for _, child := range it.children() {
		s.gather(child, inside)
	}
}

func (s secrets) with(other secrets) secrets {
	all := secrets{texts: maps.Clone(s.texts), keys: maps.Clone(s.keys)}
	maps.Copy(all.texts, other.texts)
	maps.Copy(all.keys, other.keys)
	var removals []string
	for secret := range all.texts {
		if len(secret) >= minEmbedded {
			removals = append(removals, secret, "")
		}
	}
	all.remover = strings.NewReplacer(removals...)
	return all
}

func (s secrets) shownBy(content string) bool {
	return s.texts[content] || s.keys[content] && len(content) >= minEmbedded || s.remover.Replace(content) != content
}

// hides reports whether the item itself may not be shown, nor any key of it.
func (s secrets) hides(it *item) bool {
	if it == nil {
		return false
	}
	for key := range it.members {
		if s.keys[key] || s.shownBy(key) {
			return true
		}
	}
	return it.secret || it.kind != boolean && it.text != "" && s.shownBy(it.text)
}

// hidesPart reports whether anything in the item may not be shown.
func (s secrets) hidesPart(it *item) bool {
	if it == nil {
		return false
	}
	for _, child := range it.children() {
		if s.hidesPart(child) {
			return true
		}
	}
	return s.hides(it)
}
