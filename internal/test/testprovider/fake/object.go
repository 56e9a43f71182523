package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"loam/internal/test/testprovider/cloud"
)

// object is the resource fake_object.
type object struct{ *session }

type private interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

func remember(ctx context.Context, diags *diag.Diagnostics, data private, key, text string) {
	encoded, _ := json.Marshal(text)
	diags.Append(data.SetKey(ctx, key, encoded)...)
}

func recall(ctx context.Context, data private, key string) (text string) {
	encoded, _ := data.GetKey(ctx, key)
	_ = json.Unmarshal(encoded, &text)
	return text
}

func checkPrivate(ctx context.Context, diags *diag.Diagnostics, data private, key string, id types.String) {
	if got := recall(ctx, data, key); got != id.ValueString() {
		diags.AddError("Private data was lost", fmt.Sprintf("The %s of %s came back as %q.", key, id, got))
	}
}

type attributes interface {
	GetAttribute(ctx context.Context, at path.Path, target any) diag.Diagnostics
}

func text(ctx context.Context, from attributes, name string) types.String {
	var v types.String
	from.GetAttribute(ctx, path.Root(name), &v)
	return v
}

func passwordHash(ctx context.Context, config tfsdk.Config) string {
	if password := text(ctx, config, "password_wo"); !password.IsNull() {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(password.ValueString())))
	}
	return ""
}

func (o object) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	o.note(ctx, &resp.Diagnostics, "validate", text(ctx, req.Config, "name").ValueString(), "")
	var size types.Int64
	req.Config.GetAttribute(ctx, path.Root("size"), &size)
	if size.ValueInt64() < 0 {
		resp.Diagnostics.AddAttributeError(path.Root("size"), "Invalid size", "The size must not be negative.")
	}
}

func (o object) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	name, id := text(ctx, req.Plan, "name"), text(ctx, req.State, "id")
	if req.Plan.Raw.IsNull() {
		name = text(ctx, req.State, "name")
	}
	o.note(ctx, &resp.Diagnostics, "plan", name.ValueString(), id.ValueString())
	if !id.IsNull() {
		checkPrivate(ctx, &resp.Diagnostics, req.Private, "owner", id)
		remember(ctx, &resp.Diagnostics, resp.Private, "plan", id.ValueString())
	}
	awaited := text(ctx, req.Plan, "wait_for").ValueString()
	switch {
	case awaited == "" || o.exists(awaited):
	case req.ClientCapabilities.DeferralAllowed:
		resp.Deferred = &resource.Deferred{Reason: resource.DeferredReasonAbsentPrereq}
	default:
		resp.Diagnostics.AddError("Cannot plan", "There is no object named "+awaited+".")
	}
}

func (o object) exists(name string) bool {
	objects, _ := o.cloud().Objects()
	return slices.ContainsFunc(objects, func(other cloud.Object) bool { return other.Name == name })
}

func (o object) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var m model
	resp.Diagnostics = req.Plan.Get(ctx, &m)
	made := cloud.Object{Spec: m.Spec, Revision: 1, PasswordHash: passwordHash(ctx, req.Config), Region: o.config().Region.ValueString()}
	if req.ProviderMeta.Schema != nil {
		made.Meta = text(ctx, req.ProviderMeta, "label").ValueString()
	}
	call := m.call("create")
	o.do(ctx, &resp.Diagnostics, call, m.faults(), func() error {
		err := o.cloud().Put(&made)
		call.ID = made.ID
		return err
	})
	if made.ID != "" {
		resp.Diagnostics.Append(resp.State.Set(ctx, m.showing(made))...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, identity{made.ID})...)
		remember(ctx, &resp.Diagnostics, resp.Private, "owner", made.ID)
	}
}

func (o object) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var m model
	resp.Diagnostics = req.State.Get(ctx, &m)
	checkPrivate(ctx, &resp.Diagnostics, req.Private, "owner", m.ID)
	o.do(ctx, &resp.Diagnostics, m.call("read"), cloud.Faults{FailOn: m.FailOn.ValueString()}, func() error {
		found, err := o.cloud().Get(m.ID.ValueString())
		resp.Diagnostics.Append(resp.Identity.Set(ctx, identity{m.ID.ValueString()})...)
		if errors.Is(err, cloud.ErrNotFound) {
			resp.State.RemoveResource(ctx)
			return nil
		} else if err == nil {
			resp.Diagnostics.Append(resp.State.Set(ctx, m.showing(found))...)
		}
		return err
	})
	if failures := resp.Diagnostics.Errors(); len(failures) == 1 && strings.Contains(failures[0].Detail(), errCrowdedOut.Error()) {
		resp.Diagnostics = resp.Identity.Set(ctx, identity{m.ID.ValueString()})
		resp.State.RemoveResource(ctx)
	}
}

func (o object) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var m model
	resp.Diagnostics = req.Plan.Get(ctx, &m)
	checkPrivate(ctx, &resp.Diagnostics, req.Private, "plan", m.ID)
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, "plan", nil)...)
	o.do(ctx, &resp.Diagnostics, m.call("update"), m.faults(), func() error {
		changed, err := o.cloud().Get(m.ID.ValueString())
		if err != nil {
			return err
		}
		changed.Spec, changed.Revision, changed.PasswordHash = m.Spec, changed.Revision+1, passwordHash(ctx, req.Config)
		if err := o.cloud().Put(&changed); err != nil {
			return err
		}
		resp.Diagnostics.Append(resp.State.Set(ctx, m.showing(changed))...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, identity{changed.ID})...)
		return nil
	})
}

func (o object) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var m model
	resp.Diagnostics = req.State.Get(ctx, &m)
	checkPrivate(ctx, &resp.Diagnostics, req.Private, "owner", m.ID)
	o.do(ctx, &resp.Diagnostics, m.call("delete"), m.faults(), func() error { return o.cloud().Delete(m.ID.ValueString()) })
}
