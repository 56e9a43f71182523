package project

import (
	"context"
	"maps"
	"os"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/state/backend"
	"loam/internal/state/backend/local"
	"loam/internal/state/backend/selection"
)

// RemotePlace returns the place that a terraform_remote_state block names. It contacts nothing.
func RemotePlace(h host.Host, backendType string, given cty.Value, workspace string) (backend.Place, error) {
	kind, settings, err := remoteSettings(nil, backendType, given)
	if err != nil {
		return "", err
	}
	return kind.Locate(h, settings, workspace)
}

// Location is a place, with its form for people.
type Location struct {
	Place backend.Place
	Shown string // without the settings that are sensitive
}

func locationOf(place backend.Place, secrets []string) Location {
	var mask addr.Mask
	mask.HideSettings(secrets...)
	return Location{place, mask.Text(string(place))}
}

// location returns where the state is once init has run with the overrides. Its warnings say why that may not be what is meant.
func (p *Project) location(ctx context.Context, overrides []string) (Location, diag.List) {
	recorded, diags := p.recordedBackend()
	if diags = append(diags, p.workspace.problem...); diags.HasErrors() {
		return Location{}, diags
	}
	wanted, diags := initializer{p, InitRequest{Backend: BackendSetup{Overrides: overrides}}}.wantedBackend(ctx, recorded)
	if diags.HasErrors() && wanted == nil {
		return Location{}, diags
	} else if diags.HasErrors() {
		return Location{}, incompleteBackend(diags)
	}
	diags = p.Warnings()
	if recorded != nil && !wanted.Same(recorded) {
		diags = append(diags, diag.Warnf("Backend configuration changed",
			"The root was initialised with other backend settings, which may hold a state. "+
				"Run init with -migrate-state or -reconfigure.")...)
	}
	if wanted == nil {
		wanted = &selection.Selection{Type: local.Kind().Name}
	}
	kind, _ := backendKind(wanted.Type) // wantedBackend has found it
	var place backend.Place
	settings, err := wanted.Value(kind)
	if err == nil {
		place, err = kind.Locate(p.Host, settings, p.workspace.name)
	}
	if err != nil {
		return Location{}, diag.Errorf("Incomplete backend", "The %q backend cannot be used: %s.", kind.Name, err)
	}
	if p.InWorkspace == "" && p.workspace.name == backend.DefaultWorkspace && p.expectsWorkspaces(kind, settings) {
		diags = append(diags, diag.Warnf("No workspace is named",
			"The backend is set up for workspaces, but only the default one is in the estate. Name them with workspace in loam.hcl.")...)
	}
	return locationOf(place, wanted.Secrets(settings)), diags
}

func incompleteBackend(missing diag.List) (diags diag.List) {
	for _, d := range missing {
		diags = append(diags, diag.ErrorAt(*d.Subject, "Incomplete backend", "%s For -all, give backend_config in loam.hcl.", d.Detail)...)
	}
	return diags
}

func (p *Project) expectsWorkspaces(kind backend.Kind, settings cty.Value) bool {
	for _, name := range []string{"workspace_key_prefix", "workspace_dir"} {
		if settings.Type().HasAttribute(name) && !settings.GetAttr(name).IsNull() {
			return true
		}
	}
	workspaces, _ := os.ReadDir(p.Host.Path("terraform.tfstate.d")) // most often there is no such folder
	return kind.Name == local.Kind().Name && len(workspaces) > 0
}

// BackendArguments returns the names that a type of backend takes.
func BackendArguments(backendType string) []string {
	kind, diags := backendKind(backendType)
	if diags.HasErrors() {
		return nil
	}
	return slices.AppendSeq(slices.Clone(kind.Schema.AttributeNames()), maps.Keys(kind.Schema.Blocks))
}

// CheckWorkspaceName refuses a name that no workspace can have.
func CheckWorkspaceName(name string) diag.List { return checkWorkspaceName(name) }
