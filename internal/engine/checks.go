package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/eval"
	"loam/internal/lang/config"
	"loam/internal/state"
)

// checkLog gathers the outcomes of conditions in one phase.
type checkLog struct {
	mu       sync.Mutex
	outcomes map[*config.Node]map[string]eval.Outcome // by object address
	pending  diag.List
}

func checkKind(node *config.Node) state.CheckKind {
	switch {
	case node.Kind == config.ValidationNode:
		return state.CheckVariable
	case node.Kind == config.CheckNode:
		return state.CheckBlock
	case node.Kind == config.OutputNode && len(node.Output.Preconditions) > 0:
		return state.CheckOutput
	case node.Kind == config.ResourceNode && len(node.Resource.Preconditions)+len(node.Resource.Postconditions) > 0:
		return state.CheckResource
	}
	return ""
}

// expanded notes that a block was reached, so that it passes if it has no instances.
func (l *checkLog) expanded(node *config.Node) {
	if checkKind(node) != "" {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.of(node)
	}
}

func (l *checkLog) of(node *config.Node) map[string]eval.Outcome {
	if l.outcomes == nil {
		l.outcomes = map[*config.Node]map[string]eval.Outcome{}
	}
	if l.outcomes[node] == nil {
		l.outcomes[node] = map[string]eval.Outcome{}
	}
	return l.outcomes[node]
}

func (l *checkLog) record(outcome eval.Outcome) {
	if !outcome.Module.IsKnown() || outcome.Key.Kind == addr.KeyUnknown {
		return
	}
	object := strings.TrimPrefix(outcome.Module.String()+"."+outcome.Node.Name+outcome.Key.String(), ".")
	l.mu.Lock()
	defer l.mu.Unlock()
	earlier := l.of(outcome.Node)[object]
	if earlier.Verdict != eval.Fail { // else the check's data source could not be read, which says it all
		l.pending = append(l.pending, outcome.Pending...)
	}
	outcome.Verdict, outcome.Failures = max(outcome.Verdict, earlier.Verdict), append(earlier.Failures, outcome.Failures...)
	l.of(outcome.Node)[object] = outcome
}

// results lists every block with conditions. An object that this phase did not check keeps its earlier result.
func (l *checkLog) results(g *config.Graph, earlier []state.Check) []state.Check {
	statuses := []state.CheckStatus{
		eval.Pass: state.CheckPass, eval.Unknown: state.CheckUnknown, eval.Fail: state.CheckFail, eval.Error: state.CheckError,
	}
	before := map[string]state.Check{}
	for _, check := range earlier {
		before[check.Addr] = check
	}
	var checks []state.Check
	for _, node := range g.Nodes {
		check := state.Check{Kind: checkKind(node)}
		if check.Kind == "" {
			continue
		}
		check.Addr, check.Status = node.String(), state.CheckUnknown
		objects := map[string]state.CheckObject{}
		for _, object := range before[check.Addr].Objects {
			objects[object.Addr] = object
		}
		for object, outcome := range l.outcomes[node] {
			objects[object] = state.CheckObject{Addr: object, Status: statuses[outcome.Verdict], Failures: outcome.Failures}
		}
		if l.outcomes[node] != nil || len(objects) > 0 || before[check.Addr].Status == state.CheckPass {
			worst := 0
			for _, name := range slices.Sorted(maps.Keys(objects)) {
				check.Objects, worst = append(check.Objects, objects[name]), max(worst, slices.Index(statuses, objects[name].Status))
			}
			check.Status = statuses[worst]
		}
		checks = append(checks, check)
	}
	slices.SortFunc(checks, func(a, b state.Check) int { return cmp.Compare(a.Addr, b.Addr) })
	return checks
}

// passAll deals with a module that has no instances.
func (l *checkLog) passAll(module *config.Namespace, selected config.NodeSet) {
	for _, node := range module.Nodes {
		if selected.Has(node) {
			l.expanded(node)
		}
	}
}
