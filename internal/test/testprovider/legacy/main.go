// Legacy is the test provider loam.test/loam/legacy, on SDKv2 and protocol 5, with that SDK's loose type system.
// Its things exist only in the state.
//
//	resource "legacy_thing" "a" {
//	  name  = "a"           # a change forces replacement; the id is "thing-a"
//	  size  = 3             # optional and computed: 1
//	  note  = "Hi"          # planned and stored in lower case, which only a legacy provider may do
//	  tags  = { k = "v" }
//	  ports = [80, 443]     # a set
//	  disk { gb = 10 }      # a list of at most one block; kind defaults to "ssd"
//	  rule { port = 80 }    # a set of blocks; label is computed
//	  route { to = "x" }    # an attribute that takes blocks; route = [] clears it
//	  password_wo = "p"     # write-only
//	  colour      = "red"   # deprecated
//	  timeouts { create = "1m" }  # travels as private data
//	}
//	data "legacy_thing" "d" { name = "a" }  # gives id
//
// A thing is imported by its id. The schema's version is 1. In version 0, whether stored as JSON
// or as a flatmap, a thing had only id, tags, ports and a title, which is now its name.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"
)

const idPrefix = "thing-"

type fields = map[string]*schema.Schema

func main() {
	plugin.Serve(&plugin.ServeOpts{ProviderAddr: "loam.test/loam/legacy", ProviderFunc: func() *schema.Provider {
		return &schema.Provider{
			Schema:       fields{"region": {Type: schema.TypeString, Optional: true, Default: "north"}},
			ResourcesMap: map[string]*schema.Resource{"legacy_thing": thing()},
			DataSourcesMap: map[string]*schema.Resource{"legacy_thing": {
				Schema:      fields{"name": {Type: schema.TypeString, Required: true}},
				ReadContext: identify,
			}},
		}
	}})
}

func thing() *schema.Resource {
	return &schema.Resource{
		Schema: fields{
			"name":  {Type: schema.TypeString, Required: true, ForceNew: true},
			"size":  {Type: schema.TypeInt, Optional: true, Computed: true},
			"note":  {Type: schema.TypeString, Optional: true, StateFunc: func(v any) string { return strings.ToLower(v.(string)) }},
			"tags":  {Type: schema.TypeMap, Optional: true, Elem: &schema.Schema{Type: schema.TypeString}},
			"ports": {Type: schema.TypeSet, Optional: true, Elem: &schema.Schema{Type: schema.TypeInt}},
			"disk": {Type: schema.TypeList, Optional: true, MaxItems: 1, Elem: &schema.Resource{Schema: fields{
				"gb":   {Type: schema.TypeInt, Required: true},
				"kind": {Type: schema.TypeString, Optional: true, Default: "ssd"},
			}}},
			"rule": {Type: schema.TypeSet, Optional: true, Elem: &schema.Resource{Schema: fields{
				"port":  {Type: schema.TypeInt, Required: true},
				"label": {Type: schema.TypeString, Computed: true},
			}}},
			"route": {Type: schema.TypeSet, Optional: true, Computed: true, ConfigMode: schema.SchemaConfigModeAttr,
				Elem: &schema.Resource{Schema: fields{
					"to":  {Type: schema.TypeString, Required: true},
					"via": {Type: schema.TypeString, Optional: true},
				}}},
			"password_wo": {Type: schema.TypeString, Optional: true, WriteOnly: true},
			"colour":      {Type: schema.TypeString, Optional: true, Deprecated: "Things are grey now."},
		},
		SchemaVersion: 1,
		StateUpgraders: []schema.StateUpgrader{{
			Type: cty.Object(map[string]cty.Type{
				"id": cty.String, "title": cty.String, "tags": cty.Map(cty.String), "ports": cty.Set(cty.Number),
			}),
			Upgrade: func(_ context.Context, old map[string]any, _ any) (map[string]any, error) {
				old["name"] = old["title"]
				delete(old, "title")
				return old, nil
			},
		}},
		Timeouts: &schema.ResourceTimeout{Create: new(time.Minute)},
		Importer: &schema.ResourceImporter{StateContext: schema.ImportStatePassthroughContext},
		CreateContext: func(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
			return append(identify(ctx, d, meta), read(ctx, d, meta)...)
		},
		ReadContext:   read,
		UpdateContext: read,
		DeleteContext: schema.NoopContext,
	}
}

func identify(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
	d.SetId(idPrefix + d.Get("name").(string))
	return nil
}

func read(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
	name, exists := strings.CutPrefix(d.Id(), idPrefix)
	if !exists {
		d.SetId("")
		return nil
	}
	rules := d.Get("rule").(*schema.Set).List()
	for _, rule := range rules {
		rule := rule.(map[string]any)
		rule["label"] = fmt.Sprint("port-", rule["port"])
	}
	size := cmp.Or(d.Get("size").(int), 1)
	return diag.FromErr(errors.Join(d.Set("name", name), d.Set("size", size), d.Set("rule", rules), d.Set("route", d.Get("route"))))
}
