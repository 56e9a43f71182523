package main

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"loam/internal/test/testprovider/cloud"
)

// objectData is the data source fake_object.
type objectData struct{ *session }

func (objectData) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "fake_object"
}

func (objectData) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{
		"id":       schema.StringAttribute{Optional: true, Computed: true},
		"name":     schema.StringAttribute{Optional: true, Computed: true},
		"parents":  schema.ListAttribute{Computed: true, ElementType: types.StringType},
		"size":     schema.Int64Attribute{Computed: true},
		"tags":     schema.MapAttribute{Computed: true, ElementType: types.StringType},
		"secret":   schema.StringAttribute{Computed: true, Sensitive: true},
		"revision": schema.Int64Attribute{Computed: true},
	}
}

func (d objectData) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	call := &cloud.Call{Op: "data", Name: text(ctx, req.Config, "name").ValueString(), ID: text(ctx, req.Config, "id").ValueString()}
	d.do(ctx, &resp.Diagnostics, call, cloud.Faults{}, func() error {
		objects, err := d.cloud().Objects()
		if err != nil {
			return err
		}
		for _, o := range objects {
			if o.ID != call.ID && (call.ID != "" || o.Name != call.Name) {
				continue
			}
			for name, v := range map[string]any{
				"id": o.ID, "name": o.Name, "parents": o.Parents, "size": o.Size, "tags": o.Tags, "secret": o.Secret,
				"revision": o.Revision,
			} {
				resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root(name), v)...)
			}
			return nil
		}
		return fmt.Errorf("%w: %s", cloud.ErrNotFound, call.ID+call.Name)
	})
}
