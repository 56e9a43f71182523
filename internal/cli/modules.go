package cli

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"

	"loam/internal/diag"
	"loam/internal/install/modules"
	"loam/internal/lang/config"
	"loam/internal/project"
)

func modulesCommand() command {
	return command{
		name:    "modules",
		summary: "List the modules that the configuration calls",
		example: "loam modules -json",
		setup: func(s *session, flags *flag.FlagSet) action {
			s.jsonFlag(flags)
			s.variableFlags(flags)
			return func(ctx context.Context, _ []string) diag.List {
				described, diags := s.open().Describe(ctx)
				switch {
				case diags.HasErrors():
				case s.json:
					return printModulesJSON(s, described)
				case len(described.Config.Children) == 0:
					s.printf("No modules found in configuration.\n")
				default:
					s.printf("\nModules declared by configuration:\n.\n%s\n", drawBranches(moduleBranches(described, described.Config), ""))
				}
				return diags
			}
		},
	}
}

type moduleEntry struct {
	Key     string `json:"key"`
	Source  string `json:"source"`
	Version string `json:"version"`
}

func describeModule(described project.Description, t *config.Tree) moduleEntry {
	if config.IsLocalSource(t.Source) {
		return moduleEntry{t.Call.Name, t.Source, ""}
	}
	installed := described.Installed(t.Path)
	return moduleEntry{t.Call.Name, modules.Redact(installed.Source), installed.Version}
}

func printModulesJSON(s *session, described project.Description) diag.List {
	entries := []moduleEntry{}
	for _, t := range described.Config.All()[1:] {
		entries = append(entries, describeModule(described, t))
	}
	return s.printJSON(struct {
		FormatVersion string        `json:"format_version"`
		Modules       []moduleEntry `json:"modules"`
	}{"1.0", entries})
}

func moduleBranches(described project.Description, t *config.Tree) (branches []branch) {
	for _, name := range slices.Sorted(maps.Keys(t.Children)) {
		child := t.Children[name]
		entry := describeModule(described, child)
		label := fmt.Sprintf("%q[%s]", name, entry.Source)
		if entry.Version != "" {
			label += " " + entry.Version
		}
		if child.Version != "" && child.Version != entry.Version {
			label += " (" + child.Version + ")"
		}
		branches = append(branches, branch{label, moduleBranches(described, child)})
	}
	return branches
}

// branch is a line of a tree that is drawn as text.
type branch struct {
	label string
	below []branch
}

func drawBranches(branches []branch, indent string) string {
	var text strings.Builder
	for i, b := range branches {
		joint, stem := "├── ", "│   "
		if i == len(branches)-1 {
			joint, stem = "└── ", "    "
		}
		text.WriteString(indent + joint + b.label + "\n" + drawBranches(b.below, indent+stem))
	}
	return text.String()
}
