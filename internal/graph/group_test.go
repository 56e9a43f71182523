package graph_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"loam/internal/graph"
)

func TestPanicReachesTheCallerAfterTheOtherWork(t *testing.T) {
	pool := graph.NewPool(2)
	defer pool.Close()
	for name, runAll := range map[string]func(work func(int)){
		"Each": func(work func(int)) { pool.Each(5, work) },
		"Run": func(work func(int)) {
			tasks := make([]graph.Task, 6)
			tasks[0].Next = []graph.Edge{{To: 5}}
			graph.Run(t.Context(), tasks, graph.Limits{Workers: 2}, func(i int) bool { work(i); return true })
		},
	} {
		t.Run(name, func(t *testing.T) {
			var finished atomic.Int32
			defer func() {
				if got := fmt.Sprint(recover(), " ", finished.Load()); got != "broken 4" {
					t.Errorf("got %q", got)
				}
			}()
			runAll(func(i int) {
				if i == 0 {
					panic("broken")
				}
				finished.Add(1)
			})
		})
	}
}
