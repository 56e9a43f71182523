package project

import (
	"context"
	"os"
	"slices"

	"loam/internal/diag"
	"loam/internal/state/backend"
)

// What Options.Roams asks of a backend.

// chooseUnrecorded takes the configured backend, and keeps no record of it. Runs with other variables may be using the same folder.
func (p *Project) chooseUnrecorded(ctx context.Context, backendConfig []string) diag.List {
	wanted, diags := initializer{p, InitRequest{Backend: BackendSetup{Overrides: backendConfig}}}.wantedBackend(ctx, nil)
	if p.fails(diags) {
		return diags
	}
	p.backend = &backendChoice{wanted}
	if info, err := os.Stat(p.Host.Path("terraform.tfstate")); err == nil && info.Size() > 0 && !p.backend.isLocal() {
		return diag.Errorf("A local state is committed", "This root has a terraform.tfstate beside its backend block, and workers migrate "+
			`no state. Run "loam init -migrate-state" if that has yet to be done, and take the file out of the repository.`)
	}
	return p.checkRoamingKind()
}

const (
	cannotRoam = "Workers cannot use this backend"
	moveToRoam = `Move the state to s3, gcs, azurerm or pg with "loam init -migrate-state", or run this root with loam itself.`
)

func (p *Project) checkRoamingKind() diag.List {
	switch {
	case p.backend.isLocal():
		return diag.Errorf(cannotRoam, "A local state is on one machine, where no other worker would find it. %s", moveToRoam)
	case !slices.Contains([]string{"s3", "gcs", "azurerm", "pg"}, p.backend.selected.Type):
		return diag.Errorf(cannotRoam, "On %q, the lock of a worker that has died never lapses, and its journal stays on its machine. %s",
			p.backend.selected.Type, moveToRoam)
	}
	return nil
}

// checkRoaming refuses, where another machine may have to take over, a workspace in which it could not.
func (p *Project) checkRoaming(workspace backend.Workspace) diag.List {
	if !p.Roams {
		return nil
	} else if diags := p.checkRoamingKind(); diags != nil || workspace.CanLock() {
		return diags
	}
	return diag.Errorf(cannotRoam,
		"The state has no lock, so nothing would keep a worker that is thought dead from writing it. Set use_lockfile = true.")
}
