package crashtest

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"loam/internal/test/keytest"
)

var (
	kills     = flag.Int("kills", 0, "three times the number of kills that the campaign gives each backend")
	latency   = flag.Duration("latency", 0, "runs the campaign on S3 alone, with all of its kills, and this much for each round trip")
	firstSeed = flag.Uint64("seed", 1, "the campaign's seed, and the first of the generated sequences")
)

// A change of size replaces everything: some objects destroy first, and some create first.
const (
	campaignObjects = 12
	campaignConfig  = `
variable "size" { type = number }
resource "fake_object" "base" {
  count = var.size == 0 ? 0 : 4
  name  = "base.${count.index}"
  size  = var.size
}
resource "fake_object" "child" {
  count   = var.size == 0 ? 0 : 4
  name    = "child.${count.index}"
  size    = var.size
  parents = [fake_object.base[count.index].id]
}
resource "fake_object" "spare" {
  count = var.size == 0 ? 0 : 4
  name  = "spare.${count.index}"
  size  = var.size
  lifecycle { create_before_destroy = true }
}`
)

// TestCampaign kills applies that create, replace and destroy, each at a random moment.
func TestCampaign(t *testing.T) {
	if *latency > 0 {
		campaignWithLatency(t)
		return
	}
	for name, start := range backends() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var c campaign
			c.fight(newWorld(t, start(t), campaignConfig), max(*kills/3, 3), 0)
			t.Log(&c)
		})
	}
}

// TestCampaignWithAnExternalMethod has a journal that only the method's programs can open.
func TestCampaignWithAnExternalMethod(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	keytest.WritePrograms(t, dir)
	settings := fmt.Sprintf(`TF_ENCRYPTION=
		method "external" "m" {
		  encrypt_command = [%[1]q, "encrypt"]
		  decrypt_command = [%[1]q, "decrypt"]
		}
		state { method = method.external.m }`, dir+"/cipher")
	var c campaign
	c.fight(newWorld(t, place{env: []string{settings}}, campaignConfig), max(*kills/3, 2), 0)
	t.Log(&c)
}

// campaign adds up what its kills have left.
type campaign struct {
	mu                                               sync.Mutex
	killed, announced, doubts, untracked, mostDoubts int
}

func (c *campaign) String() string {
	return fmt.Sprintf("%d kills, no object lost, nor any of %d results that were announced; %d operations named as in doubt, "+
		"at most %d at once; %d of them were creates that had made an object", c.killed, c.announced, c.doubts, c.mostDoubts, c.untracked)
}

func (c *campaign) fight(w *world, kills int, lane uint64) {
	random := rand.New(rand.NewPCG(*firstSeed, lane))
	delay := (3*time.Millisecond + w.slowness).String()
	w.steer("delay.create", delay)
	w.steer("delay.delete", delay)
	for round, killed := 0, 0; killed < kills; round++ {
		size, operations, objects := (round+1)%3, campaignObjects, campaignObjects
		switch size {
		case 2:
			operations *= 2
		case 0:
			objects = 0
		}
		variable := fmt.Sprint("-var=size=", size)
		nth, after := 1+random.IntN(operations), time.Duration(random.Int64N(int64(15*time.Millisecond+4**latency+2*w.slowness)))
		p, stalled := w.startUntil(apply(variable), nth), *latency > 0 && random.IntN(5) == 0
		if stalled {
			w.stall(p)
		}
		wasRunning := w.kill(p, after)
		if w.lockID != "" {
			w.breakLock()
		} else if w.block != "" {
			w.checkOut()
		}
		known := w.onRecord()
		found, announced := w.auditOf(known), w.hasWhatWasAnnounced(known, p)
		if stalled {
			w.hasEveryAnswer(known)
		}
		if wasRunning {
			killed++
		}
		c.add(wasRunning, found, announced)
		w.recover(found, variable)
		if w.lockID != "" { // by now the service must have it all
			w.checkOut()
		}
		w.isSettled(objects)
	}
}

func (c *campaign) add(wasKilled bool, found findings, announced int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if wasKilled {
		c.killed++
	}
	c.announced, c.untracked = c.announced+announced, c.untracked+len(found.untracked)
	c.doubts, c.mostDoubts = c.doubts+found.doubts, max(c.mostDoubts, found.doubts)
}

// startUntil starts Loam, and returns once its nth operation has begun.
func (w *world) startUntil(args []string, nth int) *process {
	w.steer("calls.log", "")
	p := w.start(args...)
	w.await("an operation", func() bool { return w.begun() >= nth || p.hasEnded() })
	return p
}

// kill kills Loam after a while, and reports whether it was still running.
func (w *world) kill(p *process, after time.Duration) bool {
	time.Sleep(after)
	_ = p.Process.Kill()
	<-p.ended
	if p.ProcessState.Exited() {
		w.ends(p, 0)
	}
	if w.distance != nil {
		w.await("the requests that were sent", func() bool { return w.distance.UnderWay.Load() == 0 })
	}
	return !p.ProcessState.Exited()
}
