package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/metaschema"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"loam/internal/test/testprovider/cloud"
)

type providerConfig struct {
	Dir    types.String `tfsdk:"dir"`
	Region types.String `tfsdk:"region"`
	Token  types.String `tfsdk:"token"`
	// DeferUnknown acts as the Kubernetes provider does while its settings are unknown:
	// with leave to defer it defers everything, and without it plans creates but cannot read.
	DeferUnknown types.Bool `tfsdk:"defer_unknown"`
}

// session is what the provider's parts share.
type session struct {
	configured atomic.Pointer[providerConfig]
	crowd      atomic.Int64
	turn       sync.Mutex
}

func (s *session) config() *providerConfig { return cmp.Or(s.configured.Load(), &providerConfig{}) }

func (s *session) cloud() cloud.Cloud {
	return cloud.Cloud(cmp.Or(s.config().Dir.ValueString(), os.Getenv("FAKE_CLOUD_DIR")))
}

// do makes a call to the cloud, and reports whether it succeeded.
func (s *session) do(ctx context.Context, diags *diag.Diagnostics, call *cloud.Call, faults cloud.Faults, work func() error) bool {
	var err error
	isLocal := call.Op == "configure" || call.Op == "validate" || call.Op == "plan"
	switch {
	case diags.HasError():
		return false
	case s.configured.Load() == nil && call.Op != "validate":
		err = errors.New("the provider has not been configured")
	case s.config().DeferUnknown.ValueBool() && s.config().Region.IsUnknown() && !isLocal:
		err = errors.New("the region is not known")
	case s.cloud() == "":
		err = errors.New("there is no cloud: set the provider's dir, or FAKE_CLOUD_DIR")
	default:
		leave, refusal := s.admit(call.Op)
		defer leave()
		err = s.cloud().Do(ctx, call, faults, func() error {
			if refusal != nil {
				return refusal
			}
			if lease, leased := strings.CutPrefix(s.config().Token.ValueString(), tokenPrefix); leased {
				if err := s.cloud().CheckLease(lease); err != nil {
					return err
				}
			}
			return work()
		})
	}
	if err != nil {
		diags.AddError("Cannot "+call.Op, err.Error())
	}
	return err == nil
}

// note records a call that also works where the cloud is not known yet.
func (s *session) note(ctx context.Context, diags *diag.Diagnostics, op, name, id string) {
	if s.cloud() != "" {
		s.do(ctx, diags, &cloud.Call{Op: op, Name: name, ID: id}, cloud.Faults{}, func() error { return nil })
	}
}

type fake struct{ *session }

func (fake) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "fake"
}

func (fake) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{
		"dir":           schema.StringAttribute{Optional: true},
		"region":        schema.StringAttribute{Optional: true},
		"token":         schema.StringAttribute{Optional: true, Sensitive: true},
		"defer_unknown": schema.BoolAttribute{Optional: true},
	}
}

func (fake) MetaSchema(_ context.Context, _ provider.MetaSchemaRequest, resp *provider.MetaSchemaResponse) {
	resp.Schema.Attributes = map[string]metaschema.Attribute{"label": metaschema.StringAttribute{Optional: true}}
}

func (f fake) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var config providerConfig
	resp.Diagnostics = req.Config.Get(ctx, &config)
	f.configured.Store(&config)
	f.note(ctx, &resp.Diagnostics, "configure", config.Region.ValueString(), "")
	if config.DeferUnknown.ValueBool() && req.ClientCapabilities.DeferralAllowed && !req.Config.Raw.IsFullyKnown() {
		resp.Deferred = &provider.Deferred{Reason: provider.DeferredReasonProviderConfigUnknown}
	}
}

func only[T any](part T) []func() T { return []func() T{func() T { return part }} }

func (f fake) Resources(context.Context) []func() resource.Resource {
	return only[resource.Resource](object(f))
}

func (f fake) DataSources(context.Context) []func() datasource.DataSource {
	return only[datasource.DataSource](objectData(f))
}

func (f fake) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return only[ephemeral.EphemeralResource](token(f))
}

func (f fake) ListResources(context.Context) []func() list.ListResource {
	return only[list.ListResource](object(f))
}

func (f fake) Actions(context.Context) []func() action.Action { return only[action.Action](notify(f)) }

func (fake) Functions(context.Context) []func() function.Function {
	return only[function.Function](join{})
}
