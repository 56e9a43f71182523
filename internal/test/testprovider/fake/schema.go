package main

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int64planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"loam/internal/test/testprovider/cloud"
)

// model is a fake_object whose arguments are known.
type model struct {
	cloud.Spec
	ID              types.String `tfsdk:"id"`
	Revision        types.Int64  `tfsdk:"revision"`
	Password        types.String `tfsdk:"password_wo"`
	PasswordVersion types.Int64  `tfsdk:"password_wo_version"`
	FailOn          types.String `tfsdk:"fail_on"`
	Delay           types.String `tfsdk:"delay"`
	WaitFor         types.String `tfsdk:"wait_for"`
}

type identity struct {
	ID string `tfsdk:"id"`
}

// showing returns the model with what the cloud holds.
func (m model) showing(o cloud.Object) model {
	m.Spec, m.ID, m.Revision = o.Spec, types.StringValue(o.ID), types.Int64Value(o.Revision)
	if m.Rules == nil {
		m.Rules = []cloud.Rule{}
	}
	return m
}

func (m model) faults() cloud.Faults {
	return cloud.Faults{FailOn: m.FailOn.ValueString(), Delay: m.Delay.ValueString()}
}

func (m model) call(op string) *cloud.Call {
	return &cloud.Call{Op: op, Name: m.Name, ID: m.ID.ValueString()}
}

func (object) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "fake_object"
}

func (object) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{
		"id":       schema.StringAttribute{Computed: true, PlanModifiers: []planmodifier.String{stringplanmodifier.UseStateForUnknown()}},
		"revision": schema.Int64Attribute{Computed: true},
		"name":     schema.StringAttribute{Required: true},
		"parents":  schema.ListAttribute{Optional: true, ElementType: types.StringType},
		"size":     schema.Int64Attribute{Optional: true, PlanModifiers: []planmodifier.Int64{int64planmodifier.RequiresReplace()}},
		"tags":     schema.MapAttribute{Optional: true, ElementType: types.StringType},
		"secret":   schema.StringAttribute{Optional: true, Sensitive: true},
		"settings": schema.SingleNestedAttribute{Optional: true, Attributes: map[string]schema.Attribute{
			"mode": schema.StringAttribute{Optional: true, Computed: true, Default: stringdefault.StaticString("auto")},
			"key":  schema.StringAttribute{Optional: true, Sensitive: true},
		}},
		"password_wo":         schema.StringAttribute{Optional: true, WriteOnly: true},
		"password_wo_version": schema.Int64Attribute{Optional: true},
		"fail_on":             schema.StringAttribute{Optional: true},
		"delay":               schema.StringAttribute{Optional: true},
		"wait_for":            schema.StringAttribute{Optional: true},
	}
	resp.Schema.Blocks = map[string]schema.Block{"rule": schema.ListNestedBlock{NestedObject: schema.NestedBlockObject{
		Attributes: map[string]schema.Attribute{"port": schema.Int64Attribute{Required: true}},
	}}}
}

func (object) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema.Version = 1
	resp.IdentitySchema.Attributes = map[string]identityschema.Attribute{"id": identityschema.StringAttribute{RequiredForImport: true}}
}

func (object) UpgradeIdentity(context.Context) map[int64]resource.IdentityUpgrader {
	return map[int64]resource.IdentityUpgrader{0: {
		PriorSchema: &identityschema.Schema{
			Attributes: map[string]identityschema.Attribute{"key": identityschema.StringAttribute{RequiredForImport: true}},
		},
		IdentityUpgrader: func(ctx context.Context, req resource.UpgradeIdentityRequest, resp *resource.UpgradeIdentityResponse) {
			resp.Diagnostics = resp.Identity.Set(ctx, identity{text(ctx, req.Identity, "key").ValueString()})
		},
	}}
}
