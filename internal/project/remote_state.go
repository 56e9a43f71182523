package project

import (
	"context"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/provider/builtin"
	"loam/internal/state"
	"loam/internal/state/backend"
	"loam/internal/state/backend/cloud"
	"loam/internal/state/store"
	"loam/internal/value"
)

// readRemoteState serves terraform_remote_state. It is called concurrently, so it keeps nothing in the project.
func (p *Project) readRemoteState(ctx context.Context, named builtin.RemoteState) (*state.State, error) {
	kind, settings, err := remoteSettings(p.signIn, named.Backend, named.Config)
	if err != nil {
		return nil, err
	}
	b, err := kind.New(ctx, p.Host, settings)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	if service, ok := b.(backend.Service); ok {
		standing, err := service.Inspect(ctx, named.Workspace)
		switch {
		case err != nil:
			return nil, err
		case standing.OutputsOnly && p.neighbours.plans(named):
			return nil, fmt.Errorf("the token may read only the outputs of %s, and those stay the old ones while this run has its lock. "+
				"Read it with a token that may read the state, or run the two roots one after the other, with -root", standing.Place)
		case standing.OutputsOnly:
			return servedOutputs(ctx, service, named.Workspace)
		}
	}
	workspace, err := b.Open(ctx, named.Workspace)
	if err != nil {
		return nil, err
	}
	defer workspace.Close()
	stored, diags := store.Open(ctx, workspace, store.Options{ReadOnly: true, Host: p.Host, Encryption: p.remoteCipher()})
	if diags.HasErrors() {
		return nil, diags
	}
	defer stored.Close()
	if !stored.Exists() && !p.neighbours.plans(named) {
		return nil, nil
	}
	return stored.State(), nil
}

func remoteSettings(signIn cloud.SignIn, backendType string, given cty.Value) (backend.Kind, cty.Value, error) {
	kind, diags := backendKindWith(signIn, backendType)
	if diags.HasErrors() {
		return kind, cty.NilVal, diags
	}
	settings, err := kind.Schema.Coerce(given)
	if err != nil {
		return kind, cty.NilVal, fmt.Errorf("the config does not fit the %q backend: %s", backendType, value.ErrorText(err))
	}
	return kind, settings, nil
}
