package main

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"loam/internal/test/testprovider/cloud"
)

// tokenPrefix turns a lease's ID into its token, which therefore is nowhere in the cloud's folder.
const tokenPrefix = "token-"

// token is the ephemeral resource fake_token.
type token struct{ *session }

func (token) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = "fake_token"
}

func (token) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{
		"name":        schema.StringAttribute{Required: true},
		"renew_every": schema.StringAttribute{Optional: true},
		"value":       schema.StringAttribute{Computed: true},
	}
}

func (t token) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	call := &cloud.Call{Op: "open", Name: text(ctx, req.Config, "name").ValueString()}
	every := text(ctx, req.Config, "renew_every").ValueString()
	opened := t.do(ctx, &resp.Diagnostics, call, cloud.Faults{}, func() (err error) {
		call.ID, err = t.cloud().OpenLease(call.Name)
		return err
	})
	if opened {
		resp.Diagnostics.Append(resp.Result.SetAttribute(ctx, path.Root("value"), tokenPrefix+call.ID)...)
		for key, text := range map[string]string{"name": call.Name, "id": call.ID, "every": every} {
			remember(ctx, &resp.Diagnostics, resp.Private, key, text)
		}
		resp.RenewAt = renewal(every)
	}
}

func (t token) Renew(ctx context.Context, req ephemeral.RenewRequest, resp *ephemeral.RenewResponse) {
	call := leaseCall(ctx, "renew", req.Private)
	t.do(ctx, &resp.Diagnostics, call, cloud.Faults{}, func() error { return t.cloud().CheckLease(call.ID) })
	resp.RenewAt = renewal(recall(ctx, req.Private, "every"))
}

func (t token) Close(ctx context.Context, req ephemeral.CloseRequest, resp *ephemeral.CloseResponse) {
	call := leaseCall(ctx, "close", req.Private)
	t.do(ctx, &resp.Diagnostics, call, cloud.Faults{}, func() error { return t.cloud().CloseLease(call.ID) })
}

func leaseCall(ctx context.Context, op string, data private) *cloud.Call {
	return &cloud.Call{Op: op, Name: recall(ctx, data, "name"), ID: recall(ctx, data, "id")}
}

func renewal(every string) time.Time {
	if period, err := time.ParseDuration(every); err == nil {
		return time.Now().Add(period)
	}
	return time.Time{}
}
