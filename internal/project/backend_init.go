package project

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/diag"
	"loam/internal/lang/config"
	"loam/internal/state/backend"
	"loam/internal/state/backend/cloud"
	"loam/internal/state/backend/local"
	"loam/internal/state/backend/selection"
)

// BackendSetup is what init is told about the backend.
type BackendSetup struct {
	Overrides   []string // NAME=VALUE, or a file of them
	Migrate     bool
	ForceCopy   bool // migrate without asking
	Reconfigure bool // forget the recorded backend
}

// recordBackend makes the configured backend the recorded one. The record changes only after the states have been copied.
func (i initializer) recordBackend(ctx context.Context) diag.List {
	setup := i.request.Backend
	migrate := setup.Migrate || setup.ForceCopy
	if setup.Reconfigure && migrate {
		return diag.Errorf("Invalid init options",
			"-reconfigure copies no state, so it cannot go with -migrate-state or -force-copy.")
	}
	recorded, diags := i.recordedBackend()
	previous := recorded
	if setup.Reconfigure {
		recorded = nil
	} else if i.fails(diags) {
		return diags
	}
	wanted, diags := i.wantedBackend(ctx, recorded)
	if i.fails(diags) {
		return diags
	}
	if wanted == recorded && !setup.Reconfigure {
		return i.selectAfter(previous, wanted, nil)
	}
	// As in the references, init needs no option for a cloud block: a changed one copies nothing, and a new one offers to.
	needsNoOption := i.inInit && isCloud(wanted)
	if wanted.Same(recorded) || needsNoOption && isCloud(recorded) && !migrate {
		return append(i.writeBackendRecord(wanted), i.selectAfter(previous, wanted, nil)...)
	}
	if recorded != nil && !migrate && !needsNoOption {
		return diag.Errorf("Backend configuration changed",
			"The backend differs from the one that this folder was initialised with, which may hold a state.\n\n"+
				`To copy that state over, run "loam init -migrate-state". To use the new backend as it is, run "loam init -reconfigure".`)
	}
	recorded.AdoptSensitive(wanted)
	renamed, diags := i.migrate(ctx, recorded, wanted)
	if i.fails(diags) {
		return diags
	}
	if diags := append(i.writeBackendRecord(wanted), i.selectAfter(previous, wanted, renamed)...); i.fails(diags) {
		return diags
	}
	if wanted == nil {
		i.Console.Line(fmt.Sprintf("\nSuccessfully unset the backend %q. The state is now a local file.", recorded.Type))
	} else {
		i.Console.Line(fmt.Sprintf("\nSuccessfully configured the backend %q! The state is kept there from now on.", wanted.Type))
	}
	return nil
}

// writeBackendRecord makes no file just to say that there is no backend.
func (i initializer) writeBackendRecord(wanted *selection.Selection) diag.List {
	path := i.Host.Path(i.backendRecordPath())
	if _, err := os.Stat(path); wanted == nil && err != nil {
		return nil
	}
	record, err := wanted.Record()
	if err == nil {
		err = local.WriteFile(path, record, 0o600)
	}
	return diag.FromError("Failed to record the backend", err)
}

// wantedBackend evaluates the block with its overrides. Without any, a record that came from this block stands.
func (i initializer) wantedBackend(ctx context.Context, recorded *selection.Selection) (*selection.Selection, diag.List) {
	overridden := len(i.request.Backend.Overrides) > 0
	block, diags := i.backendBlock()
	if i.fails(diags) {
		return nil, diags
	}
	if block == nil {
		if overridden {
			i.warn("Missing backend configuration",
				"-backend-config is ignored, because the configuration has no backend block. The state is kept locally.")
		}
		return nil, nil
	}
	if overridden && block.kind.Name == cloud.Name {
		return nil, diag.ErrorAt(block.DefRange, "Invalid command-line option",
			"-backend-config does not apply to a cloud block. Edit the block, or set TF_CLOUD_ORGANIZATION and its like.")
	}
	bodies, diags := i.backendOverrides(block.kind)
	if i.fails(diags) {
		return nil, diags
	}
	wanted, diags := i.evaluateBackend(ctx, block, bodies...)
	if i.fails(diags) {
		return nil, diags
	}
	if !overridden && recorded.CameFrom(wanted) {
		marked := *recorded
		marked.AdoptSensitive(wanted)
		if len(marked.Sensitive) > len(recorded.Sensitive) { // a later migration has only the record to go by
			return &marked, nil
		}
		return recorded, nil
	}
	return wanted, diag.At(block.DefRange, wanted.Missing(block.kind))
}

func (i initializer) backendOverrides(kind backend.Kind) (bodies []hcl.Body, diags diag.List) {
	for _, override := range i.request.Backend.Overrides {
		if name, text, isPair := strings.Cut(override, "="); isPair {
			body, more := selection.Override(kind, strings.TrimSpace(name), text)
			bodies, diags = append(bodies, body), append(diags, more...)
		} else if override != "" {
			// These files hold credentials, so they are read by a loader whose lines no message quotes.
			file, more := config.NewLoader(config.DiskFiles(i.Host)).File(override)
			bodies, diags = append(bodies, file.Body), append(diags, more...)
		}
	}
	return bodies, diags
}
