package project

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	goversion "github.com/hashicorp/go-version"

	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/install/cliconfig"
	"loam/internal/install/registry"
	"loam/internal/state"
	"loam/internal/state/backend"
	"loam/internal/version"
)

// signIn takes tokens and host blocks from the CLI configuration. Without a token it contacts nothing.
func (p *Project) signIn(ctx context.Context, h host.Host, hostname, token string) (*url.URL, string, error) {
	name, err := cliconfig.ParseHost(hostname)
	if err != nil {
		return nil, "", err
	}
	settings, diags := cliconfig.Load(h, p.StartDir)
	if diags.HasErrors() {
		return nil, "", diags
	}
	if token == "" {
		if token, err = settings.Token(ctx, name); err != nil {
			return nil, "", err
		} else if token == "" {
			return nil, "", fmt.Errorf(`there is no token for %[1]s. Run "loam login %[1]s", or set its TF_TOKEN_ variable`, name)
		}
	}
	client := registry.NewClient(settings, nil)
	client.Answers = p.caches().answers // an estate's roots share one rate limit
	found, err := client.Discover(ctx, name)
	if err != nil {
		return nil, "", err
	}
	api, err := found.Service("tfe.v2")
	return api, token, err
}

func isService(b backend.Backend) bool {
	_, is := b.(backend.Service)
	return is
}

// hosting is what a service has said of the selected workspace. It is zero for any other backend.
type hosting struct {
	service backend.Service
	backend.Standing
}

// admit asks a service about the selected workspace, before any lock is waited for. One that is about to be locked is created first,
// since only then is its execution mode certain.
func (p *Project) admit(ctx context.Context, b backend.Backend, use access) diag.List {
	service, ok := b.(backend.Service)
	if !ok {
		return nil
	}
	name := p.workspace.name
	standing, err := service.Inspect(ctx, name)
	if err == nil && !standing.Exists && !standing.MustExist && use != toRead {
		if err = service.Adopt(ctx, name); err == nil {
			standing, err = service.Inspect(ctx, name)
		}
	}
	if err != nil {
		return diag.FromError("Failed to open the state", err)
	}
	p.hosting = hosting{service, standing}
	switch {
	case !standing.Exists && standing.MustExist:
		return diag.Errorf("Invalid workspace selection",
			"TF_WORKSPACE names %s, which does not exist, or which the token may not see. "+
				"Create it on the service or, if the block has tags, with \"loam workspace new %s\".",
			standing.Place, name)
	case standing.Foreign:
		return foreignWorkspace(standing)
	case standing.OutputsOnly:
		return diag.Errorf("Failed to read the state", "The token may read only the outputs of %s.", standing.Place)
	case !standing.Exists && p.inInit:
	case !standing.Exists && p.Shared == nil && p.neighbours == nil: // only an estate's roots do without init, which creates it
		return unseenWorkspace(standing, `Check the token. To create the workspace, run "loam init" or "loam workspace new".`)
	case !standing.Exists:
		p.Console.Diagnostics(diag.Warnf("The workspace was not found",
			"%s does not exist yet, or the token may not see it. Its state counts as empty.", standing.Place))
	case use == toRead:
	case standing.ReadOnly && use != toPlan: // the results of a run could not be stored
		return diag.Errorf("Failed to open the state", "The token may not write the state of %s.", standing.Place)
	case use == toEdit || use == toTransfer:
		return p.checkToolVersion(standing)
	default:
		return p.hosting.refuseRun()
	}
	return nil
}

// unseenWorkspace keeps a state that the token may not see from passing for an empty one.
func unseenWorkspace(standing backend.Standing, remedy string) diag.List {
	return diag.Errorf("The workspace was not found", "%s does not exist, or the token may not see it. %s", standing.Place, remedy)
}

// checkToolVersion refuses to write a state that the service's own runs might not read.
func (p *Project) checkToolVersion(standing backend.Standing) diag.List {
	if p.IgnoreRemoteVersion || standing.RemoteMode == "" || !isOlderTool(standing.ToolVersion) {
		return nil
	}
	return diag.Errorf("Incompatible Terraform version",
		"The service runs %s with Terraform %s, and Loam writes states as Terraform %s does. Those runs might not read such a state.\n\n"+
			"Raise the version in the workspace's general settings, or add -ignore-remote-version.",
		standing.Place, standing.ToolVersion, version.Terraform)
}

// isOlderTool reports whether a version or a constraint keeps a workspace on an earlier minor release than Loam's.
func isOlderTool(setting string) bool {
	own := goversion.Must(goversion.NewVersion(version.Terraform))
	allowed, err := goversion.NewConstraint(setting)
	if err != nil || allowed.Check(own) { // "latest" is no constraint
		return false
	}
	first, _, _ := strings.Cut(setting, ",")
	least, err := goversion.NewVersion(strings.Trim(first, "~>= "))
	return err != nil || slices.Compare(least.Segments()[:2], own.Segments()[:2]) < 0
}

func foreignWorkspace(standing backend.Standing) diag.List {
	return diag.Errorf("The workspace is not this configuration's",
		"%s exists, but lacks the tags or the project that the cloud block gives. Use another workspace, or give it those in its settings.",
		standing.Place)
}

// refuseRun keeps a run on this machine from bypassing what the service would apply to it.
func (h hosting) refuseRun() diag.List {
	if h.RemoteMode == "" {
		return nil
	}
	return diag.Errorf("The workspace does not run locally",
		"The execution mode of %s is %q. Loam runs only on this machine, "+
			"where the workspace's variables and policies would be bypassed.\n\n"+
			"Set the execution mode to Local in the workspace's general settings, and give Loam the variables. "+
			"Or move the state: replace the block with another backend, and run \"loam init -migrate-state\".", h.Place, h.RemoteMode)
}

// ReadOutputs is ReadState for a caller that can do with the outputs alone, which may be all that a service's token can read.
func (p *Project) ReadOutputs(ctx context.Context) (*state.State, diag.List) {
	current, diags := p.ReadState(ctx)
	if !p.hosting.OutputsOnly || p.hosting.Foreign {
		return current, diags
	}
	current, err := servedOutputs(ctx, p.hosting.service, p.workspace.name)
	if errors.Is(err, backend.ErrNoOutputs) {
		if ciphers, diags := p.ciphers(ctx); diags.HasErrors() || ciphers.State == nil {
			return nil, diags
		}
	}
	return current, diag.FromError("Failed to read the outputs", err)
}

// servedOutputs returns nil where no state is stored.
func servedOutputs(ctx context.Context, service backend.Service, workspace string) (*state.State, error) {
	data, err := service.Outputs(ctx, workspace)
	if data == nil || err != nil {
		return nil, err
	}
	return state.Decode(data)
}

// createAt makes a service's workspace. One that exists unlisted is somebody else's, and its state must stay.
func createAt(ctx context.Context, b backend.Backend, name string) diag.List {
	service, ok := b.(backend.Service)
	if !ok {
		return nil
	}
	standing, err := service.Inspect(ctx, name)
	switch {
	case err != nil:
	case standing.Foreign:
		return foreignWorkspace(standing)
	case standing.Exists:
		return diag.Errorf(fmt.Sprintf("Workspace %q already exists", name), "It is %s.", standing.Place)
	default:
		err = service.Adopt(ctx, name)
	}
	return diag.FromError("Failed to create the workspace", err)
}
