// Loam-worker plans and applies the roots of an estate on many machines.
package main

import (
	"os"

	"loam/internal/host"
	"loam/workers/internal/command"
)

func main() {
	h, _ := host.OfProcess() // the commands that need a folder refuse to run without one
	os.Exit(command.Run(h, os.Chdir, os.Args[1:]))
}
