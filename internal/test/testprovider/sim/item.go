package sim

import (
	"context"
	"fmt"
	"strings"

	proto "github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

func (p *provider) ValidateResourceConfig(
	context.Context, *proto.ValidateResourceConfigRequest,
) (*proto.ValidateResourceConfigResponse, error) {
	return &proto.ValidateResourceConfigResponse{}, nil
}

func (p *provider) UpgradeResourceState(
	_ context.Context, req *proto.UpgradeResourceStateRequest,
) (*proto.UpgradeResourceStateResponse, error) {
	return &proto.UpgradeResourceStateResponse{UpgradedState: p.item.encode(must(ctyjson.Unmarshal(req.RawState.JSON, p.item.typ)))}, nil
}

func (p *provider) ImportResourceState(
	_ context.Context, req *proto.ImportResourceStateRequest,
) (*proto.ImportResourceStateResponse, error) {
	name, _ := p.world.find(req.ID)
	stub := fmt.Sprintf(`{"id": %q, "name": %q, "serial": 0, "zone": "far", "token": %q, "rule": [], "grant": []}`,
		req.ID, name, secretOf(req.ID))
	imported := &proto.ImportedResource{
		TypeName: req.TypeName, Private: []byte(req.ID), State: p.item.encode(must(ctyjson.Unmarshal([]byte(stub), p.item.typ))),
	}
	return &proto.ImportResourceStateResponse{ImportedResources: []*proto.ImportedResource{imported}}, nil
}

func (p *provider) ReadResource(_ context.Context, req *proto.ReadResourceRequest) (*proto.ReadResourceResponse, error) {
	item := p.item.decode(req.CurrentState)
	name, exists := p.world.find(text(item, "id"))
	serial, _ := item.GetAttr("serial").AsBigFloat().Int64()
	if note, drifted := p.world.drifted(name, int(serial)); !p.world.serve() || !exists {
		item = cty.NullVal(p.item.typ)
	} else if drifted {
		item = with(item, values{"note": cty.StringVal(note), "tags": cty.MapVal(values{"a": cty.StringVal(note)})})
	}
	return &proto.ReadResourceResponse{
		NewState: p.item.encode(item), Private: req.Private, Diagnostics: problem(p.world.failure(FailRead, name)),
	}, nil
}

// PlanResourceChange replaces an item for its name or size. Any change makes the serial unknown.
func (p *provider) PlanResourceChange(_ context.Context, req *proto.PlanResourceChangeRequest) (*proto.PlanResourceChangeResponse, error) {
	prior, planned := p.item.decode(req.PriorState), p.item.decode(req.ProposedNewState)
	reply := &proto.PlanResourceChangeResponse{PlannedState: req.ProposedNewState, PlannedPrivate: req.PriorPrivate}
	if planned.IsNull() {
		return reply, nil
	}
	later := cty.UnknownVal(cty.String)
	planned = with(withZones(planned, later), values{"key_wo": cty.NullVal(cty.String)})
	if !planned.RawEquals(prior) {
		planned = with(planned, values{"serial": cty.UnknownVal(cty.Number)})
	}
	if prior.IsNull() {
		planned = with(planned, values{"id": later, "token": later})
	} else {
		reply.RequiresReplace = []*tftypes.AttributePath{
			tftypes.NewAttributePath().WithAttributeName("name"), tftypes.NewAttributePath().WithAttributeName("size"),
		}
	}
	reply.PlannedState = p.item.encode(planned)
	return reply, nil
}

func (p *provider) ApplyResourceChange(
	_ context.Context, req *proto.ApplyResourceChangeRequest,
) (*proto.ApplyResourceChangeResponse, error) {
	prior, planned := p.item.decode(req.PriorState), p.item.decode(req.PlannedState)
	id, name, mishap := text(prior, "id"), text(prior, "name"), FailUpdate
	if prior.IsNull() {
		name, mishap = text(planned, "name"), FailCreate
		id = p.world.newID(name)
	} else if planned.IsNull() {
		mishap = FailDelete
	}
	p.world.record("%s %s region=%s secret=%s key=%s meta=%s private=%s",
		strings.TrimPrefix(string(mishap), "fail-"), id, p.region, p.secret,
		text(p.item.decode(req.Config), "key_wo"), text(p.meta.decode(req.ProviderMeta), "note"), req.PlannedPrivate)
	if err := p.world.failure(mishap, name); err != nil {
		return &proto.ApplyResourceChangeResponse{NewState: req.PriorState, Private: req.PlannedPrivate, Diagnostics: problem(err)}, nil
	} else if planned.IsNull() {
		return &proto.ApplyResourceChangeResponse{NewState: req.PlannedState}, nil
	}
	made := with(withZones(cty.UnknownAsNull(planned), cty.StringVal("home")), values{
		"id": cty.StringVal(id), "token": cty.StringVal(secretOf(id)), "serial": cty.NumberIntVal(int64(p.world.Step)),
	})
	reply := &proto.ApplyResourceChangeResponse{NewState: p.item.encode(made), Private: []byte(id)}
	if prior.IsNull() {
		reply.Diagnostics = problem(p.world.failure(FailAfter, name))
	}
	return reply, nil
}
