package sim

import (
	"context"
	"errors"
	"slices"

	proto "github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
)

// provider is one configuration of sim. It has sim_item, data sim_lookup, ephemeral sim_token, the action sim_ping
// and the function same.
type provider struct {
	Server // nil: what is left out is never called
	shapes
	world  *World
	region string
	secret string
}

// Server is a provider with actions.
type Server interface {
	proto.ProviderServer
	proto.ActionServer
}

// New returns the provider sim.
func New(w *World) Server { return &provider{shapes: newShapes(), world: w} }

func problem(err error) []*proto.Diagnostic {
	if err == nil {
		return nil
	}
	return []*proto.Diagnostic{{Severity: proto.DiagnosticSeverityError, Summary: "Mishap", Detail: err.Error()}}
}

// text gives an attribute of an object, or "" where there is none to give.
func text(object cty.Value, name string) string {
	if object.IsNull() || !object.GetAttr(name).IsKnown() || object.GetAttr(name).IsNull() {
		return ""
	}
	return object.GetAttr(name).AsString()
}

type values = map[string]cty.Value

func with(object cty.Value, changes values) cty.Value {
	all := object.AsValueMap()
	for name, v := range changes {
		all[name] = v
	}
	return cty.ObjectVal(all)
}

// withZones replaces each null zone, at any depth.
func withZones(object, zone cty.Value) cty.Value {
	return must(cty.Transform(object, func(path cty.Path, v cty.Value) (cty.Value, error) {
		if len(path) > 0 && path[len(path)-1] == (cty.GetAttrStep{Name: "zone"}) && v.IsNull() {
			return zone, nil
		}
		return v, nil
	}))
}

func (p *provider) GetProviderSchema(context.Context, *proto.GetProviderSchemaRequest) (*proto.GetProviderSchemaResponse, error) {
	return &proto.GetProviderSchemaResponse{
		ServerCapabilities:       &proto.ServerCapabilities{PlanDestroy: true, GetProviderSchemaOptional: true},
		Provider:                 p.provider.Schema,
		ProviderMeta:             p.meta.Schema,
		ResourceSchemas:          map[string]*proto.Schema{"sim_item": p.item.Schema},
		DataSourceSchemas:        map[string]*proto.Schema{"sim_lookup": p.lookup.Schema},
		EphemeralResourceSchemas: map[string]*proto.Schema{"sim_token": p.token.Schema},
		ActionSchemas:            map[string]*proto.ActionSchema{"sim_ping": {Schema: p.ping.Schema}},
		Functions: map[string]*proto.Function{"same": {
			Parameters: []*proto.FunctionParameter{{Name: "text", Type: tftypes.String, AllowNullValue: true}},
			Return:     &proto.FunctionReturn{Type: tftypes.String},
		}},
	}, nil
}

func (p *provider) GetResourceIdentitySchemas(
	context.Context, *proto.GetResourceIdentitySchemasRequest,
) (*proto.GetResourceIdentitySchemasResponse, error) {
	return &proto.GetResourceIdentitySchemasResponse{}, nil
}

func (p *provider) ValidateProviderConfig(
	context.Context, *proto.ValidateProviderConfigRequest,
) (*proto.ValidateProviderConfigResponse, error) {
	return &proto.ValidateProviderConfigResponse{}, nil
}

func (p *provider) ConfigureProvider(_ context.Context, req *proto.ConfigureProviderRequest) (*proto.ConfigureProviderResponse, error) {
	config := p.provider.decode(req.Config)
	p.region, p.secret = text(config, "region"), text(config, "secret")
	return &proto.ConfigureProviderResponse{}, nil
}

func (p *provider) StopProvider(context.Context, *proto.StopProviderRequest) (*proto.StopProviderResponse, error) {
	return &proto.StopProviderResponse{}, nil
}

func (p *provider) CallFunction(_ context.Context, req *proto.CallFunctionRequest) (*proto.CallFunctionResponse, error) {
	return &proto.CallFunctionResponse{Result: req.Arguments[0]}, nil
}

func (p *provider) ValidateDataResourceConfig(
	context.Context, *proto.ValidateDataResourceConfigRequest,
) (*proto.ValidateDataResourceConfigResponse, error) {
	return &proto.ValidateDataResourceConfigResponse{}, nil
}

func (p *provider) ReadDataSource(_ context.Context, req *proto.ReadDataSourceRequest) (*proto.ReadDataSourceResponse, error) {
	config := p.lookup.decode(req.Config)
	name := text(config, "name")
	if err := p.world.failure(FailRead, name); err != nil {
		return &proto.ReadDataSourceResponse{Diagnostics: problem(err)}, nil
	} else if !p.world.serve() {
		return &proto.ReadDataSourceResponse{Diagnostics: problem(errors.New("throttled"))}, nil
	}
	id := p.world.lookUp(name, text(config, "note"), p.region)
	found := with(withZones(config, cty.StringVal("home")), values{"id": cty.StringVal(id), "token": cty.StringVal(secretOf(id))})
	return &proto.ReadDataSourceResponse{State: p.lookup.encode(found)}, nil
}

func (p *provider) ValidateEphemeralResourceConfig(
	context.Context, *proto.ValidateEphemeralResourceConfigRequest,
) (*proto.ValidateEphemeralResourceConfigResponse, error) {
	return &proto.ValidateEphemeralResourceConfigResponse{}, nil
}

func (p *provider) OpenEphemeralResource(
	_ context.Context, req *proto.OpenEphemeralResourceRequest,
) (*proto.OpenEphemeralResourceResponse, error) {
	config := p.token.decode(req.Config)
	opened := with(config, values{"token": cty.StringVal("CANARY-ephemeral-" + text(config, "name"))})
	return &proto.OpenEphemeralResourceResponse{Result: p.token.encode(opened)}, nil
}

func (p *provider) CloseEphemeralResource(
	context.Context, *proto.CloseEphemeralResourceRequest,
) (*proto.CloseEphemeralResourceResponse, error) {
	return &proto.CloseEphemeralResourceResponse{}, nil
}

func (p *provider) ValidateActionConfig(context.Context, *proto.ValidateActionConfigRequest) (*proto.ValidateActionConfigResponse, error) {
	return &proto.ValidateActionConfigResponse{}, nil
}

func (p *provider) PlanAction(context.Context, *proto.PlanActionRequest) (*proto.PlanActionResponse, error) {
	return &proto.PlanActionResponse{}, nil
}

func (p *provider) InvokeAction(_ context.Context, req *proto.InvokeActionRequest) (*proto.InvokeActionServerStream, error) {
	config := p.ping.decode(req.Config)
	p.world.record("ping %s region=%s note=%s", text(config, "name"), p.region, text(config, "note"))
	events := []proto.InvokeActionEvent{{Type: proto.CompletedInvokeActionEventType{}}}
	return &proto.InvokeActionServerStream{Events: slices.Values(events)}, nil
}
