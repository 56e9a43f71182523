package main

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"loam/internal/test/testprovider/cloud"
)

// notify is the action fake_notify.
type notify struct{ *session }

func (notify) Metadata(_ context.Context, _ action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = "fake_notify"
}

func (notify) Schema(_ context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{
		"name":    schema.StringAttribute{Required: true},
		"message": schema.StringAttribute{Optional: true},
		"object":  schema.StringAttribute{Optional: true},
		"fail":    schema.BoolAttribute{Optional: true},
	}
}

func (n notify) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	call := &cloud.Call{Op: "invoke", Name: text(ctx, req.Config, "name").ValueString(), ID: text(ctx, req.Config, "object").ValueString()}
	message := text(ctx, req.Config, "message").ValueString()
	var fail types.Bool
	var faults cloud.Faults
	req.Config.GetAttribute(ctx, path.Root("fail"), &fail)
	if fail.ValueBool() {
		faults.FailOn = call.Op
	}
	resp.SendProgress(action.InvokeProgressEvent{Message: "sending " + message})
	sent := n.do(ctx, &resp.Diagnostics, call, faults, func() (err error) {
		if call.ID != "" {
			_, err = n.cloud().Get(call.ID)
		}
		return err
	})
	if sent {
		resp.SendProgress(action.InvokeProgressEvent{Message: "sent " + message})
	}
}
