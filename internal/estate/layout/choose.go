package layout

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"loam/internal/diag"
	"loam/internal/state/backend"
)

// Choice is -root and -changed.
type Choice struct {
	Patterns []string
	Since    *string // a git revision
}

// Choose returns the roots that meet both parts of the choice.
func (l *Layout) Choose(ctx context.Context, choice Choice) ([]*Root, diag.List) {
	matching, diags := l.Matching(choice.Patterns)
	if diags.HasErrors() {
		return nil, diags
	}
	return l.ChangedSince(choice.Since).Sift(ctx, matching)
}

// Sieve keeps some of the roots that it is given. A nil one keeps all.
type Sieve func(context.Context, []*Root) ([]*Root, diag.List)

// Sift returns the roots that the sieve keeps.
func (s Sieve) Sift(ctx context.Context, roots []*Root) ([]*Root, diag.List) {
	if s == nil {
		return roots, nil
	}
	return s(ctx, roots)
}

// ChangedSince returns the sieve of -changed, which is nil without a revision.
func (l *Layout) ChangedSince(revision *string) Sieve {
	if revision == nil {
		return nil
	}
	return func(ctx context.Context, roots []*Root) ([]*Root, diag.List) {
		return l.changedAmong(ctx, roots, *revision)
	}
}

// Matching returns the roots that any of the patterns of -root covers, or all without one. A pattern that covers none is an error.
func (l *Layout) Matching(patterns []string) ([]*Root, diag.List) {
	var diags diag.List
	chosen := map[*Root]bool{}
	for _, pattern := range patterns {
		covered := l.covered(pattern)
		if covered == nil {
			diags = append(diags, l.noRoot("-root", pattern)...)
		}
		for _, r := range covered {
			chosen[r] = true
		}
	}
	if diags.HasErrors() {
		return nil, diags
	}
	return slices.DeleteFunc(slices.Clone(l.Roots), func(r *Root) bool { return len(patterns) > 0 && !chosen[r] }), nil
}

// covered returns the root that a pattern names exactly, or else those whose name or folder it matches.
func (l *Layout) covered(pattern string) (covered []*Root) {
	if pattern == "" { // cleaned, an unset shell variable would name the root "."
		return nil
	}
	patterns := []string{pattern, path.Clean(filepath.ToSlash(pattern))}
	for _, name := range patterns {
		if r := l.Root(name); r != nil {
			return []*Root{r}
		}
	}
	for _, r := range l.Roots {
		if matchesAny(patterns, r.Name) || r.Dir != r.Name && matchesAny(patterns, r.Dir) {
			covered = append(covered, r)
		}
	}
	return covered
}

func (l *Layout) noRoot(option, pattern string) diag.List {
	var names []string
	for _, r := range l.Roots {
		names = append(names, r.Name)
	}
	return diag.Errorf("No such root", "%s has %q, which matches no root's name or folder.%s A * stops at a slash, and a ** does not.",
		option, pattern, diag.Suggest(pattern, names))
}

// Check refuses roots that are about to run if one is incomplete, or if two are on one state.
func (l *Layout) Check(selected []*Root) (diags diag.List) {
	const shown = 5
	incomplete := slices.DeleteFunc(slices.Clone(selected), func(r *Root) bool { return len(r.Incomplete) == 0 })
	for _, r := range incomplete[:min(shown, len(incomplete))] {
		var reasons []string
		for _, d := range r.Incomplete {
			if reasons = append(reasons, d.Summary); d.Subject != nil {
				reasons[len(reasons)-1] += " at " + Line(*d.Subject)
			}
			reasons[len(reasons)-1] += ": " + d.Detail
		}
		diags = append(diags, diag.Errorf(fmt.Sprintf("The root %q is incomplete", r.Name), "%s", strings.Join(reasons, "\n\n"))...)
	}
	if more := len(incomplete) - shown; more > 0 {
		diags = append(diags, diag.Errorf("More roots are incomplete", `To see the other %d, run "loam roots".`, more)...)
	}
	return append(diags, Clashes(selected)...)
}

// Clashes returns an error for each root whose state is that of an earlier one.
func Clashes(roots []*Root) (diags diag.List) {
	first := map[backend.Place]*Root{}
	for _, r := range roots {
		if other := first[r.Place]; other == nil {
			first[r.Place] = r
		} else if r.Place != "" {
			diags = append(diags, diag.Errorf("Two roots on one state",
				"%s and %s both keep their state at %s, so each would destroy the other's objects. "+
					"Give one another key, path or workspace, or leave it out with ignore in %s.",
				other.described(), r.described(), other.Shown, settingsFile)...)
		}
	}
	return diags
}

// described is the root's name, with the block that gives it its state.
func (r *Root) described() string {
	switch {
	case r.given.block != nil:
		return fmt.Sprintf("%q (%s)", r.Name, Line(r.given.block.place))
	case !r.folder.backendAt.Empty():
		return fmt.Sprintf("%q (%s)", r.Name, Line(r.folder.backendAt))
	}
	return fmt.Sprintf("%q", r.Name)
}
