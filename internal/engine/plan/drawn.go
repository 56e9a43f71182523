package plan

import (
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
)

// Cell is a local, a variable, an output or an ephemeral resource in one module instance.
type Cell struct {
	Module addr.ModuleInstance
	Name   string // local.x, var.x, output.x, or the instance's address
}

// Drawn holds the values that came from uuid, timestamp, an ephemeral resource and their like. One apply computes
// each such cell once, so all that reads it agrees. Later rounds must therefore see what the first to compute it did.
type Drawn map[Cell]cty.Value
