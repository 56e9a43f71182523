// Loam plans and applies Terraform and OpenTofu configurations.
package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"loam/internal/cli"
)

// headroom is the garbage that a run may gather between collections, within these shares of what is live.
// So a small run seldom collects. More would not pay: fresh memory costs as much as collecting does.
const (
	headroom                  = 48 << 20
	leastPercent, mostPercent = 100, 400
)

// paceCollector sets the collector's pace, and again after each collection.
func paceCollector(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(max(100*headroom/(live[0].Value.Uint64()+1), leastPercent), mostPercent)))
	runtime.AddCleanup(new([64]byte), paceCollector, struct{}{})
}

func main() {
	if os.Getenv("GOGC") == "" {
		paceCollector(struct{}{})
	}
	os.Exit(cli.Main(os.Args[1:]))
}
