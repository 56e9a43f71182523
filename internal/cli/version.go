package cli

import (
	"context"
	"encoding/json"
	"flag"
	"maps"
	"runtime"
	"slices"

	"loam/internal/diag"
	"loam/internal/host/textfile"
	"loam/internal/install/lockfile"
	"loam/internal/version"
)

func versionCommand() command {
	return command{
		name:    "version",
		summary: "Show the versions of Loam and of the locked providers",
		example: "loam version -json",
		setup: func(s *session, flags *flag.FlagSet) action {
			s.jsonFlag(flags)
			return func(context.Context, []string) diag.List {
				platform := runtime.GOOS + "_" + runtime.GOARCH
				selections := lockedVersions()
				if !s.json {
					s.printf("Loam v%s\non %s\n", version.Loam, platform)
					for _, provider := range slices.Sorted(maps.Keys(selections)) {
						s.printf("+ provider %s v%s\n", provider, selections[provider])
					}
					return nil
				}
				return s.printJSON(struct {
					Version    string            `json:"terraform_version"`
					Platform   string            `json:"platform"`
					Selections map[string]string `json:"provider_selections"`
					Outdated   bool              `json:"terraform_outdated"`
				}{version.Loam, platform, selections, false})
			}
		},
	}
}

// lockedVersions leaves a lock file that cannot be read for other commands to report: tools ask for the version first.
func lockedVersions() map[string]string {
	text, _ := textfile.Read(lockfile.Name)
	locked, _ := lockfile.Parse(lockfile.Name, text)
	versions := map[string]string{}
	for provider, entry := range locked {
		versions[provider.String()] = entry.Version.String()
	}
	return versions
}

// printJSON writes an indented document.
func (s *session) printJSON(document any) diag.List {
	encoder := json.NewEncoder(s.stdout)
	encoder.SetIndent("", "  ")
	return diag.FromError("Failed to write JSON", encoder.Encode(document))
}
