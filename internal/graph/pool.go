package graph

import "fmt"

// Pool runs independent jobs on a fixed set of goroutines, whose stacks grow only once.
type Pool struct {
	jobs chan job
	caps []chan struct{} // each holds a token for each job that counts against it
}

type job struct {
	run   func(int)
	index int
	done  *Group
}

// NewPool starts the workers. Close ends them. Caps are for EachCapped.
func NewPool(workers int, caps ...int) *Pool {
	p := &Pool{jobs: make(chan job, 8*workers)}
	for _, room := range caps {
		p.caps = append(p.caps, make(chan struct{}, room))
	}
	for range workers {
		go func() {
			for j := range p.jobs {
				j.done.guard(func() { j.run(j.index) })
				j.done.running.Done()
			}
		}()
	}
	return p
}

// Each runs run(0) to run(n-1) and waits for them. A job must not wait for another job.
func (p *Pool) Each(n int, run func(index int)) {
	var done Group
	done.running.Add(n)
	for i := range n {
		p.jobs <- job{run, i, &done}
	}
	done.Wait()
}

// EachCapped is Each for jobs that count against caps, which capsOf gives in rising order. A job that waits for room
// has no worker yet, and holds up only those with the same caps.
func (p *Pool) EachCapped(n int, capsOf func(index int) []int, run func(index int)) {
	if len(p.caps) == 0 {
		p.Each(n, run)
		return
	}
	lines := map[string][]int{}
	for i := range n {
		key := fmt.Sprint(capsOf(i))
		lines[key] = append(lines[key], i)
	}
	var done Group
	done.running.Add(n)
	for _, line := range lines {
		caps := capsOf(line[0])
		runAndRelease := func(index int) {
			for _, c := range caps {
				defer func() { <-p.caps[c] }()
			}
			run(index)
		}
		go func() {
			for _, i := range line {
				for _, c := range caps {
					p.caps[c] <- struct{}{}
				}
				p.jobs <- job{runAndRelease, i, &done}
			}
		}()
	}
	done.Wait()
}

// Close ends the workers.
func (p *Pool) Close() { close(p.jobs) }
