package campaign

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	udiff "github.com/aymanbagabas/go-udiff"

	"loam/internal/test/generated/ordering"
	"loam/internal/test/testprovider/cloud"
	"loam/workers/internal/test/farm"
)

// testGenerated takes each seed through its life twice: with -all, and with two workers. Both lives are held to the law of estates
// and to the order table, and each command of the second must end as that of the first did.
func testGenerated(t *testing.T, f *farm.Farm) {
	counts := &ordering.Tally{}
	t.Cleanup(func() { t.Logf("%d estates:\n%s", *estates, counts) })
	for seed := *firstSeed; seed < *firstSeed+*estates; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			model := &withAll{TB: t}
			ordering.Live(t, seed, *editions, &ordering.Tally{}, func(ground ordering.Ground) ordering.Site {
				model.Site, model.ground = ground.Here, ground
				return model
			})
			ordering.Live(t, seed, *editions, counts, func(ground ordering.Ground) ordering.Site {
				w := &withWorkers{
					crew: newCrew(t, f, ground.Dir, ground.Cloud, ground.Env), ground: ground, expected: model.outcomes,
					random: rand.New(rand.NewPCG(seed, 1)), counts: counts,
				}
				w.hire(2)
				return w
			})
			t.Log("the workers have done as -all did")
		})
	}
}

// outcome is what a command has left.
type outcome struct {
	text string       // its exit code, its plan, the states and the cloud
	work []cloud.Call // the calls that have changed an object, or failed to
	err  error
}

type withAll struct {
	testing.TB
	ordering.Site
	ground   ordering.Ground
	outcomes []outcome
}

func (a *withAll) Run(args ...string) (string, error) {
	earlier, _ := a.Calls() // the next call has the same error
	printed, err := a.Site.Run(args...)
	calls, callsErr := a.Calls()
	if callsErr != nil {
		a.Fatal(callsErr)
	}
	work := slices.DeleteFunc(calls[len(earlier):], func(call cloud.Call) bool { return !ordering.IsWork(call) })
	a.outcomes = append(a.outcomes, outcome{describe(a.TB, a.ground, a, args, err), work, err})
	return printed, err
}

type withWorkers struct {
	*crew
	ground   ordering.Ground
	expected []outcome
	random   *rand.Rand
	counts   *ordering.Tally
	record   []cloud.Call
	kills    int
}

func (w *withWorkers) Calls() ([]cloud.Call, error) { return slices.Clone(w.record), nil }

func (w *withWorkers) Run(args ...string) (string, error) {
	if len(w.expected) == 0 {
		w.Fatalf("-all never came to %v", args)
	}
	want := w.expected[0]
	w.expected = w.expected[1:]
	if w.commit(); w.record == nil {
		w.must("loam", "init", "-all", "-backend=false") // for show
	}
	own := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "-all" })
	var client *process
	earlier, cutOff := len(w.calls()), -1
	onlyCreates := !slices.ContainsFunc(want.work, func(call cloud.Call) bool { return call.Op != "create" })
	switch {
	case want.err != nil || len(want.work) == 0 || w.kills > 0 && w.random.IntN(3) > 0:
		client = w.start("loam-worker", own...)
	case onlyCreates && slices.Contains(args, "-auto-approve"):
		client, cutOff = w.runWithDoubt(own, want.work)
	default:
		client, cutOff = w.runWithKill(own, want.work)
	}
	w.await(client, client.hasEnded)
	calls := w.calls()[earlier:]
	if cutOff >= 0 {
		calls = mended(calls, cutOff)
	}
	w.record = append(w.record, calls...)
	if got := describe(w.TB, w.ground, w, args, client.err); got != want.text {
		w.Fatalf("%v:\n%.4000s\nIt printed:\n%s", client.Args, udiff.Unified("-all", "workers", want.text, got), client.printed())
	}
	w.counts.Add(map[string]bool{"commands compared": true, "saved plans applied": slices.Contains(args, "loam.plan")})
	return client.printed(), client.err
}

// describe leaves out only what is drawn at random, tells the time, counts the writes, or follows from the backend's settings.
func describe(t testing.TB, ground ordering.Ground, site ordering.Site, args []string, failure error) string {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](failure); ok {
		code = exit.ExitCode()
	} else if failure != nil {
		t.Fatal(failure)
	}
	objects, err := ground.Cloud.Objects()
	all, states := map[string]any{"command": args, "exit code": code, "cloud": objects}, map[string]json.RawMessage{}
	if slices.Contains(args, "-out=loam.plan") && code == 0 {
		show := exec.Command("loam", "show", "-json", "loam.plan")
		show.Dir, show.Env = ground.Dir, ground.Env
		plan, showErr := show.CombinedOutput()
		if showErr != nil {
			t.Fatalf("show: %v\n%s", showErr, plan)
		}
		all["plan"] = json.RawMessage(plan)
	}
	if args[0] != "plan" {
		for _, root := range ground.Roots {
			states[root] = site.State(root)
		}
		all["states"] = states
	}
	var tree any
	data, encodingErr := json.Marshal(all)
	if err = cmp.Or(err, encodingErr, json.Unmarshal(uuid.ReplaceAll(data, []byte("UUID")), &tree)); err != nil {
		t.Fatal(err)
	}
	data, _ = json.MarshalIndent(settled(tree), "", " ") // it was JSON before
	return string(data)
}

var (
	uuid       = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	incidental = []string{"timestamp", "serial", "backend", "config", "line"}
)

// settled drops what is incidental. Deposed objects come in the order of their random keys, so it sorts the lists that have any.
func settled(tree any) any {
	switch node := tree.(type) {
	case map[string]any:
		for key, value := range node {
			if node[key] = settled(value); slices.Contains(incidental, key) {
				delete(node, key)
			} else if key == "deposed" || key == "deposed_key" {
				node[key] = "DEPOSED"
			}
		}
	case []any:
		texts := func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }
		for i := range node {
			node[i] = settled(node[i])
		}
		if slices.ContainsFunc(node, func(element any) bool {
			object, _ := element.(map[string]any)
			return object["deposed"] != nil || object["deposed_key"] != nil
		}) {
			slices.SortFunc(node, texts)
		}
	}
	return tree
}
