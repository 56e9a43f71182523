package crashtest

import (
	"fmt"
	"strings"
	"testing"

	"loam/internal/test/backendtest/servers"
	"loam/internal/test/testenv"
	"loam/internal/test/testprovider/cloud"
)

// Each run replaces two objects, under a name of its own. Runs that overlapped would mix their
// calls, or start from the same state and leave objects behind.
const raceConfig = `
variable "run" { type = number }
resource "fake_object" "a" {
  count = 2
  name  = "run${var.run}"
  size  = var.run
  delay = "20ms"
}`

func TestTenLoamsAndATerraformTakeTurns(t *testing.T) {
	all := backends()
	all["http"] = on(servers.HTTP)
	for name, start := range all {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			terraform := testenv.Need(t, "terraform")
			w := newWorld(t, start(t), raceConfig)
			w.succeed(apply("-var=run=99")...)
			args := func(run int) []string { return apply("-no-color", "-lock-timeout=4m", fmt.Sprint("-var=run=", run)) }
			const runs = 12 // with the one above
			w.ends(w.startProgram(terraform, "", "init"), 0)
			theirs := w.startProgram(terraform, "", args(10)...)
			var ours []*process
			for run := range 10 {
				ours = append(ours, w.start(args(run)...))
			}
			for _, p := range ours {
				w.ends(p, 0, "2 added, 0 changed, 2 destroyed")
			}
			// Terraform can give up waiting, as it does behind another Terraform, but then it changes nothing.
			<-theirs.ended
			if !theirs.ProcessState.Success() {
				t.Logf("terraform gave up: %s", &theirs.stderr)
				theirs = w.startProgram(terraform, "", args(10)...)
			}
			w.ends(theirs, 0, "2 added, 0 changed, 2 destroyed")
			w.isSettled(2)

			var turns []string
			for _, call := range w.changes() {
				if call.Op == "create" && call.Event == cloud.Done {
					turns = append(turns, call.Name)
				}
			}
			for i := 0; i < len(turns); i += 2 {
				if len(turns) != 2*runs || turns[i] != turns[i+1] {
					t.Fatalf("the runs overlapped: %s", strings.Join(turns, " "))
				}
			}
		})
	}
}
