package graph

import (
	"container/heap"
	"context"
	"slices"
	"sync"
	"time"
)

// Task is a vertex of an acyclic graph of work.
type Task struct {
	Weight int // expected cost; 0 for a barrier
	Next   []Edge
}

// Edge says that a task ends before task To starts.
type Edge struct {
	To int
	// Tolerant lets To run even if the task before it failed or was skipped.
	Tolerant bool
}

// Span is the time that one task took.
type Span struct {
	Task    int
	Elapsed time.Duration
}

// Run runs the tasks on at most workers goroutines, the longest remaining path first.
// A task that returns false skips all that follow it. Once ctx ends, no task starts.
// Run returns the critical path: the task that ended last, after those it waited for.
func Run(ctx context.Context, tasks []Task, workers int, run func(task int) bool) []Span {
	s := &schedule{tasks: tasks, progress: make([]progress, len(tasks)), left: len(tasks), last: -1}
	s.wake.L = &s.mu
	for i := range tasks {
		s.progress[i].after = -1
		s.measure(i)
		for _, edge := range tasks[i].Next {
			s.progress[edge.To].pending++
		}
	}
	for i := range tasks {
		if s.progress[i].pending == 0 {
			s.ready = append(s.ready, i)
		}
	}
	heap.Init(s)

	var running Group
	guarded := func(task int) (succeeded bool) {
		running.guard(func() { succeeded = run(task) })
		return succeeded
	}
	for range min(workers, len(tasks)) {
		running.Go(func() { s.work(ctx, guarded) })
	}
	running.Wait()

	var path []Span
	for i := s.last; i >= 0; i = s.progress[i].after {
		path = append(path, Span{i, s.progress[i].elapsed})
	}
	slices.Reverse(path)
	return path
}

type progress struct {
	pending   int
	remaining int // 1 + the weight of the longest path from here
	skip      bool
	after     int // the task that ended last before this one became ready
	elapsed   time.Duration
}

type schedule struct {
	tasks    []Task
	mu       sync.Mutex
	wake     sync.Cond
	progress []progress
	ready    []int // a heap
	left     int
	last     int
}

func (s *schedule) measure(i int) int {
	if s.progress[i].remaining == 0 {
		longest := 1
		for _, edge := range s.tasks[i].Next {
			longest = max(longest, s.measure(edge.To))
		}
		s.progress[i].remaining = longest + s.tasks[i].Weight
	}
	return s.progress[i].remaining
}

// work releases a task's successors before it takes its next task, so a long chain keeps its worker.
func (s *schedule) work(ctx context.Context, run func(int) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.left > 0 {
		if len(s.ready) == 0 {
			s.wake.Wait()
			continue
		}
		i, succeeded := heap.Pop(s).(int), false
		if len(s.ready) > 0 {
			s.wake.Signal()
		}
		if !s.progress[i].skip && ctx.Err() == nil {
			s.mu.Unlock()
			start := time.Now()
			succeeded = run(i)
			elapsed := time.Since(start)
			s.mu.Lock()
			s.progress[i].elapsed, s.last = elapsed, i
		}
		s.left--
		for _, edge := range s.tasks[i].Next {
			next := &s.progress[edge.To]
			next.skip = next.skip || !succeeded && !edge.Tolerant
			next.pending--
			if next.pending == 0 {
				next.after = i
				heap.Push(s, edge.To)
			}
		}
	}
	s.wake.Broadcast()
}

func (s *schedule) Len() int      { return len(s.ready) }
func (s *schedule) Swap(i, j int) { s.ready[i], s.ready[j] = s.ready[j], s.ready[i] }
func (s *schedule) Push(task any) { s.ready = append(s.ready, task.(int)) }

func (s *schedule) Pop() any {
	task := s.ready[len(s.ready)-1]
	s.ready = s.ready[:len(s.ready)-1]
	return task
}

func (s *schedule) Less(i, j int) bool {
	a, b := s.ready[i], s.ready[j]
	if x, y := s.progress[a].remaining, s.progress[b].remaining; x != y {
		return x > y
	}
	return a < b
}
