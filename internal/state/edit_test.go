package state_test

import (
	"fmt"
	"strings"
	"testing"

	"loam/internal/addr"
	"loam/internal/state"
)

func target(t *testing.T, text string) addr.Target {
	t.Helper()
	parsed, err := addr.ParseTarget(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestMove(t *testing.T) {
	for _, c := range []struct{ before, from, to, want string }{
		{"t.a", "t.a", "t.b", "t.b"},
		{"t.a", "t.a", "t.a[0]", "t.a[0]"},
		{"t.a[0] t.a[1]", "t.a", "t.b", "t.b[0] t.b[1]"},
		{"t.a[0] t.a[1]", "t.a[1]", "t.b", "t.a[0] t.b"},
		{"t.a[0] t.a[1]", "t.a[1]", `t.a["x"]`, `t.a[0] t.a["x"]`},
		{"t.a[0]", "t.a[0]", "t.a", "t.a"},
		{"t.a[0]", "t.a", "module.m", "module.m.t.a[0]"},
		{"module.m.t.a module.m.module.n.t.a", "module.m", "module.k[1]", "module.k[1].t.a module.k[1].module.n.t.a"},
		{"module.m[0].t.a module.m[1].t.a", "module.m", "module.k", "module.k[0].t.a module.k[1].t.a"},
		{"module.m[0].t.a module.m[1].t.a", "module.m[1]", "module.k", "module.k.t.a module.m[0].t.a"},
		{"module.m.t.a", "module.m", "module.m.module.n", "module.m.module.n.t.a"},
		{"module.m[0].t.a module.m[1].t.a", "module.m", "module.k[0]", "error: has keys"},
		{"t.a[0] t.a[1]", "t.a", "t.b[0]", "error: has keys"},
		{"t.a t.b[3]", "t.a", "t.b", "error: already has"},
		{"t.a[0] t.a[1]", "t.a[0]", "t.a[1]", "error: already has"},
		{"module.m.t.a module.k.t.b", "module.m", "module.k", "error: already has"},
		{"t.a", "t.a", "u.a", "error: types differ"},
		{"t.a", "t.a", "data.t.a", "error: data source"},
		{"module.m.t.a", "module.m", "t.a", "error: must be a module"},
		{"t.a", "t.x", "t.y", "error: does not match"},
	} {
		s := state.New()
		for text := range strings.FieldsSeq(c.before) {
			s.Set(target(t, text).Instance().Current(), &state.Object{})
		}
		_, err := s.MoveInto(s, target(t, c.from), target(t, c.to))
		var after []string
		for _, entry := range s.All() {
			after = append(after, entry.Addr.String())
		}
		message, wantError := strings.CutPrefix(c.want, "error: ")
		got := strings.Join(after, " ")
		if wantError != (err != nil) || wantError && !strings.Contains(err.Error(), message) || !wantError && got != c.want {
			t.Errorf("%s: moving %s to %s gave %q, %v; want %s", c.before, c.from, c.to, got, err, c.want)
		}
	}
}

func TestMoveKeepsDependencies(t *testing.T) {
	s, user := state.New(), target(t, "t.user").Instance().Current()
	s.Set(target(t, "t.a").Instance().Current(), &state.Object{})
	s.Set(user, &state.Object{Dependencies: []addr.ConfigResource{target(t, "t.a").Instance().Config()}})
	if _, err := s.MoveInto(s, target(t, "t.a"), target(t, "module.m[0].t.b")); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(s.Get(user).Dependencies); got != "[module.m.t.b]" {
		t.Errorf("dependencies are %s", got)
	}
}

func TestAliases(t *testing.T) {
	tofu := addr.Provider{Host: addr.OpenTofuHost, Namespace: "hashicorp", Type: "aws"}
	terraform := addr.Provider{Host: addr.TerraformHost, Namespace: "hashicorp", Type: "aws"}
	fork := addr.Provider{Host: addr.OpenTofuHost, Namespace: "other", Type: "aws"}
	bare := addr.Provider{Type: "aws"}
	for _, c := range []struct {
		stored, want addr.Provider
		required     []addr.Provider
	}{
		{bare, fork, []addr.Provider{fork}},
		{bare, addr.Provider{}, []addr.Provider{fork, tofu}},
		{terraform, tofu, []addr.Provider{fork, tofu}},
		{terraform, addr.Provider{}, []addr.Provider{terraform, tofu}},
		{terraform, addr.Provider{}, []addr.Provider{fork}},
		{addr.Provider{Type: "terraform"}, addr.Builtin(), nil},
	} {
		s := state.New()
		s.Set(target(t, "t.a").Instance().Current(), &state.Object{Provider: addr.ProviderConfig{Provider: c.stored}})
		if got := s.Aliases(c.required)[c.stored]; got != c.want {
			t.Errorf("%s among %s means %q, want %q", c.stored, c.required, got, c.want)
		}
	}
}
