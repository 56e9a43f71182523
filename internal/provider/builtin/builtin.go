// Package builtin is the provider that needs no plugin: terraform_data, terraform_remote_state and three functions.
package builtin

import (
	"context"
	"iter"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/provider"
	"loam/internal/provider/schema"
)

// Factory returns the provider, which keeps nothing between calls and so is its own factory.
func Factory(read StateReader) provider.Factory {
	return &client{read: read, schema: &schema.Provider{
		Config:       &schema.Block{},
		Functions:    functionSchemas(),
		Capabilities: schema.Capabilities{MoveState: true, SchemaOptional: true},
		Types: types{
			addr.Managed: {dataType, dataSchema()},
			addr.Data:    {remoteStateType, remoteStateSchema()},
		},
	}}
}

// types holds the one type of each mode that has any.
type types map[addr.Mode]struct {
	name     string
	resource *schema.Resource
}

func (t types) Lookup(mode addr.Mode, name string) *schema.Resource {
	if only := t[mode]; only.name == name {
		return only.resource
	}
	return nil
}

func (t types) Names(mode addr.Mode) []string {
	if only, ok := t[mode]; ok {
		return []string{only.name}
	}
	return nil
}

type client struct {
	read   StateReader
	schema *schema.Provider
}

func (c *client) Schema(context.Context, addr.Provider) (*schema.Provider, error) {
	return c.schema, nil
}
func (c *client) Start(context.Context, addr.Provider) (provider.Client, error) { return c, nil }

func (*client) ValidateConfig(context.Context, cty.Value) diag.List { return nil }
func (c *client) Deferring() provider.Client                        { return c }
func (*client) Configure(context.Context, cty.Value) diag.List      { return nil }
func (*client) Stop(context.Context) error                          { return nil }
func (*client) Close()                                              {}

func (c *client) Validate(_ context.Context, r provider.ValidateRequest) diag.List {
	switch {
	case c.schema.Lookup(r.Mode, r.Type) == nil:
		return unsupported(r.Type)
	case r.Mode == addr.Data:
		return validateRemoteState(r.Config)
	default:
		return validateData(r.Config)
	}
}

func (*client) Open(_ context.Context, typeName string, _ cty.Value) (provider.Lease, diag.List) {
	return provider.Lease{}, unsupported(typeName)
}

func (*client) Renew(_ context.Context, typeName string, _ []byte) (provider.Lease, diag.List) {
	return provider.Lease{}, unsupported(typeName)
}

func (*client) Release(_ context.Context, typeName string, _ []byte) diag.List {
	return unsupported(typeName)
}

func (*client) List(_ context.Context, r provider.ListRequest) iter.Seq2[provider.Found, diag.List] {
	return func(yield func(provider.Found, diag.List) bool) { yield(provider.Found{}, unsupported(r.Type)) }
}

func (*client) PlanAction(_ context.Context, typeName string, _ cty.Value) diag.List {
	return unsupported(typeName)
}

func (*client) Invoke(_ context.Context, typeName string, _ cty.Value, _ func(string)) diag.List {
	return unsupported(typeName)
}

func unsupported(typeName string) diag.List {
	return diag.Errorf("Unsupported type", "The built-in provider has no %q of this kind. It has the resource %s and the data source %s.",
		typeName, dataType, remoteStateType)
}

// blame points the diagnostics that have no path at an argument.
func blame(name string, diags diag.List) diag.List {
	for _, d := range diags {
		if d.Extra == nil {
			d.Extra = diag.Context{Path: cty.GetAttrPath(name)}
		}
	}
	return diags
}
