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
	Caps   []int // indexes of the Limits.Caps that it counts against
}

// Limits bounds the work under way: all of it, and that which counts against each cap.
type Limits struct {
	Workers int
	Caps    []int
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

// Run runs the tasks within the limits, the longest remaining path first.
// A task that returns false skips all that follow it. Once ctx ends, no task starts.
// Run returns the critical path: the task that ended last, after those it waited for.
func Run(ctx context.Context, tasks []Task, limits Limits, run func(task int) bool) []Span {
	s := &schedule{tasks: tasks, progress: make([]progress, len(tasks)), left: len(tasks), last: -1}
	s.wake.L, s.room, s.parked = &s.mu, slices.Clone(limits.Caps), make([][]int, len(limits.Caps))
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
	for range min(limits.Workers, len(tasks)) {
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
	room     []int   // left under each cap
	parked   [][]int // the ready tasks that each cap has turned away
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
			if !s.admit(i) {
				continue
			}
			s.mu.Unlock()
			start := time.Now()
			succeeded = run(i)
			elapsed := time.Since(start)
			s.mu.Lock()
			s.progress[i].elapsed, s.last = elapsed, i
			for _, c := range s.tasks[i].Caps {
				s.room[c]++
			}
		}
		s.unpark(i)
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

// admit takes room under each of a task's caps. If one is full it parks the task there, so that no worker waits.
func (s *schedule) admit(i int) bool {
	caps := s.tasks[i].Caps
	if full := slices.IndexFunc(caps, func(c int) bool { return s.room[c] == 0 }); full >= 0 {
		s.parked[caps[full]] = append(s.parked[caps[full]], i)
		s.unpark(i)
		return false
	}
	for _, c := range caps {
		s.room[c]--
	}
	return true
}

// unpark offers the room that a task has left, or not taken, to the next in line.
func (s *schedule) unpark(i int) {
	for _, c := range s.tasks[i].Caps {
		if s.room[c] > 0 && len(s.parked[c]) > 0 {
			heap.Push(s, s.parked[c][0])
			s.parked[c] = s.parked[c][1:]
		}
	}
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
