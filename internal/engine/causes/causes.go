// Package causes works out why each change of a plan is needed, from the plan and the static graph. It is pure.
package causes

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
	"loam/internal/value"
)

// argument is what a block sets for one attribute or nested block type.
type argument struct {
	links []config.Link
	place hcl.Range
}

type finder struct {
	graph     *config.Graph
	plan      *plan.Plan
	drift     map[addr.Object]*plan.Change
	arguments map[*config.Node]map[string]argument
	tracer
}

// Fill adds the direct causes to the changes of a plan that its maker still owns.
// Earlier returns what an earlier round of the same apply did to an object, or nil.
func Fill(g *config.Graph, p *plan.Plan, earlier func(addr.Object) *plan.Change) {
	f := &finder{graph: g, plan: p, drift: map[addr.Object]*plan.Change{}, arguments: map[*config.Node]map[string]argument{}}
	f.tracer = newTracer(p, earlier)
	for _, drift := range p.Drift {
		f.drift[drift.Addr] = drift
	}
	for _, change := range p.Changes.All() {
		if change.Action == plan.NoOp || change.Addr.Deposed != "" {
			continue
		}
		if node := g.Resource(change.Addr.Config()); node != nil {
			change.Causes = append(f.direct(node, change), change.Causes...)
		}
	}
}

func (f *finder) direct(node *config.Node, c *plan.Change) []plan.Cause {
	var names []string
	switch {
	case c.Action == plan.Create && f.drift[c.Addr] != nil:
		return []plan.Cause{{Kind: plan.CauseDrift}}
	case c.Reason == plan.ReplaceTainted:
		return []plan.Cause{{Kind: plan.CauseTaint}}
	case c.Reason == plan.ReplaceByRequest:
		return []plan.Cause{{Kind: plan.CauseRequest}}
	case c.Action.IsReplace():
		for _, path := range c.ReplacePaths {
			if name := firstAttribute(path); name != "" {
				names = append(names, name)
			}
		}
	case c.Action == plan.Update || c.Reason == plan.ReadConfigUnknown:
		for name := range c.After.Type().AttributeTypes() {
			if affects(c, name, c.Action == plan.Read) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	var causes, sideEffects []plan.Cause
	for _, name := range slices.Compact(names) {
		if cause := f.ofAttribute(node, c, name); cause.Kind == plan.CauseProvider {
			sideEffects = append(sideEffects, cause)
		} else {
			causes = append(causes, cause)
		}
	}
	if len(causes) == 0 && c.Action != plan.Read { // what the provider recomputes is a cause only where nothing else is
		return sideEffects
	}
	return causes
}

func (f *finder) ofAttribute(node *config.Node, c *plan.Change, name string) plan.Cause {
	written, isSet := f.argumentsOf(node)[name]
	after := attribute(c.After, name)
	cause := plan.Cause{Kind: plan.CauseEdit, Attribute: name, Place: cmp.Or(written.place, node.Range)}
	query := query{module: c.Addr.Module, key: c.Addr.Key, unknown: !after.IsWhollyKnown()}
	drift := f.drift[c.Addr]
	source := f.firstOf(written.links, query)
	switch {
	case drift != nil && affects(drift, name, false) && attribute(drift.Before, name).RawEquals(after):
		cause.Kind = plan.CauseDrift
	case source != nil && query.unknown:
		cause.Kind, cause.Source = plan.CauseUnknown, source.Addr.Instance
	case source != nil:
		cause.Kind, cause.Source = plan.CauseUpstream, source.Addr.Instance
	case drift != nil && affects(drift, name, false):
		cause.Kind = plan.CauseDrift
	case !isSet && query.unknown:
		cause.Kind = plan.CauseProvider
	}
	return cause
}

// argumentsOf gives each argument its links. One that reads each.* reads what for_each does.
func (f *finder) argumentsOf(node *config.Node) map[string]argument {
	if known, ok := f.arguments[node]; ok {
		return known
	}
	arguments := map[string]argument{}
	for name, refs := range config.ArgumentRefs(node.Resource.Body) {
		if slices.ContainsFunc(refs, func(ref addr.Ref) bool { return ref.Kind == addr.RefEach }) {
			elements, _ := config.ExprRefs(node.Resource.ForEach)
			refs = append(refs, elements...)
		}
		links := slices.DeleteFunc(slices.Clone(node.Links), func(link config.Link) bool {
			return !slices.ContainsFunc(refs, func(ref addr.Ref) bool { return ref.Range == link.Range })
		})
		arguments[name] = argument{links, diag.Locate(node.Resource.Body, node.Range, cty.GetAttrPath(name))}
	}
	f.arguments[node] = arguments
	return arguments
}

func firstAttribute(path cty.Path) string {
	if len(path) > 0 {
		if step, ok := path[0].(cty.GetAttrStep); ok {
			return step.Name
		}
	}
	return ""
}

// attribute returns an attribute without marks, null where the object or the attribute is missing.
func attribute(object cty.Value, name string) cty.Value {
	object, _ = object.Unmark()
	if object.IsNull() || !object.Type().IsObjectType() || !object.Type().HasAttribute(name) {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	v, _ := value.Unmark(object.GetAttr(name))
	return v
}

// affects reports whether a change makes an attribute unknown or, unless only that counts, different.
// The empty name stands for any attribute.
func affects(c *plan.Change, name string, onlyUnknown bool) bool {
	switch {
	case c.Action == plan.NoOp || c.After.IsNull():
		return false
	case name == "":
		names := slices.Collect(maps.Keys(c.After.Type().AttributeTypes()))
		return !onlyUnknown || slices.ContainsFunc(names, func(name string) bool { return affects(c, name, true) })
	}
	before, after := attribute(c.Before, name), attribute(c.After, name)
	return !after.IsWhollyKnown() || !onlyUnknown && !before.RawEquals(after) && (!before.IsNull() || !after.IsNull())
}
