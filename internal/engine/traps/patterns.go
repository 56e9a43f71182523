package traps

import (
	"slices"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/lang/config"
)

// UnmatchedPattern warns of an option's pattern that matches nothing in the configuration or the state. Planned says
// that the plan has each declared instance that could match. Otherwise a block may have any key.
func UnmatchedPattern(g *config.Graph, p *plan.Plan, option string, pattern addr.Pattern, planned bool) diag.List {
	known, where := instancesIn(p), "the configuration or the state"
	for _, d := range p.Changes.Deferred() {
		known = append(known, d.Addr)
	}
	declares := func(node *config.Node) bool {
		return node.Kind == config.ResourceNode && (pattern.Covers(node.AnyInstance()) || !planned && pattern.MayName(node.AnyInstance()))
	}
	if p.Mode == plan.Destroy { // what is only declared is neither destroyed nor spared
		where = "the state"
	} else if slices.ContainsFunc(g.Nodes, declares) {
		return nil
	}
	if slices.ContainsFunc(known, pattern.MayName) {
		return nil
	}
	return diag.Warnf(option+" matches nothing", "Nothing in %s matches %s. A pattern is matched from the start of an address, keys "+
		"included, as in module.web[*].aws_vpc.main. It ends where a name or a key does. "+
		`To see the addresses, run "loam state list".`, where, pattern)
}

// instancesIn lists those that are stored, at their old and new addresses, or planned.
func instancesIn(p *plan.Plan) (all []addr.Instance) {
	for _, entry := range slices.Concat(p.Previous.All(), p.Prior.All()) {
		all = append(all, entry.Addr.Instance)
	}
	for _, change := range p.Changes.All() {
		all = append(all, change.Addr.Instance)
	}
	return all
}
