package config_test

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"loam/internal/lang/config"
)

const mutations = 3000

// TestMutatedFiles damages the test cases at random. Loading must not panic, each error must have
// a place, and a tree without errors must be whole.
func TestMutatedFiles(t *testing.T) {
	cases := loadCases(t)
	cases["wired"] = wiredModules
	names := slices.Sorted(maps.Keys(cases))
	words := regexp.MustCompile(`"[^"\n]*"|[\w-]+|\s+|.`)
	odd := strings.Fields(`null "" [] {} 1.5 true a a.b a[0] a[*] a[null] a.b[true] (a) f() "${a}" "${" [[]] {(null)=1} {(a)=1} [null] ` +
		`(true?null:"") var.v -1 { } [ ] = , "*" all`)
	loaded := 0
	for seed := range uint64(mutations) {
		random := rand.New(rand.NewPCG(seed, 0))
		sources := sourcesOf(cases[names[random.IntN(len(names))]])
		paths := slices.Sorted(maps.Keys(sources))
		path := paths[random.IntN(len(paths))]
		tokens := append(words.FindAllString(string(sources[path]), -1), "\n")
		for range 1 + random.IntN(2) {
			at := random.IntN(len(tokens))
			if value := slices.Index(tokens[at:], "="); value >= 0 && random.IntN(3) > 0 {
				at = min(at+value+2, len(tokens)-1) // a changed value more often still parses
			}
			tokens[at] = []string{
				"", tokens[random.IntN(len(tokens))], odd[random.IntN(len(odd))], odd[random.IntN(len(odd))],
			}[random.IntN(4)]
		}
		sources[path] = []byte(strings.Join(tokens, ""))
		if random.IntN(8) == 0 {
			sources["override"+path[strings.Index(path, "."):]] = sources[path]
		}
		if checkMutant(t, sources) {
			loaded++
		}
		if t.Failed() {
			t.Fatalf("seed %d, %s:\n%s", seed, path, sources[path])
		}
	}
	if loaded < mutations/100 {
		t.Errorf("only %d mutants loaded, so whole trees are hardly tested", loaded)
	}
}

func checkMutant(t *testing.T, sources map[string][]byte) (loaded bool) {
	defer func() {
		if problem := recover(); problem != nil {
			t.Errorf("panic: %v", problem)
		}
	}()
	root, diags := loadSources(sources, config.TreeOptions{})
	for _, d := range diags {
		if d.Subject == nil || sources[d.Subject.Filename] == nil || strings.Contains(d.Detail, "%!") {
			t.Errorf("a malformed diagnostic: %v", d)
		}
	}
	if diags.HasErrors() {
		return false
	}
	for _, module := range root.All() {
		equal(t, "the number of children", len(module.Children), len(module.Calls))
		for _, r := range module.Resources {
			config.BodyRefs(r.Body)
			if binding := module.Bind(r.Provider); binding.Config.Provider.Host == "" {
				t.Errorf("%s is bound to %s", r.Addr, binding.Config)
			}
		}
	}
	return true
}
