package expect

import (
	"maps"
	"strings"
)

// secrets holds the primitives and the keys inside secret values. The other tools do not mark
// a provider's copy of a secret, so a copy is known by its content.
type secrets struct{ texts, keys map[string]bool }

// minEmbedded is the length from which a secret is looked for inside longer text too.
const minEmbedded = 4

func newSecrets() secrets { return secrets{map[string]bool{}, map[string]bool{}} }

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
	all := secrets{maps.Clone(s.texts), maps.Clone(s.keys)}
	maps.Copy(all.texts, other.texts)
	maps.Copy(all.keys, other.keys)
	return all
}

func (s secrets) shownBy(content string) bool {
	if s.texts[content] || s.keys[content] && len(content) >= minEmbedded {
		return true
	}
	for secret := range s.texts {
		if len(secret) >= minEmbedded && strings.Contains(content, secret) {
			return true
		}
	}
	return false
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
