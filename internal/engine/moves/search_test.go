package moves

import (
	"fmt"
	"strings"
	"testing"

	"loam/internal/addr"
	"loam/internal/state"
	"loam/internal/test/configtest"
	"loam/internal/test/valuetest"
)

// takes reports whether the statement's source is the instance or holds it, and how many steps of its address that fixes.
func takes(s *statement, at addr.Instance) (steps int, ok bool) {
	calls := at.Module.Calls()
	if len(calls) < s.in.Depth+s.From.Module.Depth() || at.Module.Ancestor(s.in.Depth).Static() != s.in.Path {
		return 0, false
	}
	from := at.Module.Ancestor(s.in.Depth).Descend(s.From.Module.Calls())
	if !s.From.IsModule() {
		return len(calls) + 1, from == at.Module && s.From.Resource == at.Resource && (s.whole || s.From.Key == at.Key)
	}
	held := at.Module.Ancestor(from.Depth())
	return from.Depth(), from == held || s.whole && from.Parent() == held.Parent() && from.Call().Name == held.Call().Name
}

// stepBySearch tries every statement. The longest source wins, then one with a key, and then the first.
func stepBySearch(r *Result, at addr.Instance, used map[*statement]bool) (best *statement) {
	var most int
	for _, s := range r.statements {
		if steps, ok := takes(s, at); ok && !used[s] && (steps > most || steps == most && best.whole && !s.whole) {
			best, most = s, steps
		}
	}
	return best
}

func TestStepAsASearchDoes(t *testing.T) {
	var found int
	for seed := range uint64(200) {
		s := valuetest.New(seed)
		address := func(depth int, isModule bool) string {
			var steps []string
			for range depth {
				steps = append(steps, "module.m"+valuetest.Pick(s, "", "[0]", "[1]"))
			}
			if !isModule {
				steps = append(steps, valuetest.Pick(s, "x.a", "x.a[0]", "x.b"))
			}
			return strings.Join(steps, ".")
		}
		var text string
		for _, rest := range []string{"m/main.tf", "m/m/main.tf", ""} {
			for range 6 {
				depth := s.IntN(3)
				isModule := depth > 0 && s.IntN(2) == 0
				text += fmt.Sprintf("moved {\n from = %s\n to = %s\n}\n", address(depth, isModule), address(1, isModule))
			}
			if rest != "" {
				text += "module \"m\" { source = \"./m\" }\n-- " + rest + " --\n"
			}
		}
		r, _ := Apply(configtest.Graph(t, text), state.New()) // it indexes conflicting statements too
		for range 10 {
			at, used := configtest.Instance(t, address(s.IntN(4), false)), map[*statement]bool{}
			for {
				got, _ := r.step(at, used)
				if want := stepBySearch(r, at, used); got != want {
					t.Fatalf("seed %d: %s takes %v, want %v\n%s", seed, at, got, want, text)
				} else if got == nil {
					break
				}
				used[got] = true
				found++
			}
		}
	}
	if found < 1000 {
		t.Errorf("only %d statements applied", found)
	}
}
