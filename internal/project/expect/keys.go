package expect

import (
	"regexp"
	"strings"

	"loam/internal/addr"
	"loam/internal/engine/plan"
)

// A JSON plan does not say which instance keys are secret, and once the secret has changed, today's run does not meet them.

// anyKey matches the key of a resource or a module in an address, with the * of a deferred one.
var anyKey = regexp.MustCompile(`\[(?:"(?:[^"\\]|\\.)*"|\d+|\*)\]`)

// blockKey is a key with the block that has it.
type blockKey struct {
	block string   // an address without keys
	key   addr.Key // none where it is unknown
}

// keysIn returns the keys of the addresses in a text.
func keysIn(text string) (found []blockKey) {
	for _, at := range anyKey.FindAllStringIndex(text, -1) {
		before := anyKey.ReplaceAllString(text[:at[0]], "")
		instance, _ := addr.ParseInstance("any.name" + text[at[0]:at[1]]) // a * leaves no key
		found = append(found, blockKey{before[strings.LastIndex(before, " ")+1:], instance.Key})
	}
	return found
}

// secretKeys returns the keys of the expected changes that may be secret: those that hold a secret
// of either plan, and those that the fresh plan lacks in a block whose keys are now hidden or unknown.
func secretKeys(expected *Changes, known secrets, planned *plan.Plan, mask *addr.Mask) (names []string) {
	doubted, present := map[string]bool{}, map[addr.Key]bool{}
	for _, address := range addressesOf(planned) {
		for _, found := range keysIn(address) {
			present[found.key] = true
			doubted[found.block] = doubted[found.block] || found.key.IsNone() || mask.Hides(found.key)
		}
	}
	for _, subject := range keysOf(expected.bySubject, nil) {
		text := subject
		for _, ch := range expected.bySubject[subject] {
			text += " " + ch.movedFrom
		}
		for _, found := range keysIn(text) {
			if found.key.Kind == addr.KeyString && (known.shownBy(found.key.Name) || doubted[found.block] && !present[found.key]) {
				names = append(names, found.key.Name)
			}
		}
	}
	return names
}

func addressesOf(p *plan.Plan) (all []string) {
	for _, c := range p.Changes.All() {
		all = append(all, c.Addr.Instance.String())
	}
	for _, d := range p.Changes.Deferred() {
		all = append(all, d.Addr.String())
	}
	for _, i := range p.Changes.Invocations() {
		all = append(all, i.Addr.String())
	}
	return all
}
