package engine

import (
	"context"
	"slices"
	"sync"

	"loam/internal/addr"
	"loam/internal/provider"
)

// launch waits for a provider process that is starting in the background.
type launch func() (provider.Client, error)

// processes owns the provider processes and ephemeral resources of a run.
// A process that served validation is later configured, so none starts twice.
type processes struct {
	ctx     context.Context
	factory provider.Factory

	mu    sync.Mutex
	first map[addr.Provider]launch
	spare map[addr.Provider][]launch // not yet taken by a configuration
	// epochs close last to first: each one's ephemeral resource, then its processes. So a
	// provider ends before the values that configured it, and after those that it opened.
	epochs []epoch
}

type epoch struct {
	processes []launch
	release   func()
}

func (p *processes) init(ctx context.Context, factory provider.Factory) {
	p.ctx, p.factory = ctx, factory
	p.first, p.spare, p.epochs = map[addr.Provider]launch{}, map[addr.Provider][]launch{}, []epoch{{}}
}

// prestart makes sure that count processes are on their way.
func (p *processes) prestart(source addr.Provider, count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.spare[source]) < count {
		p.start(source)
	}
}

func (p *processes) start(source addr.Provider) {
	calls := context.WithoutCancel(p.ctx)
	started := sync.OnceValues(func() (provider.Client, error) {
		client, err := p.factory.Start(calls, source)
		if err != nil {
			return nil, err
		}
		// A provider that cannot stop early still ends its calls.
		return stoppable{client, context.AfterFunc(p.ctx, func() { _ = client.Stop(calls) })}, nil
	})
	go func() { _, _ = started() }() // whoever needs the process gets the error
	p.spare[source] = append(p.spare[source], started)
	if p.first[source] == nil {
		p.first[source] = started
	}
}

type stoppable struct {
	provider.Client
	disarm func() bool
}

func (s stoppable) Close() {
	s.disarm()
	s.Client.Close()
}

// shared returns a process for the calls that need no configuration.
func (p *processes) shared(source addr.Provider) (provider.Client, error) {
	p.mu.Lock()
	if p.first[source] == nil {
		p.start(source)
	}
	started := p.first[source]
	p.mu.Unlock()
	return started()
}

// take returns a process for one configuration alone.
func (p *processes) take(source addr.Provider) (provider.Client, error) {
	p.mu.Lock()
	if len(p.spare[source]) == 0 {
		p.start(source)
	}
	started, last := p.spare[source][0], &p.epochs[len(p.epochs)-1]
	p.spare[source], last.processes = p.spare[source][1:], append(last.processes, started)
	p.mu.Unlock()
	return started()
}

// onClose registers the release of an ephemeral resource.
func (p *processes) onClose(release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.epochs[len(p.epochs)-1].release = release
	p.epochs = append(p.epochs, epoch{})
}

func (p *processes) close() {
	for _, unused := range p.spare {
		p.epochs[0].processes = append(p.epochs[0].processes, unused...)
	}
	for _, e := range slices.Backward(p.epochs) {
		if e.release != nil {
			e.release()
		}
		var closing sync.WaitGroup
		for _, started := range e.processes {
			closing.Go(func() {
				if client, err := started(); err == nil {
					client.Close()
				}
			})
		}
		closing.Wait()
	}
}
