package sim

import (
	"cmp"
	"context"
	"errors"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

type fields = map[string]*schema.Schema

// old is one configuration of the provider old. Its old_item and old_lookup are like sim's, but for nested
// attributes; route is an attribute that takes blocks.
type old struct {
	world  *World
	region string
}

// NewOld returns the provider old.
func NewOld(w *World) tfprotov5.ProviderServer {
	o := &old{world: w}
	name := &schema.Schema{Type: schema.TypeString, Required: true, ForceNew: true}
	note := &schema.Schema{Type: schema.TypeString, Optional: true}
	secret := &schema.Schema{Type: schema.TypeString, Optional: true, Sensitive: true}
	token := &schema.Schema{Type: schema.TypeString, Computed: true, Sensitive: true}
	zone := &schema.Schema{Type: schema.TypeString, Optional: true, Computed: true}
	texts := func(kind schema.ValueType) *schema.Schema {
		return &schema.Schema{Type: kind, Optional: true, Elem: &schema.Schema{Type: schema.TypeString}}
	}
	block := func(kind schema.ValueType, most int, inside fields) *schema.Schema {
		return &schema.Schema{Type: kind, Optional: true, MaxItems: most, Elem: &schema.Resource{Schema: inside}}
	}
	rule := block(schema.TypeList, 0, fields{
		"note": note, "secret": secret, "zone": zone, "match": block(schema.TypeSet, 0, fields{"note": note}),
	})
	route := block(schema.TypeSet, 0, fields{"note": note, "secret": note})
	route.Computed, route.ConfigMode = true, schema.SchemaConfigModeAttr
	return schema.NewGRPCProviderServer(&schema.Provider{
		Schema:               fields{"region": note, "secret": secret},
		ConfigureContextFunc: o.configure,
		ResourcesMap: map[string]*schema.Resource{"old_item": {
			Schema: fields{
				"name": name, "note": note, "secret": secret, "token": token, "zone": zone, "rule": rule, "route": route,
				"tags": texts(schema.TypeMap), "links": texts(schema.TypeList), "groups": texts(schema.TypeSet),
				"key_wo": {Type: schema.TypeString, Optional: true, WriteOnly: true},
				"serial": {Type: schema.TypeInt, Computed: true},
				"size":   {Type: schema.TypeInt, Optional: true, ForceNew: true},
				"grant":  block(schema.TypeSet, 0, fields{"note": note, "secret": secret}),
				"limits": block(schema.TypeList, 1, fields{"note": note, "zone": zone}),
			},
			Importer:      &schema.ResourceImporter{StateContext: schema.ImportStatePassthroughContext},
			CustomizeDiff: o.diff, CreateContext: o.create, ReadContext: o.read, UpdateContext: o.update, DeleteContext: o.delete,
		}},
		DataSourcesMap: map[string]*schema.Resource{"old_lookup": {
			Schema:      fields{"name": name, "note": note, "token": token, "zone": zone, "rule": rule},
			ReadContext: o.lookUp,
		}},
	})
}

func (o *old) configure(_ context.Context, d *schema.ResourceData) (any, diag.Diagnostics) {
	o.region = d.Get("region").(string)
	return nil, nil
}

func (o *old) diff(_ context.Context, d *schema.ResourceDiff, _ any) error {
	if d.HasChanges("note", "tags") {
		return d.SetNewComputed("serial")
	}
	return nil
}

func (o *old) call(verb, id string, mishap Mishap, d *schema.ResourceData) error {
	key := ""
	if v, _ := d.GetRawConfigAt(cty.GetAttrPath("key_wo")); v.IsKnown() && !v.IsNull() {
		key = v.AsString()
	}
	o.world.record("%s %s region=%s key=%s", verb, id, o.region, key)
	return o.world.failure(mishap, d.Get("name").(string))
}

func (o *old) create(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
	name := d.Get("name").(string)
	id := o.world.newID(name)
	if err := o.call("create", id, FailCreate, d); err != nil {
		return diag.FromErr(err)
	}
	d.SetId(id)
	return diag.FromErr(errors.Join(fill(d), d.Set("serial", o.world.Step), o.world.failure(FailAfter, name)))
}

func fill(d *schema.ResourceData) error {
	return errors.Join(d.Set("token", secretOf(d.Id())), d.Set("zone", cmp.Or(d.Get("zone").(string), "home")))
}

func (o *old) read(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
	name, exists := o.world.find(d.Id())
	err := errors.Join(o.world.failure(FailRead, name), d.Set("name", name), d.Set("serial", d.Get("serial")), fill(d))
	if note, drifted := o.world.drifted(name, d.Get("serial").(int)); !exists {
		d.SetId("")
	} else if drifted {
		err = errors.Join(err, d.Set("note", note), d.Set("tags", map[string]string{"a": note}))
	}
	return diag.FromErr(err)
}

func (o *old) update(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
	err := o.call("update", d.Id(), FailUpdate, d)
	d.Partial(err != nil)
	if err == nil && !d.GetRawPlan().GetAttr("serial").IsKnown() {
		err = d.Set("serial", o.world.Step)
	}
	return diag.FromErr(err)
}

func (o *old) delete(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
	return diag.FromErr(o.call("delete", d.Id(), FailDelete, d))
}

func (o *old) lookUp(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
	name := d.Get("name").(string)
	d.SetId(o.world.lookUp(name, d.Get("note").(string), o.region))
	return diag.FromErr(errors.Join(fill(d), o.world.failure(FailRead, name)))
}
