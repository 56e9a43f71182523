package cli

import (
	"context"
	"flag"
	"strings"

	"loam/internal/diag"
	"loam/internal/install"
	"loam/internal/install/lockfile"
	"loam/internal/install/modules"
	"loam/internal/project"
	"loam/internal/view"
	"loam/internal/view/style"
)

// initFlags holds the flags of init.
type initFlags struct {
	project.InitRequest
	backend, get, upgrade bool
	lockMode              string
}

func initCommand() command {
	return command{
		name:    "init",
		summary: "Set up the backend, and install modules and providers",
		detail: "It is safe to run again: locked versions stay, and no state is changed without a question.\n" +
			"plan and apply install what is missing by themselves; init is needed to set up a backend or to upgrade.",
		example: "loam init -upgrade",
		setup: func(s *session, flags *flag.FlagSet) action {
			f := &initFlags{}
			f.declare(flags)
			s.streamFlag(flags)
			s.inputFlag(flags)
			s.lockFlags(flags)
			s.remoteVersionFlag(flags)
			s.variableFlags(flags)
			s.warningsFlag(flags)
			s.estateFlags(flags)
			return func(ctx context.Context, _ []string) diag.List {
				request, diags := f.request()
				if diags.HasErrors() {
					return diags
				}
				if s.isEstate() {
					return initEstate(ctx, s, request)
				}
				announcer := initAnnouncer{s, request.FromModule}
				request.Starting = announcer.starting
				result, diags := s.open().Init(ctx, request)
				if !diags.HasErrors() {
					announcer.conclude(result)
				}
				return diags
			}
		},
	}
}

func (f *initFlags) declare(flags *flag.FlagSet) {
	flags.BoolVar(&f.backend, "backend", true, "Leave the backend as it is, and read no state.")
	flags.BoolVar(&f.backend, "cloud", true, "")
	listVar(flags, &f.Backend.Overrides, "backend-config",
		"Complete the backend block with a `SETTING`: NAME=VALUE, or a file of them. Repeatable.")
	flags.BoolVar(&f.Backend.Migrate, "migrate-state", false, "Copy the state to the backend that is configured now.")
	flags.BoolVar(&f.Backend.Reconfigure, "reconfigure", false,
		"Use the backend that is configured now, and copy nothing from the last one.")
	flags.BoolVar(&f.Backend.ForceCopy, "force-copy", false, "Migrate the state without asking.")
	flags.BoolVar(&f.get, "get", true, "Download no modules.")
	flags.BoolVar(&f.upgrade, "upgrade", false, "Take the newest modules and providers that the constraints allow, whatever is locked.")
	flags.StringVar(&f.FromModule, "from-module", "",
		"First copy the module at `SOURCE` into this folder, which must hold no configuration.")
	flags.StringVar(&f.lockMode, "lockfile", "", "With the `MODE` readonly, install just what the lock file says and never change it.")
	listVar(flags, &f.PluginDirs, "plugin-dir", "Install providers only from the mirror in `DIR`. Repeatable.")
	testDirectoryFlag(flags, &f.TestsFolder)
}

func (f *initFlags) request() (project.InitRequest, diag.List) {
	request := f.InitRequest
	request.SkipBackend, request.Providers, request.Modules = !f.backend, install.Init, modules.Missing
	switch {
	case f.lockMode != "" && f.lockMode != "readonly":
		return request, diag.Errorf("Invalid init options", "The only mode for -lockfile is readonly.")
	case f.lockMode != "" && f.upgrade:
		return request, diag.Errorf("Invalid init options", "-upgrade must write the lock file, which -lockfile=readonly forbids.")
	case f.lockMode != "":
		request.Providers = install.ReadOnly
	case f.upgrade:
		request.Providers, request.Modules = install.Upgrade, modules.Upgrade
	}
	if !f.get {
		request.Modules = modules.Offline
	}
	return request, nil
}

// initAnnouncer prints init's headings, which for -json are messages with Terraform's codes.
type initAnnouncer struct {
	*session
	fromModule string
}

func (a initAnnouncer) starting(stage project.InitStage) {
	switch stage {
	case project.CopyingModule:
		a.announce("copying_configuration_message", style.Bold, "Copying configuration from "+modules.Redact(a.fromModule)+"...")
	case project.SettingUpBackend:
		a.announce("initializing_backend_message", style.Bold, "Initializing the backend...")
	case project.InstallingModules:
		a.announce("initializing_modules_message", style.Bold, "Initializing modules...")
	case project.InstallingProviders:
		a.announce("initializing_provider_plugin_message", style.Bold, "\nInitializing provider plugins...")
	}
}

func (a initAnnouncer) conclude(result project.Initialized) {
	if result.Empty {
		a.announce("output_init_empty_message", style.Bold,
			"Loam initialized in an empty directory!\n\nAdd a .tf file, and run \"loam plan\".")
		return
	}
	switch result.LockFile {
	case install.Created:
		a.announce("lock_info", style.Plain,
			"\nThe providers' versions are now in a new lock file, "+lockfile.Name+".\nCommit it, so that everyone gets the same ones.")
	case install.Changed:
		a.announce("dependencies_lock_changes_info", style.Plain,
			"\nThe lock file, "+lockfile.Name+", has changed.\nReview it, and commit it if you meant that.")
	}
	a.succeed("", "")
}

// succeed takes what the last line says of the roots, and the flag that the next command needs.
func (a initAnnouncer) succeed(where, flag string) {
	a.report(nil)
	a.announce("output_init_success_message", style.BoldGreen, "\nLoam has been successfully initialized"+where+"!")
	if !a.inAutomation {
		a.announce("output_init_success_cli_message", style.Green, "\nRun \"loam plan"+flag+"\" to see what would change.")
	}
}

func (a initAnnouncer) announce(code string, ink style.Ink, text string) {
	screen, stream := view.Split(a.view())
	if stream != nil {
		stream.Message("init_output", strings.TrimSpace(text), view.Fields{"message_code": code})
	}
	if screen != nil {
		screen.Line(a.paint(ink, text))
	}
}
