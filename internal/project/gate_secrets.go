package project

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/engine/lifecycle"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/provider/schema"
	"loam/internal/value"
)

// redactorOf takes the secrets of a JSON plan out of what a program has made of it.
func (r *run) redactorOf(p *plan.Plan) *strings.Replacer {
	secrets := slices.Concat(r.secretsOfObjects(p), r.secretsOfModules(p), r.secretsInCode())
	secrets = slices.DeleteFunc(secrets, func(v cty.Value) bool { return v == cty.NilVal })
	for _, key := range p.Prior.HiddenKeys {
		secrets = append(secrets, cty.StringVal(key))
	}
	var spellings []cty.Value
	texts := value.Strings(secrets)
	for _, secret := range secrets {
		plain, _ := secret.UnmarkDeep()
		for _, part := range cty.DeepValues(plain) {
			switch ty := part.Type(); {
			case !part.IsKnown() || part.IsNull():
			case ty == cty.Number:
				spellings = append(spellings, cty.StringVal(part.AsBigFloat().Text('f', -1)))
			case ty.IsMapType() || ty.IsObjectType():
				texts = slices.AppendSeq(texts, maps.Keys(part.AsValueMap()))
			}
		}
	}
	escape := func(text string) string {
		encoded, _ := json.Marshal(text) // a string always marshals
		return string(encoded[1 : len(encoded)-1])
	}
	for _, text := range slices.Compact(slices.Sorted(slices.Values(texts))) {
		// A message may quote the JSON plan, and be printed as JSON in turn.
		spellings = append(spellings, cty.StringVal(text), cty.StringVal(escape(text)), cty.StringVal(escape(escape(text))))
		for line := range strings.Lines(text) { // a report may indent it
			spellings = append(spellings, cty.StringVal(strings.TrimSpace(line)))
		}
	}
	return value.Redactor(spellings)
}

func (r *run) secretsOfObjects(p *plan.Plan) (secrets []cty.Value) {
	add := func(values ...cty.Value) {
		for _, v := range values {
			if v != cty.NilVal {
				secrets = append(secrets, value.Marked(v)...)
			}
		}
	}
	for _, c := range slices.Concat(p.Changes.All(), p.Drift) {
		add(c.Before, c.After)
	}
	for _, d := range p.Changes.Deferred() {
		add(d.Before, d.Preview)
	}
	for _, invocation := range p.Changes.Invocations() {
		add(invocation.Config)
	}
	for _, entry := range p.Prior.All() {
		declared := r.schemas.Resource(entry.Provider.Provider, entry.Addr.Resource)
		add(lifecycle.Resource{Addr: entry.Addr.Instance, Provider: entry.Provider, Schema: declared}.AsStored(entry.Object))
	}
	return secrets
}

// secretsOfModules returns those of variables and outputs.
func (r *run) secretsOfModules(p *plan.Plan) (secrets []cty.Value) {
	for _, module := range r.tree.All() {
		for name, v := range module.Variables {
			switch {
			case !v.Sensitive && !v.Ephemeral:
			case module == r.tree:
				secrets = append(secrets, v.Default, p.Variables[name], r.inputs[name].Value)
			default:
				secrets = append(secrets, v.Default, constant(module.Call.Arguments[name]))
			}
		}
	}
	for _, o := range p.Changes.Outputs() {
		if o.Sensitive || o.WasSensitive || o.Hidden {
			secrets = append(secrets, o.Before, o.After)
		}
	}
	for _, o := range p.Prior.Outputs {
		if o.Sensitive || o.Hidden {
			secrets = append(secrets, o.Value)
		}
	}
	return secrets
}

// secretsInCode returns the literals of sensitive and write-only arguments, which the JSON plan's configuration spells out.
func (r *run) secretsInCode() (secrets []cty.Value) {
	graph, _ := r.engine.Graph() // planning has reported on it
	for _, node := range graph.Nodes {
		if node.Kind == config.ResourceNode {
			if declared := r.schemas.Resource(node.Binding.Config.Provider, node.Resource.Addr); declared != nil {
				secrets = append(secrets, secretLiterals(node.Resource.Body, declared.Block)...)
			}
		}
	}
	for _, module := range r.tree.All() {
		for local, block := range module.Providers {
			if required := module.Module.Requirements[local.Name]; required != nil && r.schemas[required.Provider] != nil {
				secrets = append(secrets, secretLiterals(block.Body, r.schemas[required.Provider].Config)...)
			}
		}
	}
	return secrets
}

func secretLiterals(body hcl.Body, block *schema.Block) (secrets []cty.Value) {
	content := block.StaticContent(body)
	for name, argument := range content.Attributes {
		secrets = append(secrets, secretParts(constant(argument), block.Attributes[name])...)
	}
	for _, written := range content.Blocks {
		nested := block.Blocks[written.Type]
		if nested == nil {
			nested = block.Attributes[written.Type].Objects()
		}
		secrets = append(secrets, secretLiterals(written.Body, nested.Block)...)
	}
	return secrets
}

// secretParts takes a value that has not been converted to the attribute's type.
func secretParts(v cty.Value, attribute *schema.Attribute) (secrets []cty.Value) {
	if attribute.Sensitive || attribute.WriteOnly {
		return []cty.Value{v}
	} else if attribute.Nested == nil {
		return nil
	}
	for _, part := range cty.DeepValues(v) {
		for name, inner := range attribute.Nested.Block.Attributes {
			if part.Type().IsObjectType() && part.Type().HasAttribute(name) && !part.IsNull() {
				secrets = append(secrets, secretParts(part.GetAttr(name), inner)...)
			}
		}
	}
	return secrets
}

// constant is unknown where there is no argument, or where it needs a scope.
func constant(argument *hcl.Attribute) cty.Value {
	if argument != nil {
		if v, diags := argument.Expr.Value(nil); !diags.HasErrors() {
			return v
		}
	}
	return cty.DynamicVal
}
