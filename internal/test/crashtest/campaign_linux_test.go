package crashtest

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

var (
	kills     = flag.Int("kills", 0, "three times the number of kills that the campaign gives each backend")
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
	for name, start := range backends() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, random := newWorld(t, start(t), campaignConfig), rand.New(rand.NewPCG(*firstSeed, 0))
			w.steer("delay.create", "3ms")
			w.steer("delay.delete", "3ms")
			var killed, doubts, untracked, mostDoubts int
			for round := 0; killed < max(*kills/3, 3); round++ {
				size, operations, objects := (round+1)%3, campaignObjects, campaignObjects
				switch size {
				case 2:
					operations *= 2
				case 0:
					objects = 0
				}
				variable := fmt.Sprint("-var=size=", size)
				nth, after := 1+random.IntN(operations), time.Duration(random.Int64N(int64(15*time.Millisecond)))
				wasRunning := w.killDuring(apply(variable), nth, after)
				if wasRunning {
					killed++
				}
				if w.block != "" {
					w.checkOut()
				}
				found := w.audit()
				doubts, mostDoubts, untracked = doubts+found.doubts, max(mostDoubts, found.doubts), untracked+len(found.untracked)
				w.recover(found, variable)
				w.isSettled(objects)
			}
			t.Logf("%d kills, no object lost; %d operations named as in doubt, at most %d at once; "+
				"%d of them were creates that had made an object", killed, doubts, mostDoubts, untracked)
		})
	}
}

// killDuring kills Loam some time after its nth operation has begun, and reports whether it was still running.
func (w *world) killDuring(args []string, nth int, after time.Duration) bool {
	w.steer("calls.log", "")
	p := w.start(args...)
	w.await("an operation", func() bool { return w.begun() >= nth || p.hasEnded() })
	time.Sleep(after)
	_ = p.Process.Kill()
	<-p.ended
	if p.ProcessState.Exited() {
		w.ends(p, 0)
	}
	return !p.ProcessState.Exited()
}
