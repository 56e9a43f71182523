package graph

import (
	"context"
	"iter"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"
)

func TestLoops(t *testing.T) {
	for name, c := range map[string]struct{ edges, want [][]int }{
		"none":         {[][]int{{1, 2}, {2}, {}}, [][]int{}},
		"self":         {[][]int{{1}, {1}}, [][]int{{1}}},
		"the shortest": {[][]int{{1}, {2}, {3}, {0, 2}}, [][]int{{2, 3}}},
		"two knots":    {[][]int{{1}, {0, 2}, {3}, {4}, {2}}, [][]int{{0, 1}, {2, 3, 4}}},
	} {
		next := func(v int) iter.Seq[int] { return slices.Values(c.edges[v]) }
		if got := Loops(Knots(len(c.edges), next), next); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestRunTakesTheLongestPathFirst(t *testing.T) {
	tasks := []Task{
		{Weight: 1}, {Weight: 1}, {Weight: 1, Next: []Edge{{To: 3}}},
		{Next: []Edge{{To: 4}}}, {Weight: 1, Next: []Edge{{To: 5}}}, {Weight: 1},
	}
	var order []int
	path := Run(t.Context(), tasks, Limits{Workers: 1}, func(i int) bool {
		order = append(order, i)
		return true
	})
	if !slices.Equal(order, []int{2, 3, 4, 0, 1, 5}) || len(path) != 4 || path[0].Task != 2 {
		t.Errorf("ran %v, with the critical path %v", order, path)
	}
}

func TestRunStartsNothingAfterCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	ran := 0
	Run(ctx, make([]Task, 5), Limits{Workers: 1}, func(int) bool {
		ran++
		cancel()
		return true
	})
	if ran != 1 {
		t.Errorf("%d tasks ran", ran)
	}
}

// A task runs after all before it, and exactly when none failed or was skipped across an intolerant edge.
func TestRunOnRandomGraphs(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		tasks, fails := make([]Task, 30), make([]bool, 30)
		skipped := make([]bool, len(tasks))
		for i := range tasks {
			tasks[i].Weight, fails[i] = random.IntN(2), random.IntN(10) == 0
			for j := i + 1; j < len(tasks); j++ {
				if random.IntN(10) == 0 {
					edge := Edge{To: j, Tolerant: random.IntN(4) == 0}
					tasks[i].Next, skipped[j] = append(tasks[i].Next, edge), skipped[j] || !edge.Tolerant && (fails[i] || skipped[i])
				}
			}
		}
		var mu sync.Mutex
		var order []int
		Run(t.Context(), tasks, Limits{Workers: 4}, func(i int) bool {
			mu.Lock()
			defer mu.Unlock()
			order = append(order, i)
			return !fails[i]
		})
		for i, task := range tasks {
			if slices.Contains(order, i) == skipped[i] {
				t.Fatalf("seed %d: task %d: skipped should be %t", seed, i, skipped[i])
			}
			for _, edge := range task.Next {
				if !skipped[edge.To] && slices.Index(order, i) > slices.Index(order, edge.To) {
					t.Fatalf("seed %d: %d ran before %d", seed, edge.To, i)
				}
			}
		}
	}
}
