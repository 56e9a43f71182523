package moves

import (
	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/lang/config"
)

// end is one end of a statement, placed in the configuration.
type end struct {
	in     *config.Namespace
	target addr.Target
	whole  bool
}

// checkStatements finds the mistakes that show without a state.
func (r *Result) checkStatements() diag.List {
	var diags diag.List
	leaving, arriving := map[end]*statement{}, map[end]*statement{}
	for _, s := range r.statements {
		from, to := end{s.in, s.From, s.whole}, end{s.in, s.To, s.whole}
		if from == to {
			diags = append(diags, diag.ErrorAt(s.Range, "Redundant move statement", "This block moves %s to itself. Remove it.", s.From)...)
			continue
		}
		if other := leaving[from]; other != nil && other.To != s.To {
			diags = append(diags, diag.ErrorAt(s.Range, "Ambiguous move statements",
				"The block at %s moves %s to %s. It can have only one destination.", other.Range, s.From, other.To)...)
		}
		if other := arriving[to]; other != nil && other.From != s.From {
			diags = append(diags, diag.ErrorAt(s.Range, "Ambiguous move statements",
				"The block at %s moves %s to %s. It can have only one source.", other.Range, other.From, s.To)...)
		}
		leaving[from], arriving[to] = s, s
	}
	seen := map[*statement]bool{}
	for _, start := range r.statements {
		s := start
		for s != nil && !seen[s] {
			seen[s] = true
			s = leaving[end{s.in, s.To, s.whole}]
			if s == start {
				diags = append(diags, diag.ErrorAt(s.Range, "Cyclic dependency in move statements",
					"The moves that start at %s lead back to it. Remove one of them.", s.From)...)
			}
		}
	}
	return diags
}

// Declarations tells what the configuration declares, now that its expansions are known.
type Declarations interface {
	Instances(*config.Namespace) []addr.ModuleInstance
	HasModule(addr.ModuleInstance) bool
	HasInstance(addr.Instance) bool
}

// Check reports the moved blocks whose source is still declared.
func (r *Result) Check(declared Declarations) diag.List {
	var diags diag.List
	for _, s := range r.statements {
		static := s.static(s.From)
		if r.graph.Namespace(static.Module) == nil || !s.From.IsModule() && r.graph.Resource(static) == nil {
			continue
		}
		for _, base := range declared.Instances(s.in) {
			from := s.From
			from.Module = base.Descend(from.Module.Calls())
			var exists bool
			switch {
			case from.IsModule() && s.whole:
				exists = declared.HasModule(from.Module.Parent())
			case from.IsModule() || s.whole:
				exists = declared.HasModule(from.Module)
			default:
				exists = declared.HasInstance(from.Instance())
			}
			if exists {
				diags = append(diags, diag.ErrorAt(s.Range, "Moved object still exists",
					"This block moves %s to %s, but %[1]s is still declared. Change that declaration, or remove this block.",
					s.From, s.To)...)
				break
			}
		}
	}
	return diags
}
