package project

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/engine/lifecycle"
	"loam/internal/engine/plan"
	"loam/internal/value"
)

// redactorOf takes the secrets of a JSON plan out of what a program has made of it.
func (r *run) redactorOf(p *plan.Plan) *strings.Replacer {
	secrets := slices.Concat(r.secretsOfObjects(p), r.secretsOfModules(p))
	for _, key := range p.Prior.HiddenKeys {
		secrets = append(secrets, cty.StringVal(key))
	}
	var spellings []cty.Value
	for _, secret := range secrets {
		plain, _ := secret.UnmarkDeep()
		for _, part := range cty.DeepValues(plain) {
			if part.Type() == cty.Number && part.IsKnown() && !part.IsNull() {
				spellings = append(spellings, cty.StringVal(part.AsBigFloat().Text('f', -1)))
			}
		}
	}
	for _, text := range slices.Compact(slices.Sorted(slices.Values(value.Strings(secrets)))) {
		encoded, _ := json.Marshal(text) // a string always marshals
		spellings = append(spellings, cty.StringVal(text), cty.StringVal(string(encoded[1:len(encoded)-1])))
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
			if v.Sensitive || v.Ephemeral {
				secrets = append(secrets, v.Default)
			}
			if v.Sensitive && module == r.tree {
				secrets = append(secrets, p.Variables[name])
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
	return slices.DeleteFunc(secrets, func(v cty.Value) bool { return v == cty.NilVal })
}
