package cli

import (
	"context"
	"flag"
	"fmt"

	"loam/internal/diag"
	"loam/internal/project"
	"loam/internal/view/style"
)

func workspaceCommands() []command {
	return []command{
		{name: "workspace", summary: "Keep several states for one configuration", example: "loam workspace select -or-create staging"},
		{name: "workspace show", summary: "Print the selected workspace's name", example: "loam workspace show", setup: workspaceShow},
		{name: "workspace list", summary: "List the workspaces", example: "loam workspace list", setup: workspaceList},
		{
			name: "workspace new", args: "NAME", summary: "Create a workspace, and select it",
			example: "loam workspace new staging", setup: workspaceNew,
		}, {
			name: "workspace select", args: "NAME", summary: "Select a workspace",
			example: "loam workspace select default", setup: workspaceSelect,
		}, {
			name: "workspace delete", args: "NAME", summary: "Delete a workspace and its state",
			example: "loam workspace delete staging", setup: workspaceDelete,
		},
	}
}

func workspaceShow(s *session, _ *flag.FlagSet) action {
	return func(context.Context, []string) diag.List {
		name, diags := s.open().Workspace()
		if diags == nil {
			s.printf("%s\n", name)
		}
		return diags
	}
}

// withWorkspaces runs work on the backend's workspaces, and prints what it returns if it succeeds.
func withWorkspaces(s *session, work func(context.Context, project.Workspaces, []string) (string, diag.List)) action {
	return func(ctx context.Context, args []string) diag.List {
		workspaces, diags := s.open().Workspaces(ctx)
		if diags.HasErrors() {
			return diags
		}
		text, diags := work(ctx, workspaces, args)
		if !diags.HasErrors() {
			s.printf("%s\n", text)
		}
		return diags
	}
}

func workspaceList(s *session, flags *flag.FlagSet) action {
	s.variableFlags(flags)
	return withWorkspaces(s, func(_ context.Context, workspaces project.Workspaces, _ []string) (text string, _ diag.List) {
		selected, _ := s.project.Workspace() // a bad name matches none
		for _, name := range workspaces.Names {
			mark := "  "
			if name == selected {
				mark = "* "
			}
			text += mark + style.Line(name) + "\n"
		}
		return text, nil
	})
}

func workspaceNew(s *session, flags *flag.FlagSet) action {
	s.variableFlags(flags)
	s.lockFlags(flags)
	from := flags.String("state", "", "Start from a copy of the state in `FILE`.")
	return withWorkspaces(s, func(ctx context.Context, workspaces project.Workspaces, args []string) (string, diag.List) {
		return createdWorkspace(s, args[0]), workspaces.Create(ctx, args[0], *from)
	})
}

func createdWorkspace(s *session, name string) string {
	return s.paint(style.BoldGreen, fmt.Sprintf("Created and switched to workspace %q!", name))
}

func workspaceSelect(s *session, flags *flag.FlagSet) action {
	s.variableFlags(flags)
	create := flags.Bool("or-create", false, "Create the workspace if it does not exist.")
	return withWorkspaces(s, func(ctx context.Context, workspaces project.Workspaces, args []string) (string, diag.List) {
		if *create && !workspaces.Has(args[0]) {
			return createdWorkspace(s, args[0]), workspaces.Create(ctx, args[0], "")
		}
		return s.paint(style.Green, fmt.Sprintf("Switched to workspace %q.", args[0])), workspaces.Select(args[0])
	})
}

func workspaceDelete(s *session, flags *flag.FlagSet) action {
	s.variableFlags(flags)
	s.lockFlags(flags)
	force := flags.Bool("force", false, "Delete it even though it tracks objects. They are not destroyed.")
	return withWorkspaces(s, func(ctx context.Context, workspaces project.Workspaces, args []string) (string, diag.List) {
		return s.paint(style.Green, fmt.Sprintf("Deleted workspace %q!", args[0])), workspaces.Delete(ctx, args[0], *force)
	})
}
