package plan

import (
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
)

// Cell is a local, a variable or an output in one module instance.
type Cell struct {
	Module addr.ModuleInstance
	Name   string // local.x, var.x or output.x
}

// Drawn holds the values that came from uuid, timestamp and their like. One apply computes each such
// cell once, so all that reads it agrees. Later rounds must therefore see what the first to compute it did.
type Drawn map[Cell]cty.Value
