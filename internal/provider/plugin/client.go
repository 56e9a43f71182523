package plugin

import (
	"context"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/provider"
	"loam/internal/provider/plugin/wire"
	"loam/internal/provider/schema"
	"loam/internal/version"
)

// client is a provider.Client for either protocol.
type client struct {
	*connection
	schema   *schema.Provider
	mayDefer bool
}

func (c *client) Deferring() provider.Client { return &client{c.connection, c.schema, true} }

func (c *client) ValidateConfig(ctx context.Context, config cty.Value) diag.List {
	x := exchange{client: c}
	var reply wire.ValidateProviderConfigResponse
	x.send(ctx, "ValidateProviderConfig", &wire.ValidateProviderConfigRequest{Config: x.encodeAs(config, c.schema.Config.Type())}, &reply)
	return x.done(reply.Diagnostics)
}

func (c *client) Configure(ctx context.Context, config cty.Value) diag.List {
	x := exchange{client: c}
	var reply wire.ConfigureProviderResponse
	x.send(ctx, "ConfigureProvider", &wire.ConfigureProviderRequest{
		TerraformVersion: version.Terraform, Config: x.encodeAs(config, c.schema.Config.Type()), ClientCapabilities: c.capabilities(),
	}, &reply)
	return x.done(reply.Diagnostics)
}

func (c *client) Validate(ctx context.Context, r provider.ValidateRequest) diag.List {
	x := c.about(r.Mode, r.Type)
	config := x.encode(r.Config)
	var reply wire.ValidateResourceConfigResponse // the five replies are alike
	switch r.Mode {
	case addr.Managed:
		request := &wire.ValidateResourceConfigRequest{TypeName: r.Type, Config: config, ClientCapabilities: c.capabilities()}
		x.send(ctx, "ValidateResourceConfig", request, &reply)
	case addr.Data:
		x.send(ctx, "ValidateDataResourceConfig", &wire.ValidateDataResourceConfigRequest{TypeName: r.Type, Config: config}, &reply)
	case addr.Ephemeral:
		request := &wire.ValidateEphemeralResourceConfigRequest{TypeName: r.Type, Config: config}
		x.send(ctx, "ValidateEphemeralResourceConfig", request, &reply)
	case addr.Action:
		x.send(ctx, "ValidateActionConfig", &wire.ValidateActionConfigRequest{ActionType: r.Type, Config: config}, &reply)
	case addr.List:
		x.send(ctx, "ValidateListResourceConfig", &wire.ValidateListResourceConfigRequest{
			TypeName: r.Type, Config: config,
			IncludeResourceObject: x.encodeAs(r.IncludeResource, cty.Bool), Limit: x.encodeAs(r.Limit, cty.Number),
		}, &reply)
	}
	return x.done(reply.Diagnostics)
}

func (c *client) ReadData(ctx context.Context, r provider.DataRequest) (provider.Reply, diag.List) {
	x := c.about(addr.Data, r.Type)
	var reply wire.ReadDataSourceResponse
	x.send(ctx, "ReadDataSource", &wire.ReadDataSourceRequest{
		TypeName: r.Type, Config: x.encode(r.Config), ProviderMeta: x.meta(r.Meta), ClientCapabilities: c.capabilities(),
	}, &reply)
	return provider.Reply{Object: x.object(reply.State, nil, nil), Deferred: deferral(reply.Deferred)}, x.done(reply.Diagnostics)
}

func (c *client) Call(ctx context.Context, name string, args []cty.Value) (cty.Value, error) {
	declared := c.schema.Functions[name]
	if declared == nil {
		return cty.NilVal, fmt.Errorf("the provider %s has no function %q", c.provider, name)
	}
	x := exchange{client: c}
	request := wire.CallFunctionRequest{Name: name}
	for i, arg := range args {
		param := declared.Variadic
		if i < len(declared.Params) {
			param = &declared.Params[i]
		} else if param == nil {
			return cty.NilVal, function.NewArgErrorf(i, "too many arguments")
		}
		request.Arguments = append(request.Arguments, x.encodeAs(arg, param.Type))
	}
	var reply wire.CallFunctionResponse
	x.send(ctx, "CallFunction", &request, &reply)
	if reply.Error == nil {
		result := x.decodeAs(reply.Result, declared.Returns)
		return result, x.err
	}
	err := errors.New(reply.Error.Text)
	if at := reply.Error.FunctionArgument; at != nil && *at >= 0 && *at < int64(len(args)) {
		err = function.NewArgError(int(*at), err)
	}
	return cty.NilVal, err
}

func (c *client) Stop(ctx context.Context) error {
	var reply wire.StopProviderResponse
	err := c.call(ctx, "StopProvider", &wire.Empty{}, &reply)
	if err == nil && reply.Error != "" {
		err = errors.New(reply.Error)
	}
	return err
}
