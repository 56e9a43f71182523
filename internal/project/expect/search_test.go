package expect

import (
	"slices"
	"strings"
	"testing"

	"loam/internal/test/valuetest"
)

func TestUnmatchedAsASearchDoes(t *testing.T) {
	for seed := range uint64(1000) {
		s := valuetest.New(seed)
		ty := s.Type(2)
		var a, b []*item
		for range 8 {
			a, b = append(a, itemOf(s.Value(ty))), append(b, itemOf(s.Value(ty)))
		}
		for _, it := range b { // as another tool may write it
			if it.kind == number && !strings.Contains(it.text, ".") {
				it.text += ".0"
			} else if it.unordered {
				it.unordered = false
				slices.Reverse(it.elements)
			}
		}
		onlyA, onlyB := unmatched(a, b, (*item).digest, equal)
		wantA, wantB := unmatched(a, b, func(*item) uint32 { return 0 }, equal)
		if !slices.Equal(onlyA, wantA) || !slices.Equal(onlyB, wantB) {
			t.Fatalf("seed %d: %d and %d are left, want %d and %d", seed, len(onlyA), len(onlyB), len(wantA), len(wantB))
		}
	}
}

func TestShownByAsASearchDoes(t *testing.T) {
	s := valuetest.New(0)
	word := func(most int) (text string) {
		for range 1 + s.IntN(most) {
			text += valuetest.Pick(s, "a", "b", "é")
		}
		return text
	}
	for range 2000 {
		gathered, content, want := newSecrets(), word(10), false
		for range s.IntN(4) {
			secret := word(5)
			gathered.texts[secret] = true
			want = want || secret == content || len(secret) >= minEmbedded && strings.Contains(content, secret)
		}
		if gathered.with(newSecrets()).shownBy(content) != want {
			t.Fatalf("%q with the secrets %v: want %t", content, gathered.texts, want)
		}
	}
}
