package project

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"loam/internal/diag"
	"loam/internal/state/backend"
	"loam/internal/state/backend/selection"
)

// rename gives the target's name for each of the source's workspaces that it has room for.
// It asks for no name that only an empty workspace would need.
func (m migration) rename(ctx context.Context, from, to *selection.Selection, names []string) (map[string]string, diag.List) {
	source, target, renamed := m.namingOf(from), m.namingOf(to), map[string]string{}
	switch {
	case target != nil && target.Only != "":
		return m.renameToOnly(ctx, names, cmp.Or(m.onlyWorkspace(from), m.storedWorkspace()), target.Only), nil
	case target != nil && source == nil:
		return m.askNames(ctx, m.occupied(ctx, names), isCloud(to))
	}
	for _, name := range names {
		switch {
		case target != nil && (isCloud(to) || source.Prefix == ""): // the service's own name stays
			full, _ := source.Full(name) // the source has listed it
			renamed[name] = strings.TrimPrefix(full, target.Prefix)
		case source != nil && source.Only != "":
			renamed[name] = backend.DefaultWorkspace
		default:
			renamed[name] = name
		}
	}
	return renamed, nil
}

// renameToOnly takes the selected workspace, and says which states stay behind.
func (m migration) renameToOnly(ctx context.Context, names []string, selected, only string) map[string]string {
	others := slices.DeleteFunc(m.occupied(ctx, names), func(name string) bool { return name == selected })
	if len(others) > 0 {
		m.Console.Diagnostics(diag.Warnf("Only the selected workspace can be copied",
			"The new backend has one workspace, so these stay in the previous one: %s. To copy them too, give tags or a prefix.",
			strings.Join(others, ", ")))
	}
	if !slices.Contains(names, selected) {
		return nil
	}
	return map[string]string{selected: only}
}

// occupied leaves out the workspaces that have nothing to copy. One that cannot be read stays, to be reported later.
func (m migration) occupied(ctx context.Context, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		old, diags := m.toCopy(ctx, name)
		return old == nil && !diags.HasErrors()
	})
}

// askNames asks what a service is to call the workspaces. Its names are shared by the whole organization.
func (m migration) askNames(ctx context.Context, names []string, withPattern bool) (map[string]string, diag.List) {
	renamed, pattern := map[string]string{}, "*"
	if i := slices.Index(names, backend.DefaultWorkspace); i >= 0 {
		answer, err := m.Console.Ask(ctx, Question{
			Text: "\nWhat should the default workspace be called?", Detail: "The new backend has no default workspace.",
		})
		if err != nil {
			return nil, diag.Errorf("The default workspace needs a name",
				"The new backend has no default workspace, and Loam could not ask for a name (%s). "+
					"Run init where it can ask, or give the block a workspace's name.", err)
		}
		renamed[backend.DefaultWorkspace], names = strings.TrimSpace(answer), slices.Delete(names, i, i+1)
	}
	if withPattern && len(names) > 0 && !m.unasked {
		answer, _ := m.Console.Ask(ctx, Question{ // where nobody can answer, the approval says so
			Text:   "\nHow should the named workspaces be called?",
			Detail: `Give a pattern such as "network-*", or nothing to keep the names. It changes terraform.workspace.`,
		})
		if pattern = cmp.Or(strings.TrimSpace(answer), pattern); strings.Count(pattern, "*") != 1 {
			return nil, diag.Errorf("Invalid pattern", "The pattern must have one *, and %q does not.", pattern)
		}
	}
	for _, name := range names {
		renamed[name] = strings.Replace(pattern, "*", name, 1)
	}
	return renamed, nil
}

// checkNames refuses a name that cannot be used, or that two states would share.
func (m migration) checkNames(ctx context.Context, renamed map[string]string) diag.List {
	taken := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(renamed)) {
		if renamed[name] == name && !isService(m.target) {
			continue
		}
		if diags := checkWorkspaceName(renamed[name]); diags != nil {
			return diags
		}
		place, err := placeIn(ctx, m.target, renamed[name])
		if err != nil {
			return diag.FromError("Invalid workspace name", err)
		}
		if other, found := taken[strings.ToLower(place)]; found {
			return diag.Errorf("Invalid workspace name", "The workspaces %q and %q would both become %s.", other, name, place)
		}
		taken[strings.ToLower(place)] = name
	}
	return nil
}

func placeIn(ctx context.Context, b backend.Backend, name string) (string, error) {
	workspace, err := b.Open(ctx, name)
	if err != nil {
		return "", err
	}
	defer workspace.Close()
	return workspace.String(), nil
}
