package main

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"loam/internal/test/testprovider/cloud"
)

// ImportState accepts any ID, and leaves it to Read to find that nothing is there.
func (o object) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	id := req.ID
	if id == "" && req.Identity != nil {
		id = text(ctx, req.Identity, "id").ValueString()
	}
	o.do(ctx, &resp.Diagnostics, &cloud.Call{Op: "import", ID: id}, cloud.Faults{}, func() error {
		resp.Diagnostics.Append(resp.State.Set(ctx, model{}.showing(cloud.Object{ID: id}))...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, identity{id})...)
		remember(ctx, &resp.Diagnostics, resp.Private, "owner", id)
		return nil
	})
}

// MoveState makes the legacy thing appear in the cloud, under its old ID.
func (o object) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		var thing struct {
			ID, Name string
			Tags     map[string]string
		}
		if req.SourceTypeName != "legacy_thing" || req.SourceProviderAddress != "loam.test/loam/legacy" ||
			json.Unmarshal(req.SourceRawState.JSON, &thing) != nil {
			return
		}
		o.do(ctx, &resp.Diagnostics, &cloud.Call{Op: "move", Name: thing.Name, ID: thing.ID}, cloud.Faults{}, func() error {
			moved := cloud.Object{ID: thing.ID, Revision: 1, Spec: cloud.Spec{Name: thing.Name}}
			if len(thing.Tags) > 0 {
				moved.Tags = thing.Tags
			}
			resp.Diagnostics.Append(resp.TargetState.Set(ctx, model{}.showing(moved))...)
			resp.Diagnostics.Append(resp.TargetIdentity.Set(ctx, identity{thing.ID})...)
			remember(ctx, &resp.Diagnostics, resp.TargetPrivate, "owner", thing.ID)
			if _, err := o.cloud().Get(thing.ID); !errors.Is(err, cloud.ErrNotFound) {
				return err
			}
			return o.cloud().Put(&moved)
		})
	}}}
}

func (object) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{"prefix": schema.StringAttribute{Optional: true}}
}

func (o object) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	var failure list.ListResult
	var objects []cloud.Object
	prefix := text(ctx, req.Config, "prefix").ValueString()
	listed := o.do(ctx, &failure.Diagnostics, &cloud.Call{Op: "list", Name: prefix}, cloud.Faults{}, func() (err error) {
		objects, err = o.cloud().Objects()
		return err
	})
	stream.Results = func(push func(list.ListResult) bool) {
		for _, found := range objects {
			if !strings.HasPrefix(found.Name, prefix) {
				continue
			}
			result := req.NewListResult(ctx)
			result.DisplayName, result.Diagnostics = found.Name, result.Identity.Set(ctx, identity{found.ID})
			if req.IncludeResource {
				result.Diagnostics.Append(result.Resource.Set(ctx, model{}.showing(found))...)
			}
			if !push(result) {
				return
			}
		}
		if !listed {
			push(failure)
		}
	}
}
