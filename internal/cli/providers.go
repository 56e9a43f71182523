package cli

import (
	"context"
	"errors"
	"flag"
	"maps"
	"regexp"
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/install"
	"loam/internal/install/cliconfig"
	"loam/internal/install/lockfile"
	"loam/internal/install/registry"
	"loam/internal/install/versions"
	"loam/internal/lang/config"
	"loam/internal/project"
)

func providersCommand() command {
	return command{
		name:    "providers",
		summary: "Show which modules require which providers",
		example: "loam providers",
		setup: func(s *session, flags *flag.FlagSet) action {
			s.variableFlags(flags)
			flags.String("test-directory", "", "")
			return func(ctx context.Context, _ []string) diag.List {
				described, diags := s.open().Describe(ctx)
				if !diags.HasErrors() {
					s.printf("\nProviders required by configuration:\n.\n%s\n", drawBranches(providerBranches(described.Config), ""))
				}
				return diags
			}
		},
	}
}

func providerBranches(t *config.Tree) (branches []branch) {
	needs := install.Needs{}
	for _, r := range t.Module.Requirements {
		needs[r.Provider] = append(needs[r.Provider], r.Constraints...)
	}
	for _, provider := range slices.SortedFunc(maps.Keys(needs), addr.Provider.Compare) {
		constraints, _ := versions.ParseConstraints(needs[provider]...) // init reports a bad one
		branches = append(branches, branch{label: strings.TrimSpace("provider[" + provider.String() + "] " + constraints.String())})
	}
	for _, name := range slices.Sorted(maps.Keys(t.Children)) {
		branches = append(branches, branch{"module." + name, providerBranches(t.Children[name])})
	}
	return branches
}

func providersLockCommand() command {
	return command{
		name:    "providers lock",
		args:    "[PROVIDER...]",
		summary: "Add providers' checksums to the lock file, for any platforms",
		detail:  "It keeps locked versions, and asks each provider's own registry, whatever mirrors the CLI configuration names.",
		example: "loam providers lock -platform=linux_amd64 -platform=darwin_arm64",
		setup: func(s *session, flags *flag.FlagSet) action {
			folder := flags.String("fs-mirror", "", "Trust the mirror in `DIR` instead of the registries.")
			location := flags.String("net-mirror", "", "Trust the network mirror at `URL` instead of the registries.")
			template := flags.String("oci-mirror", "", "Trust the OCI mirror at `TEMPLATE`, such as example.com/{namespace}/{type}.")
			var testsFolder string
			testDirectoryFlag(flags, &testsFolder)
			platforms := platformFlag(flags)
			s.variableFlags(flags)
			s.streamFlag(flags)
			ignoredFlags(flags, "enable-plugin-cache")
			return func(ctx context.Context, only []string) diag.List {
				from, err := lockSource(*folder, *location, *template)
				if err != nil {
					return diag.FromError("Invalid installation method options", err)
				}
				request := project.LockRequest{From: from, Only: only, Platforms: platforms(), TestsFolder: testsFolder}
				outcome, diags := s.open().LockProviders(ctx, request)
				switch {
				case diags.HasErrors():
				case outcome == install.Untouched:
					s.view().Line("\nSuccess! The lock file already had these checksums.")
				default:
					s.view().Line("\nSuccess! Loam has updated the lock file. Review " + lockfile.Name + ", and commit it.")
				}
				return diags
			}
		},
	}
}

func lockSource(folder, location, template string) (cliconfig.Method, error) {
	switch {
	case folder != "" && location != "":
		return cliconfig.Method{}, errors.New("give -fs-mirror or -net-mirror, not both")
	case template != "" && folder+location != "":
		return cliconfig.Method{}, errors.New("give -oci-mirror or another mirror, not both")
	case template != "":
		return cliconfig.NewOCIMirror(template)
	case folder != "":
		return cliconfig.Method{Kind: cliconfig.FilesystemMirror, Location: folder}, nil
	case location != "":
		return cliconfig.NewNetworkMirror(location)
	}
	return cliconfig.Method{Kind: cliconfig.Direct}, nil
}

func providersMirrorCommand() command {
	return command{
		name:    "providers mirror",
		args:    "DIR",
		summary: "Download the configuration's providers into a mirror",
		detail:  "The folder serves as a filesystem_mirror and, behind a static web server, as a network_mirror.",
		example: "loam providers mirror -platform=linux_amd64 vendor/providers",
		setup: func(s *session, flags *flag.FlagSet) action {
			locked := flags.Bool("lock-file", true, "Mirror the newest allowed versions, not the locked ones.")
			platforms := platformFlag(flags)
			s.variableFlags(flags)
			s.streamFlag(flags)
			return func(ctx context.Context, args []string) diag.List {
				return s.open().MirrorProviders(ctx, args[0], platforms(), *locked)
			}
		},
	}
}

var platformSyntax = regexp.MustCompile(`^[a-z0-9]+_[a-z0-9]+$`)

func platformFlag(flags *flag.FlagSet) func() []registry.Platform {
	var platforms []registry.Platform
	flags.Func("platform", "Do it for `OS_ARCH`, not for this machine. Repeatable.", func(text string) error {
		if !platformSyntax.MatchString(text) {
			return errors.New("a platform has the form linux_amd64")
		}
		platforms = append(platforms, registry.Platform(text))
		return nil
	})
	return func() []registry.Platform {
		if platforms == nil {
			return []registry.Platform{install.ThisPlatform}
		}
		return platforms
	}
}
