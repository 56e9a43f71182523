package cli

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/host/textfile"
	"loam/internal/state"
	"loam/internal/state/backend"
	"loam/internal/state/backend/local"
	"loam/internal/view/style"
)

func (s *session) workspaceFile() string { return filepath.Join(s.dataDir(), "environment") }

// workspace returns the selected workspace's name.
func (s *session) workspace() string {
	stored, _ := textfile.Read(s.workspaceFile()) // checkedWorkspace reports a file that cannot be read
	return cmp.Or(os.Getenv("TF_WORKSPACE"), strings.TrimSpace(string(stored)), backend.DefaultWorkspace)
}

// checkedWorkspace is workspace for whoever is about to open a state.
func (s *session) checkedWorkspace() (string, diag.List) {
	if _, err := textfile.Read(s.workspaceFile()); err != nil && !os.IsNotExist(err) && os.Getenv("TF_WORKSPACE") == "" {
		return "", diag.FromError("Failed to read the selected workspace", err)
	}
	return s.workspace(), checkWorkspaceName(s.workspace())
}

func checkWorkspaceName(name string) diag.List {
	if name == "" || name == "." || name == ".." || name != url.PathEscape(name) {
		return diag.Errorf("Invalid workspace name", "%q cannot name a workspace. Use only characters that are safe in a URL, and no path separator.", name)
	}
	return nil
}

func (s *session) selectWorkspace(name string) diag.List {
	return diag.FromError("Failed to select the workspace", local.WriteFile(s.workspaceFile(), []byte(name), 0o644))
}

// workspaces connects to the backend, and lists its workspaces.
func (s *session) workspaces(ctx context.Context) (backend.Backend, []string, diag.List) {
	b, diags := s.currentBackend(ctx)
	if diags.HasErrors() {
		return nil, nil, diags
	}
	names, err := b.Workspaces(ctx)
	return b, names, diag.FromError("Failed to list the workspaces", err)
}

func workspaceCommands() []command {
	return []command{
		{name: "workspace", summary: "Keep several states for one configuration", example: "loam workspace select -or-create staging"},
		{name: "workspace show", summary: "Print the selected workspace's name", example: "loam workspace show", setup: workspaceShow},
		{name: "workspace list", summary: "List the workspaces", example: "loam workspace list", setup: workspaceList},
		{name: "workspace new", args: "NAME", summary: "Create a workspace, and select it", example: "loam workspace new staging", setup: workspaceNew},
		{name: "workspace select", args: "NAME", summary: "Select a workspace", example: "loam workspace select default", setup: workspaceSelect},
		{name: "workspace delete", args: "NAME", summary: "Delete a workspace and its state", example: "loam workspace delete staging", setup: workspaceDelete},
	}
}

func workspaceShow(s *session, _ *flag.FlagSet) action {
	return func(context.Context, []string) diag.List {
		name, diags := s.checkedWorkspace()
		if diags == nil {
			s.printf("%s\n", name)
		}
		return diags
	}
}

func workspaceList(s *session, flags *flag.FlagSet) action {
	s.variableFlags(flags)
	return func(ctx context.Context, _ []string) diag.List {
		_, names, diags := s.workspaces(ctx)
		if diags.HasErrors() {
			return diags
		}
		for _, name := range names {
			mark := " "
			if name == s.workspace() {
				mark = "*"
			}
			s.printf("%s %s\n", mark, style.Line(name))
		}
		s.printf("\n")
		return nil
	}
}

func workspaceNew(s *session, flags *flag.FlagSet) action {
	s.variableFlags(flags)
	s.lockFlags(flags)
	from := flags.String("state", "", "Start from a copy of the state in `FILE`.")
	return func(ctx context.Context, args []string) diag.List {
		b, names, diags := s.workspacesToSwitch(ctx, args[0])
		if diags.HasErrors() {
			return diags
		}
		if slices.Contains(names, args[0]) {
			return diag.Errorf(fmt.Sprintf("Workspace %q already exists", args[0]), "To use it, run: loam workspace select %s", args[0])
		}
		initial := state.New()
		if *from != "" {
			if initial, diags = s.readStateFile(ctx, *from); diags.HasErrors() {
				return diags
			}
		}
		return s.createWorkspace(ctx, b, args[0], initial)
	}
}

func (s *session) workspacesToSwitch(ctx context.Context, name string) (backend.Backend, []string, diag.List) {
	if forced := os.Getenv("TF_WORKSPACE"); forced != "" && forced != name {
		return nil, nil, diag.Errorf("The workspace is overridden", "TF_WORKSPACE selects %q. Unset it, or set it to %q.", forced, name)
	}
	if diags := checkWorkspaceName(name); diags != nil {
		return nil, nil, diags
	}
	return s.workspaces(ctx)
}

func (s *session) createWorkspace(ctx context.Context, b backend.Backend, name string, initial *state.State) diag.List {
	stored, diags := s.openWorkspace(ctx, b, name, toEdit)
	if diags.HasErrors() {
		return diags
	}
	if diags = append(diags, s.replaceState(stored, initial)...); diags.HasErrors() {
		return diags
	}
	if diags = append(diags, s.selectWorkspace(name)...); !diags.HasErrors() {
		s.printf("%s\n", s.paint(style.BoldGreen, fmt.Sprintf("Created and switched to workspace %q!", name)))
	}
	return diags
}

func workspaceSelect(s *session, flags *flag.FlagSet) action {
	s.variableFlags(flags)
	create := flags.Bool("or-create", false, "Create the workspace if it does not exist.")
	return func(ctx context.Context, args []string) diag.List {
		b, names, diags := s.workspacesToSwitch(ctx, args[0])
		switch exists := slices.Contains(names, args[0]); {
		case diags.HasErrors():
			return diags
		case !exists && *create:
			return s.createWorkspace(ctx, b, args[0], state.New())
		case !exists:
			return noSuchWorkspace(args[0], names)
		}
		if diags = s.selectWorkspace(args[0]); diags == nil {
			s.printf("%s\n", s.paint(style.Green, fmt.Sprintf("Switched to workspace %q.", args[0])))
		}
		return diags
	}
}

func noSuchWorkspace(name string, names []string) diag.List {
	return diag.Errorf(fmt.Sprintf("Workspace %q doesn't exist", name), "To create it, run \"loam workspace new %s\".%s", name, diag.Suggest(name, names))
}

func workspaceDelete(s *session, flags *flag.FlagSet) action {
	s.variableFlags(flags)
	s.lockFlags(flags)
	force := flags.Bool("force", false, "Delete it even though it tracks objects. They are not destroyed.")
	return func(ctx context.Context, args []string) diag.List {
		name := args[0]
		b, names, diags := s.workspaces(ctx)
		switch {
		case diags.HasErrors():
			return diags
		case !slices.Contains(names, name):
			return noSuchWorkspace(name, names)
		case name == backend.DefaultWorkspace:
			return diag.Errorf("Cannot delete the default workspace", "Every backend has it. To empty it, run \"loam destroy\".")
		case name == s.workspace():
			return diag.Errorf(fmt.Sprintf("Workspace %q is your active workspace", name), "Select another one first.")
		}
		stored, diags := s.openWorkspace(ctx, b, name, toEdit)
		if diags.HasErrors() {
			return diags
		}
		if tracked := managedObjects(stored.State()); len(tracked) > 0 && !*force {
			return diag.Errorf("Workspace is not empty", "Workspace %q tracks these objects:\n  - %s\n\nDestroy them first, or add -force to lose track of them.", name, strings.Join(tracked, "\n  - "))
		}
		if diags = append(diags, stored.Delete()...); diags.HasErrors() {
			return diags
		}
		s.printf("%s\n", s.paint(style.Green, fmt.Sprintf("Deleted workspace %q!", name)))
		return diags
	}
}

func managedObjects(s *state.State) (addresses []string) {
	for _, entry := range s.All() {
		if entry.Addr.Mode == addr.Managed {
			addresses = append(addresses, entry.Addr.String())
		}
	}
	return addresses
}
