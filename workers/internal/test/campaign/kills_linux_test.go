package campaign

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"loam/internal/state/backend/objects"
	"loam/internal/test/generated/ordering"
	"loam/internal/test/testprovider/cloud"
	"loam/workers/internal/test/farm"
)

// phase is a command that is run until it succeeds.
type phase struct {
	name, command string
	shape
	calls int // of each root
}

func phases() []phase {
	const delay = 400 * time.Millisecond
	return []phase{
		{"create", "apply", shape{1, 1, 1, delay}, 3},
		{"replace", "apply", shape{2, 1, 1, delay}, 3},
		{"replace, create first", "apply", shape{2, 2, 1, delay}, 2},
		{"update", "apply", shape{2, 2, 2, delay}, 3},
		{"destroy", "destroy", shape{2, 2, 2, delay}, 3},
	}
}

// siege is an estate whose processes are killed.
type siege struct {
	*crew
	layers
	random *rand.Rand
	counts *ordering.Tally

	blows   []blow
	clients []*process // of the present run; the last one follows it
	run     string
	paused  map[*process]bool // those that have been
	pauses  sync.WaitGroup
	removed map[string]int // by name, the objects that the person has deleted
}

type blow struct {
	name string
	deal func(*siege)
}

func testKills(t *testing.T, f *farm.Farm) {
	s := &siege{
		crew: emptyCrew(t, f), random: rand.New(rand.NewPCG(*firstSeed, 2)), counts: &ordering.Tally{},
		paused: map[*process]bool{}, removed: map[string]int{},
	}
	t.Cleanup(func() { t.Logf("%d roots:\n%s", *rootCount, s.counts) })
	s.layers = newLayers(*rootCount, s.random)
	s.env = append(s.env, fmt.Sprint(objects.LeaseVariable, "=", *patience), "TF_LOG_CORE=trace", "TF_LOG_PROVIDER=info")
	s.hire(*crewSize)
	for _, p := range phases()[:*phaseCount] {
		s.layers.commit(s.crew, p.shape, s.Backend)
		s.converge(p)
	}
	s.checkCanary()
}

// converge deals most of the blows to the first run, and the rest to the second.
func (s *siege) converge(p phase) {
	args, before := []string{p.command, "-auto-approve", "-json", "-var=secret=" + canary, timeoutFlag()}, len(s.calls())
	for attempt := 0; ; attempt++ {
		done := slices.DeleteFunc(s.calls()[before:], func(c cloud.Call) bool { return c.Event != cloud.Done || !ordering.IsWork(c) })
		blows := []int{*blowCount, *blowCount / 4, 0}[min(attempt, 2)]
		began := time.Now()
		e := s.perform(p, args, blows, p.calls*len(s.names)-len(done))
		if complaints := e.audit(); complaints != nil {
			s.Fatalf("%s, run %s:\n%s\n\n%s", p.name, s.run, strings.Join(complaints, "\n"), e.said())
		}
		s.Logf("%s: %d calls in %.0f s, with %d creates in doubt", p.name, len(e.calls)/2, time.Since(began).Seconds(), len(e.doubts))
		if s.counts.Add(map[string]bool{"runs": true}); e.succeeded {
			if p.name == "create" {
				e.checkAuditFails(s.TB)
				if !hasCanary(s.State(s.names[len(s.names)-1])) {
					s.Error("the secret has not gone through the roots")
				}
			}
			return
		}
		s.settle(e)
		args = append(args[:5], "-accept-duplicates")
	}
}

// perform deals its blows as the cloud's record grows, so that they fall alike on a fast machine and a slow one.
func (s *siege) perform(p phase, args []string, blows, work int) *evidence {
	earlier := len(s.calls())
	s.clients = []*process{s.start("loam-worker", args...)}
	s.run = s.runOf(s.clients[0])
	for index := range blows {
		counts, due := ordering.IsWork, 1+(work*index+s.random.IntN(max(work, 1)))/blows*3/4
		if index == 0 && blows > 3 { // one falls on the planning
			counts, due = func(c cloud.Call) bool { return c.Op == "configure" }, 1+s.random.IntN(len(s.names))
		}
		if !s.await(s.client(), func() bool {
			time.Sleep(time.Duration(len(s.names)) * time.Millisecond) // the record is long
			begun := slices.DeleteFunc(s.calls()[earlier:], func(c cloud.Call) bool { return c.Event != cloud.Begin || !counts(c) })
			return len(begun) >= due
		}) {
			break
		}
		b := s.nextBlow()
		b.deal(s)
		s.counts.Add(map[string]bool{b.name: true})
		s.checkFolder(s.store) // RUN/work is there only now
	}
	s.await(s.client(), s.client().hasEnded)
	s.pauses.Wait()
	for index, w := range s.workers { // one that was paused may be at work still
		if w.hasEnded() {
			s.Fatalf("the worker of %s has ended with %v", w.log, w.err)
		} else if s.paused[w] {
			s.replace(index, syscall.SIGINT)
		}
	}
	return s.gather(p, s.calls()[earlier:])
}

func (s *siege) client() *process { return s.clients[len(s.clients)-1] }

// nextBlow draws from a deck, so that each kind has its turn.
func (s *siege) nextBlow() blow {
	if len(s.blows) == 0 {
		s.blows = []blow{
			{"workers killed", (*siege).killWorker}, {"clients killed", (*siege).killClient}, {"servers killed", (*siege).killServer},
			{"workers paused", (*siege).pauseWorker}, {"conductors killed", (*siege).killConductor},
			{"workers killed", (*siege).killWorker},
		}[:min(*blowCount, 6)]
		s.random.Shuffle(len(s.blows), func(i, j int) { s.blows[i], s.blows[j] = s.blows[j], s.blows[i] })
	}
	b := s.blows[0]
	s.blows = s.blows[1:]
	return b
}

// victim is a worker at work, if there is one.
func (s *siege) victim() int {
	order := s.random.Perm(len(s.workers))
	return order[max(0, slices.IndexFunc(order, func(index int) bool { return hasProvider(s.workers[index]) }))]
}

func (s *siege) killWorker() { s.replace(s.victim(), syscall.SIGKILL) }

func (s *siege) killConductor() {
	conductor := 0
	for try := range 100 {
		if index := slices.IndexFunc(s.workers, func(w *process) bool {
			return strings.Contains(w.printed(), fmt.Sprintf("%s: conduct, try %d\n", s.run, try))
		}); index >= 0 {
			conductor = index
		}
	}
	s.replace(conductor, syscall.SIGKILL)
}

// pauseWorker leaves its locks to lapse, which those of a dead one need not on the same machine.
func (s *siege) pauseWorker() {
	w := s.workers[s.victim()]
	s.check(w.Process.Signal(syscall.SIGSTOP))
	s.paused[w] = true
	s.pauses.Go(func() {
		time.Sleep(3**patience + 5*time.Second)
		_ = w.Process.Signal(syscall.SIGCONT) // it may have been killed meanwhile
	})
}

func (s *siege) killClient() {
	s.client().end(syscall.SIGKILL)
	s.clients = append(s.clients, s.start("loam-worker", "attach", "-json", s.run))
	s.awaitPrinted(s.client(), "\n") // it could not begin without the server
}

func (s *siege) killServer() {
	s.farm.KillTemporal()
	time.Sleep(time.Duration(s.random.Int64N(int64(2 * *patience))))
	s.farm.StartTemporal()
}

// settle does as the message says: it imports each object that is in doubt and exists. Where the old object has the address, it
// deletes the new one instead.
func (s *siege) settle(e *evidence) {
	for name := range e.doubts {
		stray := slices.IndexFunc(e.objects, func(o cloud.Object) bool { return o.Name == name && e.recorded[o.ID] == nil })
		root, label, _ := strings.Cut(name, ".")
		isTaken := false
		for _, r := range e.recorded {
			isTaken = isTaken || r.Attributes.Name == name && r.Deposed == ""
		}
		switch {
		case stray < 0:
			s.counts.Add(map[string]bool{"doubts with no object": true})
		case isTaken:
			s.check(s.cloud.Delete(e.objects[stray].ID))
			s.removed[name]++
			s.counts.Add(map[string]bool{"doubts whose object was deleted": true})
		default:
			s.must("loam", "-chdir="+root, "init")
			s.must("loam", "-chdir="+root, "import", "-var=secret="+canary, "fake_object."+label, e.objects[stray].ID)
			s.check(os.RemoveAll(filepath.Join(s.dir, root, ".terraform")))
			s.counts.Add(map[string]bool{"doubts whose object was imported": true})
		}
	}
}
