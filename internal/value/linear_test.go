package value_test

import (
	"math/big"
	"slices"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/test/valuetest"
	"loam/internal/value"
)

// somePaths picks among the paths into the values, the elements of sets included.
func somePaths(s *valuetest.Source, values ...cty.Value) (paths []cty.Path) {
	for _, v := range values {
		for path := range cty.DeepValues(v) {
			if s.IntN(4) == 0 && !path.HasUnknownTail() { // only cty's walk ends a path so, at a marked unknown
				paths = append(paths, path.Copy())
			}
		}
	}
	return paths
}

func TestMarksApplyAsCtyDoes(t *testing.T) {
	for seed := range uint64(1500) {
		s := valuetest.New(seed)
		ty := s.Type(3)
		v, alike, other := s.Value(ty), s.Value(ty), s.Value(s.Type(3))
		marks := value.Marks{Sensitive: somePaths(s, v, other), Hidden: somePaths(s, v, alike), Ephemeral: somePaths(s, alike)}
		var all []cty.PathValueMarks
		for mark, paths := range map[value.Mark][]cty.Path{
			value.Sensitive: marks.Sensitive, value.Hidden: marks.Hidden, value.Ephemeral: marks.Ephemeral,
		} {
			for _, path := range paths {
				all = append(all, cty.PathValueMarks{Path: path, Marks: cty.NewValueMarks(mark)})
			}
		}
		if got, want := marks.Apply(v), v.MarkWithPaths(all); !got.RawEquals(want) {
			t.Fatalf("seed %d: %#v\ngot  %#v\nwant %#v", seed, marks, got, want)
		}
		if plain, own := value.Unmark(v); !own.Apply(plain).RawEquals(v) {
			t.Fatalf("seed %d: %#v does not get its marks back", seed, v)
		}
	}
}

func TestPathSetAnswersAsASearchDoes(t *testing.T) {
	for seed := range uint64(1000) {
		s := valuetest.New(seed)
		ty := s.Type(3)
		v := s.Value(ty)
		held := somePaths(s, v, s.Value(ty))
		set := value.NewPathSet(held)
		for path := range cty.DeepValues(v) {
			want, wantTouches := path, false
			for _, other := range held {
				if want.HasPrefix(other) {
					want = other
				}
				wantTouches = wantTouches || other.HasPrefix(want)
			}
			got, touches := set.Cut(path)
			if !got.Equals(want) || touches != wantTouches || set.Has(path) != slices.ContainsFunc(held, path.Equals) {
				t.Fatalf("seed %d: %#v in %#v: cut to %#v, touches %t", seed, path, held, got, touches)
			}
		}
	}
}

func TestEqualNumbersLookAlike(t *testing.T) {
	// Each is halfway between two float64s, so its digits may round to the other one.
	halfway := cty.NumberVal(new(big.Float).SetMantExp(new(big.Float).SetUint64(1<<53+1), -53))
	other := cty.NumberVal(new(big.Float).SetMantExp(new(big.Float).SetUint64(1<<53+3), -53))
	for _, pair := range [][2]cty.Value{
		{cty.NumberFloatVal(1 << 62), cty.NumberIntVal(1 << 62)}, {cty.NumberFloatVal(0.1), cty.MustParseNumberVal("0.1")},
		{cty.Zero, cty.MustParseNumberVal("-0")},
		{halfway, cty.MustParseNumberVal(value.NumberText(halfway))}, {other, cty.MustParseNumberVal(value.NumberText(other))},
	} {
		alike := len(value.FindLookalikes(pair[:1], pair[1:])[0].Values) == 1
		if held := value.NewPathSet([]cty.Path{cty.IndexPath(pair[0])}).Has(cty.IndexPath(pair[1])); !alike || !held {
			t.Errorf("%#v: alike %t, one path %t", pair, alike, held)
		}
	}
}

// setAgreesBySearch tries all pairs.
func setAgreesBySearch(a, b cty.Value) bool {
	others := b.AsValueSlice()
	for _, element := range a.Elements() {
		i := slices.IndexFunc(others, func(other cty.Value) bool { return value.Agrees(element, other) })
		if i < 0 {
			return false
		}
		others[i], others = others[0], others[1:]
	}
	return len(others) == 0
}

func TestLookalikesHoldAllThatAgree(t *testing.T) {
	outcomes := map[bool]int{}
	for seed := range uint64(800) {
		s := valuetest.New(seed)
		s.Plain = true
		ty := s.Type(2)
		var values, patterns []cty.Value
		for range 6 {
			values = append(values, s.Value(ty))
		}
		values = cty.SetVal(values).AsValueSlice()
		for _, v := range values {
			patterns = append(patterns, s.Blur(v))
		}
		for i, group := range value.FindLookalikes(patterns, values) {
			for j, v := range values {
				if value.Agrees(patterns[i], v) && !slices.Contains(group.Values, j) || !slices.Contains(group.Patterns, i) {
					t.Fatalf("seed %d: the group of %#v lacks %#v", seed, patterns[i], v)
				}
			}
		}
		a, b := cty.SetVal(patterns), cty.SetVal(values)
		want := a.RawEquals(b) || setAgreesBySearch(a, b)
		outcomes[want]++
		if value.Agrees(a, b) != want {
			t.Fatalf("seed %d: Agrees(%#v, %#v) is not %t", seed, a, b, want)
		}
	}
	if min(outcomes[true], outcomes[false]) < 20 {
		t.Errorf("the seeds are one-sided: %v", outcomes)
	}
}
