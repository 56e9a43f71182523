package project

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/diag"
	"loam/internal/lang/config"
	"loam/internal/lang/expr"
	"loam/internal/state/backend"
	"loam/internal/state/backend/cloud"
	"loam/internal/state/backend/local"
	"loam/internal/state/backend/selection"
)

// StateFiles are -state, -state-out and -backup, which only the local backend follows.
type StateFiles struct{ In, Out, Backup string }

// backendChoice is where a project keeps its states. A nil selection is the implied local backend.
type backendChoice struct{ selected *selection.Selection }

// backendBlock is the root's backend block, with its kind.
type backendBlock struct {
	*hcl.Block
	kind backend.Kind
	in   *config.Module
}

func (p *Project) backendRecordPath() string { return backendRecordFile(p.dataDir) }

func (p *Project) recordedBackend() (*selection.Selection, diag.List) {
	recorded, err := selection.Read(p.Host, p.backendRecordPath())
	if err != nil {
		return nil, diag.Errorf("Failed to read the backend record", "%s.\n\nRun \"loam init -reconfigure\" to write it anew.", err)
	}
	return recorded, nil
}

// backendBlock returns nil where the root has none.
func (p *Project) backendBlock() (*backendBlock, diag.List) {
	root, diags := p.files.Module(p.ConfigDir)
	switch {
	case diags.HasErrors(): // a broken file may be the one that holds the block
		return nil, diags
	case root.Backend == nil:
		return nil, nil
	}
	name := root.Backend.Type
	if len(root.Backend.Labels) > 0 {
		if name = root.Backend.Labels[0]; name == cloud.Name {
			return nil, checkBackendType(root)
		}
	}
	kind, diags := backendKind(name)
	return &backendBlock{root.Backend, kind, root}, diag.At(root.Backend.DefRange, diags)
}

// evaluateBackend decodes the block with the variables and locals that it names.
func (p *Project) evaluateBackend(ctx context.Context, block *backendBlock, overrides ...hcl.Body) (*selection.Selection, diag.List) {
	if block == nil {
		return nil, nil
	}
	arguments := selection.Expressions(block.kind, append(overrides, block.Body))
	scope, diags := p.early(ctx, p.workspace.name).In(block.in)(arguments)
	if diags.HasErrors() {
		return nil, diags
	}
	selected, diags := selection.Evaluate(block.kind, block.Block, selection.Scope{Context: scope, Guard: expr.Guard}, overrides...)
	if diags.HasErrors() {
		return selected, diags
	}
	if problem := p.followCloudBlock(selected); problem != nil {
		return nil, diag.At(block.DefRange, problem)
	}
	return selected, diags
}

// selectedBackend returns what init recorded, and the same from then on, whatever another init does meanwhile.
// It fails where the configuration says otherwise, so that nothing is planned against the wrong state.
func (p *Project) selectedBackend(ctx context.Context) (*selection.Selection, diag.List) {
	if p.backend != nil {
		return p.backend.selected, nil
	}
	block, diags := p.backendBlock()
	if p.fails(diags) {
		return nil, diags
	}
	configured, diags := p.evaluateBackend(ctx, block)
	if p.fails(diags) {
		return nil, diags
	}
	recorded, diags := p.recordedBackend()
	if p.fails(diags) {
		return nil, diags
	}
	if !recorded.CameFrom(configured) {
		return nil, initRequired(recorded, configured)
	}
	recorded.AdoptSensitive(configured)
	p.backend = &backendChoice{recorded}
	return recorded, nil
}

// initRequired keeps the summary and the reasons that wrappers look for.
func initRequired(recorded, configured *selection.Selection) diag.List {
	reason := "The backend block has changed."
	remedy := `Run "loam init -migrate-state" to copy the state over, or "loam init -reconfigure" to use the new place as it is.`
	switch {
	case recorded == nil:
		reason, remedy = `Initial configuration of the requested backend "`+configured.Type+`".`, `Run "loam init".`
	case isCloud(configured):
		reason, remedy = "The cloud block is new, or has changed.", `Run "loam init".`
	case configured == nil:
		reason = `Unsetting the previously set backend "` + recorded.Type + `".`
	}
	return diag.Errorf(`Backend initialization required, please run "loam init"`,
		"Reason: %s\n\n%s No state has been read or changed.", reason, remedy)
}

// currentBackend connects to the selected backend.
func (p *Project) currentBackend(ctx context.Context, files StateFiles) (backend.Backend, diag.List) {
	selected, diags := p.selectedBackend(ctx)
	if p.fails(diags) {
		return nil, diags
	}
	return p.connect(ctx, selected, files)
}

// connect opens a backend until the project is closed.
func (p *Project) connect(ctx context.Context, selected *selection.Selection, files StateFiles) (backend.Backend, diag.List) {
	if selected == nil {
		return p.localBackend(files), nil
	}
	kind, diags := backendKindWith(p.signIn, selected.Type)
	if p.fails(diags) {
		return nil, diags
	}
	var b backend.Backend
	settings, err := selected.Value(kind)
	if err == nil {
		p.Mask.HideSettings(selected.Secrets(settings)...)
		b, err = kind.New(ctx, p.Host, settings)
	}
	if err != nil {
		return nil, diag.FromError(`Failed to configure the backend "`+selected.Type+`"`, err)
	}
	p.onClose(func() diag.List { return diag.AsWarnings(diag.FromError("Failed to close the backend", b.Close())) })

	if onDisk, isLocal := b.(*local.Backend); isLocal {
		onDisk.State, onDisk.StateOut, onDisk.Backup = files.In, files.Out, files.Backup
	} else if files.In != "" || files.Out != "" {
		p.warn("State file options are ignored",
			"The -state and -state-out options apply only to the local backend, and this configuration uses %q.", selected.Type)
	}
	return b, nil
}

func (p *Project) localBackend(files StateFiles) *local.Backend {
	return &local.Backend{Host: p.Host, State: files.In, StateOut: files.Out, Backup: files.Backup}
}

func (c backendChoice) isLocal() bool {
	return c.selected == nil || c.selected.Type == local.Kind().Name
}
