package layout

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"loam/internal/diag"
	"loam/internal/project"
	"loam/internal/state/backend"
)

// Survey returns the layout with its places and edges. With fetch, it downloads the modules that are missing.
// What is wrong with one root is no error of the whole.
func (l *Layout) Survey(ctx context.Context, fetch bool) (*Layout, diag.List) {
	return l.Surveyed(ctx, SurveyEach(ctx, l.Roots, fetch))
}

// SurveyEach looks at each root by itself. Once the context has ended, what it returns is incomplete.
func SurveyEach(ctx context.Context, roots []*Root, fetch bool) []project.Survey {
	surveys := make([]project.Survey, len(roots))
	sideBySide(max(runtime.GOMAXPROCS(0), 4), len(roots), func(i int) { // some wait for a download
		if r := roots[i]; ctx.Err() == nil {
			surveys[i] = project.SurveyRoot(ctx, r.Options, r.BackendConfig, fetch)
		}
	})
	return surveys
}

// Surveyed is the rest of Survey, given what SurveyEach has found for all the roots.
func (l *Layout) Surveyed(ctx context.Context, surveys []project.Survey) (*Layout, diag.List) {
	if ctx.Err() != nil {
		return nil, interrupted()
	}
	surveyed := *l
	surveyed.Roots, surveyed.at = make([]*Root, len(l.Roots)), map[backend.Place][]*Root{}
	for i, r := range l.Roots {
		r = r.with(surveys[i])
		if surveyed.Roots[i] = r; r.Place != "" {
			surveyed.at[r.Place] = append(surveyed.at[r.Place], r)
		}
	}
	surveyed.refuseDroppedRecords(ctx)
	for i, r := range surveyed.Roots {
		surveyed.link(r, surveys[i].Reads)
	}
	surveyed.Loops = surveyed.breakLoops()
	return &surveyed, nil
}

func interrupted() diag.List {
	return diag.Errorf("Interrupted", "The run was stopped while it looked at the roots. Nothing has been changed.")
}

func (r Root) with(s project.Survey) *Root {
	r.Place, r.Shown, r.unset = s.Location.Place, r.given.masked(s.Location.Shown), s.Unset
	r.Incomplete, r.OnlyUnset = unquoted(s.Problems, r.fromEstate), len(s.Problems) == 0 && len(s.Unset) > 0
	if len(s.Unset) > 0 {
		r.Incomplete = append(r.Incomplete, diag.Errorf("No value for required variable",
			"Nothing sets %s. Give var_files or vars in %s, or -var or -var-file.", strings.Join(s.Unset, ", "), settingsFile)...)
	}
	r.Unresolved, r.Notes = len(s.Gaps) > 0, unquoted(slices.Concat(s.Gaps, s.Remarks), r.fromEstate)
	return &r
}

// link gives a root one edge for each other root that it reads or comes after.
func (l *Layout) link(r *Root, reads []project.StateRead) {
	var edges []Edge
	for _, read := range reads {
		edge := Edge{Reads: true, Range: r.fromEstate(read.Range), Outputs: read.Outputs, AnyOutput: read.AnyOutput}
		if l.at[read.Place] == nil {
			r.Notes = append(r.Notes, diag.WarnAt(edge.Range, "Read outside the estate",
				"%s reads %s, which is no known root's state.", read.Block, r.given.masked(read.Shown))...)
		}
		for _, upstream := range l.at[read.Place] {
			if edge.Upstream = upstream.Name; read.Place != r.Place {
				edges = append(edges, edge)
			}
		}
	}
	r.Notes, r.Edges = diag.Distinct(r.Notes), merged(append(edges, r.after...))
}

func merged(edges []Edge) (one []Edge) {
	slices.SortStableFunc(edges, func(a, b Edge) int { return strings.Compare(a.Upstream, b.Upstream) })
	for _, edge := range edges {
		if len(one) == 0 || one[len(one)-1].Upstream != edge.Upstream {
			one = append(one, edge)
		}
		last := &one[len(one)-1]
		last.Reads, last.After, last.AnyOutput = last.Reads || edge.Reads, last.After || edge.After, last.AnyOutput || edge.AnyOutput
		last.Outputs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(last.Outputs, edge.Outputs))))
	}
	return one
}
