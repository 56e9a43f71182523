package builtin

import (
	"context"
	"errors"
	"maps"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/provider"
	"loam/internal/provider/schema"
	"loam/internal/state"
	"loam/internal/value"
)

const remoteStateType = "terraform_remote_state"

// StateReader reads another configuration's state, without locking it. It returns nil where none is stored.
// The config is an object, perhaps empty. An error that is a diag.List is reported as it is.
type StateReader func(ctx context.Context, backendType string, config cty.Value, workspace string) (*state.State, error)

func remoteStateSchema() *schema.Resource {
	about := func(text string) schema.Doc { return schema.Doc{Description: text, Markdown: true} }
	return &schema.Resource{Block: &schema.Block{Attributes: map[string]*schema.Attribute{
		"backend": {Type: cty.String, Required: true, Doc: about("The type of the backend that holds the state, such as `s3`.")},
		"config": {Type: cty.DynamicPseudoType, Optional: true, Doc: about("The arguments of a `backend` block of that type, " +
			"as an object.")},
		"defaults":  {Type: cty.DynamicPseudoType, Optional: true, Doc: about("Values for outputs that the state lacks.")},
		"workspace": {Type: cty.String, Optional: true, Doc: about("The workspace to read, if not `default`.")},
		"outputs":   {Type: cty.DynamicPseudoType, Computed: true, Doc: about("The state's root outputs, as an object.")},
	}}}
}

func validateRemoteState(config cty.Value) (diags diag.List) {
	if !isObjectLike(config.GetAttr("config")) {
		diags = blame("config", diag.Errorf("Invalid backend configuration", "The backend's configuration must be given as an object."))
	}
	if !isObjectLike(config.GetAttr("defaults")) {
		diags = append(diags, blame("defaults", diag.Errorf("Invalid default values",
			"Write the defaults as an object, with an attribute for each output."))...)
	}
	if !config.GetAttr("outputs").IsNull() {
		diags = append(diags, blame("outputs", diag.Errorf("Invalid configuration",
			`The attribute "outputs" is read-only. Use "defaults".`))...)
	}
	return diags
}

func isObjectLike(v cty.Value) bool {
	return v.IsNull() || v.Type() == cty.DynamicPseudoType || v.Type().IsObjectType() || v.Type().IsMapType()
}

// entries returns a map of the caller's own, for null too.
func entries(v cty.Value) map[string]cty.Value {
	all := map[string]cty.Value{}
	if !v.IsNull() {
		maps.Copy(all, v.AsValueMap())
	}
	return all
}

// ReadData marks the outputs that are secret upstream as value.Hidden: the only marks that any provider returns.
func (c *client) ReadData(ctx context.Context, r provider.DataRequest) (provider.Reply, diag.List) {
	if diags := validateRemoteState(r.Config); diags.HasErrors() {
		return provider.Reply{}, diags
	}
	result := r.Config.AsValueMap()
	if result["backend"].IsNull() {
		return provider.Reply{}, blame("backend", diag.Errorf("Invalid backend configuration", "The backend's type must not be null."))
	}
	workspace := "default"
	if !result["workspace"].IsNull() {
		workspace = result["workspace"].AsString()
	}
	if workspace == "" {
		if result["backend"].AsString() != "local" {
			return provider.Reply{}, blame("workspace", diag.Errorf("Invalid workspace name",
				`Only the local backend takes an empty name for the default workspace. Write "default", or null.`))
		}
		workspace = "default"
	}
	upstream, err := c.read(ctx, result["backend"].AsString(), cty.ObjectVal(entries(result["config"])), workspace)
	if diags, ok := errors.AsType[diag.List](err); ok {
		return provider.Reply{}, diags
	} else if err != nil {
		return provider.Reply{}, blame("backend", diag.FromError("Unable to read remote state", err))
	}
	if upstream == nil {
		return provider.Reply{}, blame("workspace", diag.Errorf("Unable to find remote state",
			"That backend holds no state for this workspace. Apply that configuration first, or check config and workspace."))
	}
	outputs := entries(result["defaults"])
	if result["defaults"].IsNull() { // the references store it without a type
		result["defaults"] = cty.NullVal(cty.DynamicPseudoType)
	}
	for name, output := range upstream.Outputs {
		outputs[name] = output.Value
		if output.Sensitive || output.Hidden {
			outputs[name] = output.Value.Mark(value.Hidden)
		}
	}
	result["outputs"] = cty.ObjectVal(outputs)
	return reply(cty.ObjectVal(result)), nil
}
