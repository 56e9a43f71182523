package graph

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Group is a sync.WaitGroup whose Wait repeats the first panic of its goroutines, once all have ended.
// So a fault lets the work under way finish and be recorded, and then reaches the command. The zero value is ready.
type Group struct {
	running sync.WaitGroup
	fault   atomic.Pointer[Fault]
}

// Fault is a panic that began in another goroutine.
type Fault struct {
	Message string
	Stack   []byte
}

func (f *Fault) String() string { return f.Message }

// Go runs work in a new goroutine.
func (g *Group) Go(work func()) { g.running.Go(func() { g.guard(work) }) }

// Wait returns when all work has ended.
func (g *Group) Wait() {
	g.running.Wait()
	if g.fault.Load() != nil {
		panic(g.fault.Load())
	}
}

func (g *Group) guard(work func()) {
	defer func() {
		switch problem := recover().(type) {
		case nil:
		case *Fault:
			g.fault.CompareAndSwap(nil, problem)
		default:
			g.fault.CompareAndSwap(nil, &Fault{fmt.Sprint(problem), debug.Stack()})
		}
	}()
	work()
}

// StackOf returns the stack on which a recovered panic began. Call it from the deferred function that has recovered.
func StackOf(problem any) []byte {
	if fault, relayed := problem.(*Fault); relayed {
		return fault.Stack
	}
	return debug.Stack()
}
