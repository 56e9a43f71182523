package cli

import (
	"context"
	"flag"
	"os"
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/install"
	"loam/internal/install/lockfile"
	"loam/internal/install/modules"
	"loam/internal/lang/config"
	"loam/internal/view"
	"loam/internal/view/style"
)

// initRun is one run of init.
type initRun struct {
	*session
	backend                           *backendInit
	get, upgrade                      bool
	fromModule, lockMode, testsFolder string
	pluginDirs                        *[]string
}

func initCommand() command {
	return command{
		name:    "init",
		summary: "Set up the backend, and install modules and providers",
		detail: "It is safe to run again: locked versions stay, and no state is changed without a question.\n" +
			"plan and apply install what is missing by themselves; init is needed to set up a backend or to upgrade.",
		example: "loam init -upgrade",
		setup: func(s *session, flags *flag.FlagSet) action {
			r := &initRun{session: s, backend: s.backendFlags(flags)}
			flags.BoolVar(&r.get, "get", true, "Download no modules.")
			flags.BoolVar(&r.upgrade, "upgrade", false, "Take the newest modules and providers that the constraints allow, whatever is locked.")
			flags.StringVar(&r.fromModule, "from-module", "", "First copy the module at `SOURCE` into this folder, which must hold no configuration.")
			flags.StringVar(&r.lockMode, "lockfile", "", "With the `MODE` readonly, install just what the lock file says and never change it.")
			r.pluginDirs = listFlag(flags, "plugin-dir", "Install providers only from the mirror in `DIR`. Repeatable.")
			testDirectoryFlag(flags, &r.testsFolder)
			s.streamFlag(flags)
			s.inputFlag(flags)
			s.lockFlags(flags)
			s.variableFlags(flags)
			s.warningsFlag(flags)
			ignoredFlags(flags, "ignore-remote-version")
			return func(ctx context.Context, _ []string) diag.List { return r.run(ctx) }
		},
	}
}

func (r *initRun) modes() (install.Mode, modules.Mode, diag.List) {
	providerMode, moduleMode := install.Init, modules.Missing
	switch {
	case r.lockMode != "" && r.lockMode != "readonly":
		return 0, 0, diag.Errorf("Invalid init options", "The only mode for -lockfile is readonly.")
	case r.lockMode != "" && r.upgrade:
		return 0, 0, diag.Errorf("Invalid init options", "The -upgrade flag conflicts with -lockfile=readonly.")
	case r.lockMode != "":
		providerMode = install.ReadOnly
	case r.upgrade:
		providerMode, moduleMode = install.Upgrade, modules.Upgrade
	}
	if !r.get {
		moduleMode = modules.Offline
	}
	return providerMode, moduleMode, nil
}

func (r *initRun) run(ctx context.Context) (diags diag.List) {
	fails := func(more diag.List) bool {
		diags = append(diags, more...)
		return more.HasErrors()
	}
	providerMode, moduleMode, more := r.modes()
	if fails(more) || r.fromModule != "" && fails(r.copyModule(ctx)) {
		return diags
	}
	if !holdsConfiguration(r.rootDir) && !r.mayHoldTests() {
		r.announce("output_init_empty_message", style.Bold, "Loam initialized in an empty directory!\n\nAdd a .tf file, and run \"loam plan\".")
		return diags
	}
	in, more := openInstallation(r.host, r.rootDir, r.dataDir(), moduleMode, r.view().Line)
	if fails(more) || fails(diag.FromError("Failed to record -plugin-dir", in.SetPluginDirs(*r.pluginDirs))) {
		return diags
	}
	stored, more := r.setUpBackend(ctx)
	if fails(more) {
		return diags
	}
	if root, _ := r.files.Module(r.rootDir); len(root.Calls) > 0 {
		r.announce("initializing_modules_message", style.Bold, "Initializing modules...")
	}
	needs, more := r.installModules(ctx, in, stored, r.testsFolder)
	if fails(more) {
		return diags
	}
	r.announce("initializing_provider_plugin_message", style.Bold, "\nInitializing provider plugins...")
	outcome, more := in.Install(ctx, needs, providerMode)
	if fails(append(more, in.DevOverrideWarning()...)) {
		return diags
	}
	r.conclude(outcome, diags)
	return nil
}

// setUpBackend returns the providers that the state uses.
func (r *initRun) setUpBackend(ctx context.Context) ([]addr.Provider, diag.List) {
	root, diags := r.files.Module(r.rootDir)
	if diags.HasErrors() {
		return nil, diags
	}
	if !r.backend.enabled {
		// A local state still says which hosts to use, and reading it contacts nobody.
		if root.Backend == nil {
			if local, diags := r.readState(ctx); !diags.HasErrors() {
				return local.Providers(), nil
			}
		}
		return nil, checkBackendType(root)
	}
	r.announce("initializing_backend_message", style.Bold, "Initializing the backend...")
	if diags = r.initBackend(ctx, r.backend, r.view().Line); diags.HasErrors() {
		return nil, diags
	}
	current, more := r.readState(ctx)
	if diags = append(diags, more...); diags.HasErrors() {
		return nil, diags
	}
	return current.Providers(), diags
}

// copyModule has an installation of its own, because the module may bring a lock file.
func (r *initRun) copyModule(ctx context.Context) diag.List {
	if holdsConfiguration(r.rootDir) {
		return diag.Errorf("Can't populate non-empty directory", "-from-module needs a folder without configuration files. Use an empty one.")
	}
	in, diags := openInstallation(r.host, r.rootDir, r.dataDir(), modules.Missing, r.view().Line)
	if diags.HasErrors() {
		return diags
	}
	r.announce("copying_configuration_message", style.Bold, "Copying configuration from "+modules.Redact(r.fromModule)+"...")
	return in.modules.CopyInto(ctx, r.fromModule, r.rootDir)
}

func (r *initRun) mayHoldTests() bool { return len(testFiles(r.rootDir, r.testsFolder)) > 0 }

func (r *initRun) conclude(outcome install.Outcome, warnings diag.List) {
	switch outcome {
	case install.Created:
		r.announce("lock_info", style.Plain, "\nLoam has created a lock file "+lockfile.Name+" to record the provider\n"+
			"selections it made above. Commit it, so that everyone gets the same ones.")
	case install.Changed:
		r.announce("dependencies_lock_changes_info", style.Plain, "\nLoam has made some changes to the provider selections in "+lockfile.Name+".\n"+
			"Review them, and commit them if you meant to make them.")
	}
	r.report(warnings)
	r.announce("output_init_success_message", style.BoldGreen, "\nLoam has been successfully initialized!")
	if !inAutomation() {
		r.announce("output_init_success_cli_message", style.Green, "\nRun \"loam plan\" to see what would change.")
	}
}

// announce prints a heading, which for -json is a message with one of Terraform's codes.
func (r *initRun) announce(code string, ink style.Ink, text string) {
	if stream, ok := r.view().(*view.Stream); ok {
		stream.Message("init_output", strings.TrimSpace(text), view.Fields{"message_code": code})
	} else {
		r.view().Line(r.paint(ink, text))
	}
}

// holdsConfiguration is true for a folder that cannot be read, so that loading it reports why.
func holdsConfiguration(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err != nil || slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		name := strings.TrimSuffix(entry.Name(), ".json")
		return !config.IsIgnoredFile(entry.Name()) && (strings.HasSuffix(name, ".tf") || strings.HasSuffix(name, ".tofu"))
	})
}
