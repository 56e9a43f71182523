package project

import (
	"cmp"
	"context"
	"fmt"

	"loam/internal/diag"
	"loam/internal/state/backend"
	"loam/internal/state/backend/cloud"
	"loam/internal/state/backend/selection"
)

func isCloud(selected *selection.Selection) bool {
	return selected != nil && selected.Type == cloud.Name
}

// namingOf returns nil unless the backend is a service. It does so too for faulty settings, which connecting reports.
func (p *Project) namingOf(selected *selection.Selection) *backend.Naming {
	if selected == nil {
		return nil
	}
	kind, diags := backendKind(selected.Type)
	if diags.HasErrors() || kind.Naming == nil {
		return nil
	}
	settings, err := selected.Value(kind)
	if err != nil {
		return nil
	}
	naming, err := kind.Naming(p.Host, settings)
	if err != nil {
		return nil
	}
	return &naming
}

// onlyWorkspace returns the workspace of a backend that has room for no other, or "".
func (p *Project) onlyWorkspace(selected *selection.Selection) string {
	return cmp.Or(p.namingOf(selected), &backend.Naming{}).Only
}

// followCloudBlock puts the project into the workspace that a cloud block names, whichever the folder has selected.
func (p *Project) followCloudBlock(selected *selection.Selection) diag.List {
	if !isCloud(selected) {
		return nil
	}
	only := p.onlyWorkspace(selected)
	if only == "" {
		return nil
	}
	if forced := p.forcedWorkspace(); forced != "" && forced != only {
		return diag.Errorf("Invalid workspaces configuration",
			"The cloud block names the workspace %q, but TF_WORKSPACE or the estate selects %q. Remove one of them.", only, forced)
	}
	p.enterWorkspace(only)
	return p.workspace.problem
}

func (p *Project) forcedWorkspace() string {
	return cmp.Or(p.InWorkspace, p.Host.Getenv("TF_WORKSPACE"))
}

// enterWorkspace comes before the project's own state is opened.
func (p *Project) enterWorkspace(name string) {
	if name != p.workspace.name {
		p.workspace, p.keys = selectedWorkspace{name, checkWorkspaceName(name)}, nil
	}
}

// selectWorkspace also tells later commands and the other tools, unless the choice is not the folder's.
func (i initializer) selectWorkspace(name string) diag.List {
	if i.forcedWorkspace() != "" {
		return nil
	}
	if i.enterWorkspace(name); i.storedWorkspace() == name {
		return nil
	}
	return i.rememberWorkspace(name)
}

func (p *Project) storedWorkspace() string {
	return readWorkspace(p.Host, cmp.Or(p.UsualDataDir, p.dataDir), p.InWorkspace).name
}

// selectAfter selects the workspace that goes on from the selected one, where the backends name them differently.
func (i initializer) selectAfter(from, to *selection.Selection, renamed map[string]string) diag.List {
	selected := cmp.Or(i.onlyWorkspace(from), i.storedWorkspace())
	switch next := cmp.Or(i.onlyWorkspace(to), renamed[selected]); {
	case next != "":
		return i.selectWorkspace(next)
	case i.onlyWorkspace(from) != "" && i.namingOf(to) == nil:
		return i.selectWorkspace(backend.DefaultWorkspace)
	}
	return nil
}

// chooseWorkspace reports whether there is one to work in. Where the backend has no default, it takes the only other.
func (i initializer) chooseWorkspace(ctx context.Context) (bool, diag.List) {
	selected, diags := i.selectedBackend(ctx)
	if naming := i.namingOf(selected); naming == nil || naming.Only != "" || i.workspace.name != backend.DefaultWorkspace {
		return true, diags
	}
	workspaces, diags := i.Workspaces(ctx)
	if i.fails(diags) {
		return false, diags
	}
	if len(workspaces.Names) == 1 && i.forcedWorkspace() == "" {
		i.Console.Line(fmt.Sprintf("- Selected the workspace %q", workspaces.Names[0]))
		return true, i.selectWorkspace(workspaces.Names[0])
	}
	i.warn("No workspace is selected", "With tags or a prefix, %s.", backend.ErrNoDefault)
	return false, nil
}
