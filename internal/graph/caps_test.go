package graph

import (
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// runners run independent tasks within limits, each in its own way.
var runners = map[string]func(*testing.T, []Task, Limits, func(int)){
	"schedule": func(t *testing.T, tasks []Task, limits Limits, work func(int)) {
		Run(t.Context(), tasks, limits, func(i int) bool { work(i); return true })
	},
	"pool": func(_ *testing.T, tasks []Task, limits Limits, work func(int)) {
		pool := NewPool(limits.Workers, limits.Caps...)
		defer pool.Close()
		pool.EachCapped(len(tasks), func(i int) []int { return tasks[i].Caps }, work)
	},
}

func TestCapsThatOverlapAllHold(t *testing.T) {
	for name, run := range runners {
		for seed := range uint64(100) {
			synctest.Test(t, func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, 0))
				limits, tasks := Limits{Workers: 5, Caps: []int{1, 2, 3}}, make([]Task, 40)
				for i := range tasks {
					tasks[i].Weight = 1 + random.IntN(5)
					for c := range limits.Caps {
						if random.IntN(3) == 0 {
							tasks[i].Caps = append(tasks[i].Caps, c)
						}
					}
				}
				var mu sync.Mutex
				under, steps := make([]int, len(limits.Caps)), 0
				count := func(i, change int) {
					mu.Lock()
					defer mu.Unlock()
					steps++
					for _, c := range tasks[i].Caps {
						if under[c] += change; under[c] > limits.Caps[c] {
							t.Errorf("%s, seed %d: %d under cap %d", name, seed, under[c], c)
						}
					}
				}
				run(t, tasks, limits, func(i int) {
					count(i, 1)
					time.Sleep(time.Duration(tasks[i].Weight) * time.Second)
					count(i, -1)
				})
				if steps != 2*len(tasks) {
					t.Errorf("%s, seed %d: %d tasks ran", name, seed, steps/2)
				}
			})
		}
	}
}

func TestACapHoldsUpNoOtherTask(t *testing.T) {
	for name, run := range runners {
		synctest.Test(t, func(t *testing.T) {
			tasks := make([]Task, 100)
			for i := range 10 {
				tasks[i].Caps = []int{0}
			}
			start := time.Now()
			run(t, tasks, Limits{Workers: 10, Caps: []int{1}}, func(i int) {
				if time.Sleep(time.Second); tasks[i].Caps == nil && time.Since(start) > 10*time.Second {
					t.Errorf("%s: task %d ended after %s", name, i, time.Since(start))
				}
			})
		})
	}
}
