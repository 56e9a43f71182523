package engine

import (
	"context"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/eval"
	"loam/internal/engine/event"
	"loam/internal/engine/genconfig"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/provider"
	"loam/internal/state"
	"loam/internal/value"
)

const defaultListLimit = 100

// Query runs the list blocks. It evaluates only what they depend on, and only refreshes managed resources.
func (e *Engine) Query(ctx context.Context, previous *state.State, inputs Inputs, generateConfig bool) (*plan.Plan, diag.List) {
	return e.Plan(ctx, previous, PlanRequest{Options: plan.Options{Mode: plan.Query}, Inputs: inputs, GenerateConfig: generateConfig})
}

// lister runs list blocks.
type lister struct {
	*run
	changes   *plan.Changes
	state     *state.State
	generates bool
}

func (p *lister) list(b *eval.Block) ([]cty.Value, eval.Status) {
	if !b.Known() {
		p.report(diag.ErrorAt(b.Node.Range, "Invalid "+string(b.Repeat)+" argument",
			"The value is not known. %s", p.applyFirst(b.Node, p.state)))
		return nil, failure
	}
	for _, key := range b.Keys {
		at, ok := p.providerOf(b, key)
		if !ok {
			return nil, failure
		}
		settings, _, ok := p.providerSettings(at)
		if !ok || !settings.IsWhollyKnown() && !p.report(p.unknownProvider(at, p.state)) {
			return nil, failure
		}
	}
	return p.each(b, p.listInstance)
}

func (r *run) unknownProvider(at addr.ProviderConfig, s *state.State) diag.List {
	node := r.graph.Provider(at)
	return diag.ErrorAt(node.Range, "Provider configuration is not known",
		"The configuration of %s depends on values that are not known. %s", at, r.applyFirst(node, s))
}

// applyFirst names the resources upstream of a node that have no object yet.
func (r *run) applyFirst(node *config.Node, s *state.State) string {
	exists := map[addr.ConfigResource]bool{}
	for _, resource := range s.Resources() {
		exists[resource.Config()] = true
	}
	var missing, flags []string
	for _, dep := range r.graph.Dependencies(node) {
		if dep.Mode == addr.Managed && !exists[dep] {
			missing, flags = append(missing, dep.String()), append(flags, "-target="+dep.String())
		}
	}
	if len(missing) == 0 {
		return "Use values that are known before apply."
	}
	return "Apply " + strings.Join(missing, ", ") + " first:\n  loam apply " + strings.Join(flags, " ")
}

// listArgument evaluates include_resource or limit.
func (p *lister) listArgument(i *instance, source *hcl.Expression, name string, fallback cty.Value) (cty.Value, bool) {
	if *source == nil {
		return fallback, true
	}
	v, diags := i.block.Evaluate(source, i.Addr.Key)
	if !p.report(diags) {
		return cty.NilVal, false
	}
	v, _ = v.UnmarkDeep()
	v, err := convert.Convert(v, fallback.Type())
	if err != nil || !v.IsKnown() || v.IsNull() || v.Type() == cty.Number && (!v.AsBigFloat().IsInt() || v.AsBigFloat().Sign() <= 0) {
		want := map[cty.Type]string{cty.Bool: "true or false", cty.Number: "a whole number above zero"}[fallback.Type()]
		return cty.NilVal, p.report(diag.ErrorAt((*source).Range(), "Invalid "+name+" argument", "The value must be known, and %s.", want))
	}
	return v, true
}

func (p *lister) listInstance(i *instance) (cty.Value, eval.Status) {
	settings, ok := i.config()
	include, includeOK := p.listArgument(i, &i.node.Resource.IncludeResource, "include_resource", cty.False)
	limit, limitOK := p.listArgument(i, &i.node.Resource.Limit, "limit", cty.NumberIntVal(defaultListLimit))
	if !ok || !includeOK || !limitOK {
		return cty.NilVal, failure
	}
	request := provider.ListRequest{Type: i.Addr.Type, IncludeResource: include.True() || p.generates}
	request.Limit, _ = limit.AsBigFloat().Int64()
	request.Config, _ = value.Unmark(settings)
	if !request.Config.IsWhollyKnown() {
		i.report(diag.Errorf("List configuration is not known", "%s", p.applyFirst(i.node, p.state)))
		return cty.NilVal, failure
	}
	check := provider.ValidateRequest{Mode: addr.List, Type: request.Type, Config: request.Config, IncludeResource: include, Limit: limit}
	if !i.report(i.Client.Validate(p.calls, check)) {
		return cty.NilVal, failure
	}

	var results []cty.Value
	var all diag.List
	done := p.track(i.work(event.List), cty.NilVal)
	for found, diags := range i.Client.List(p.ctx, request) {
		all = append(all, diags...)
		if found.Identity != cty.NilVal {
			results = append(results, p.recordFound(i, found, len(results), include.True()))
		}
		if diags.HasErrors() || int64(len(results)) == request.Limit {
			break
		}
	}
	done(cty.NilVal, all)
	listed := cty.ObjectVal(map[string]cty.Value{"data": cty.TupleVal(results), "config": settings})
	return listed, eval.Status{Failed: !i.report(redact(all, settings))}
}

// recordFound reports one result, and returns it as expressions see it.
func (p *lister) recordFound(list *instance, found provider.Found, position int, included bool) cty.Value {
	name := list.Addr.Name + "_"
	if !list.Addr.Key.IsNone() {
		name += strconv.Itoa(list.block.Index(list.Addr.Key)) + "_"
	}
	managed := list.Resource
	managed.Addr = addr.Resource{Type: list.Addr.Type, Name: name + strconv.Itoa(position)}.In(addr.ModuleInstance{}).At(addr.Key{})
	managed.Schema = p.schemas.Resource(list.Provider.Provider, managed.Addr.Resource)

	result := &plan.Found{
		List: list.Addr, Provider: list.Provider, DisplayName: found.DisplayName, Identity: found.Identity,
		IdentityVersion: managed.Schema.IdentityVersion,
	}
	attributes := map[string]cty.Value{"display_name": cty.StringVal(found.DisplayName), "identity": found.Identity}
	if found.Value != cty.NilVal && !found.Value.IsNull() {
		marked := value.Marks{Sensitive: managed.Schema.Block.SensitivePaths(found.Value)}.Apply(found.Value)
		if included {
			result.Value, attributes["state"] = marked, marked
		}
		if p.generates {
			via := providerArgument(list.node.Resource.Provider, list.Addr.Type)
			var diags diag.List
			result.GeneratedConfig, _, diags = genconfig.Resource(p.calls, managed, via, marked)
			result.GeneratedImport = genconfig.Import(managed.Addr, via, found.Identity)
			list.report(diag.AsWarnings(diags))
		}
	}
	p.changes.AddFound(result)
	p.emit(event.Found{Found: result})
	return cty.ObjectVal(attributes)
}
