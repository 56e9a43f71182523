package client

import (
	"crypto/sha256"

	"loam/internal/addr"
	"loam/internal/engine/event"
	"loam/internal/engine/plan"
	"loam/internal/estate"
	"loam/internal/project"
	"loam/workers/internal/wire"
)

// screen gives a run's messages to Loam's own views.
type screen struct {
	estate.Options
	roots map[string]*root

	shown map[digest]int // how often each message has been
	said  map[saying]int
}

type digest [sha256.Size]byte

type saying struct {
	try int
	digest
}

type root struct {
	project.Console
	mask   *addr.Mask
	events event.Sink
	files  map[string][]byte // only their names, which a view looks for in a diagnostic's detail
}

func newScreen(options estate.Options) *screen {
	return &screen{Options: options, roots: map[string]*root{}, shown: map[digest]int{}, said: map[saying]int{}}
}

// isNew reports whether a conductor has now said a message more often than any before it has.
func (s *screen) isNew(try int, m wire.Message) (bool, error) {
	data, err := wire.Encode(m)
	own := saying{try, sha256.Sum256(data)}
	if s.said[own]++; s.said[own] <= s.shown[own.digest] {
		return false, err
	}
	s.shown[own.digest]++
	return true, err
}

func (s *screen) root(name, dir string) *root {
	if s.roots[name] == nil {
		r := &root{mask: &addr.Mask{}, files: map[string][]byte{}}
		r.Console = s.Screen.Root(name, dir, r.mask, func() project.Sources { return project.Sources{Files: r.files} })
		r.events, s.roots[name] = r.Events(), r
	}
	return s.roots[name]
}

func (s *screen) consoleOf(m wire.Message) project.Console {
	if m.Root == "" {
		return s.Console
	}
	return s.root(m.Root, m.Dir)
}

func (s *screen) show(m wire.Message) {
	switch {
	case m.Plans != nil:
		var roots []plan.Root
		for _, shown := range *m.Plans {
			roots = append(roots, shown.Root(s.root(shown.Name, shown.Dir).mask))
		}
		s.Screen.Plan(roots)
	case m.Root == "":
		m.Repeat(s.Console, nil)
	case m.SavedPlan != nil:
		r := s.root(m.Root, m.Dir)
		r.SavedPlan(m.SavedPlan.Root(r.mask).Plan)
	default:
		r := s.root(m.Root, m.Dir)
		for _, d := range m.Diagnostics {
			for _, name := range wire.QuoteOf(d).Files {
				r.files[name] = []byte{}
			}
		}
		m.Repeat(r, r.events)
	}
}
