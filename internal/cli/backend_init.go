package cli

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/diag"
	"loam/internal/lang/config"
	"loam/internal/state/backend"
	"loam/internal/state/backend/local"
	"loam/internal/state/backend/selection"
)

// backendInit holds init's flags about the backend.
type backendInit struct {
	enabled, migrate, reconfigure, forceCopy bool

	overrides []string
}

func (s *session) backendFlags(flags *flag.FlagSet) *backendInit {
	b := &backendInit{}
	flags.BoolVar(&b.enabled, "backend", true, "Leave the backend as it is, and read no state.")
	flags.BoolVar(&b.enabled, "cloud", true, "")
	listVar(flags, &b.overrides, "backend-config", "Complete the backend block with a `SETTING`: NAME=VALUE, or a file of them. Repeatable.")
	flags.BoolVar(&b.migrate, "migrate-state", false, "Copy the state to the backend that is configured now.")
	flags.BoolVar(&b.reconfigure, "reconfigure", false, "Use the backend that is configured now, and copy nothing from the last one.")
	flags.BoolVar(&b.forceCopy, "force-copy", false, "Migrate the state without asking.")
	return b
}

// initBackend makes the configured backend the recorded one. The record changes only after the states have been copied.
func (s *session) initBackend(ctx context.Context, b *backendInit, say func(line string)) diag.List {
	if !b.enabled {
		return nil
	}
	if b.reconfigure && (b.migrate || b.forceCopy) {
		return diag.Errorf("Invalid init options", "The -migrate-state and -reconfigure options are mutually-exclusive, and -force-copy implies -migrate-state.")
	}
	var recorded *selection.Selection
	var diags diag.List
	if !b.reconfigure {
		if recorded, diags = s.recordedBackend(); diags.HasErrors() {
			return diags
		}
	}
	wanted, diags := s.wantedBackend(ctx, b.overrides, recorded)
	if diags.HasErrors() || wanted == recorded && !b.reconfigure {
		return diags
	}
	if !wanted.Same(recorded) {
		if recorded != nil && !b.migrate && !b.forceCopy {
			return diag.Errorf("Backend configuration changed", "The backend differs from the one that this folder was initialised with, which may hold a state.\n\n"+
				`To copy that state over, run "loam init -migrate-state". To use the new backend as it is, run "loam init -reconfigure".`)
		}
		if diags = append(diags, s.migrate(ctx, recorded, wanted, b.forceCopy, say)...); diags.HasErrors() {
			return diags
		}
	}
	if _, err := os.Stat(s.backendRecordPath()); wanted == nil && err != nil {
		return diags
	}
	record, err := wanted.Record()
	if err == nil {
		err = local.WriteFile(s.backendRecordPath(), record, 0o600)
	}
	switch {
	case err != nil:
		return append(diags, diag.FromError("Failed to record the backend", err)...)
	case wanted == nil && recorded != nil:
		say(fmt.Sprintf("\nSuccessfully unset the backend %q. Loam will now operate locally.", recorded.Type))
	case !wanted.Same(recorded):
		say(fmt.Sprintf("\nSuccessfully configured the backend %q! Loam will automatically\nuse this backend unless the backend configuration changes.", wanted.Type))
	}
	return diags
}

// wantedBackend evaluates the block with its overrides. Without any, a record that came from this block stands.
func (s *session) wantedBackend(ctx context.Context, overrides []string, recorded *selection.Selection) (*selection.Selection, diag.List) {
	block, kind, diags := s.backendBlock()
	if block == nil && len(overrides) > 0 && !diags.HasErrors() {
		diags = diag.Warnf("Missing backend configuration", "-backend-config is ignored, because the configuration has no backend block. The state is kept locally.")
	}
	if block == nil || diags.HasErrors() {
		return nil, diags
	}
	bodies, diags := s.backendOverrides(kind, overrides)
	if diags.HasErrors() {
		return nil, diags
	}
	wanted, diags := s.evaluateBackend(ctx, block, kind, bodies...)
	if diags.HasErrors() {
		return nil, diags
	}
	if len(overrides) == 0 && recorded.CameFrom(wanted) {
		return recorded, diags
	}
	return wanted, append(diags, diag.At(block.DefRange, wanted.Missing(kind))...)
}

func (s *session) backendOverrides(kind backend.Kind, overrides []string) (bodies []hcl.Body, diags diag.List) {
	for _, override := range overrides {
		if name, text, isPair := strings.Cut(override, "="); isPair {
			body, more := selection.Override(kind, strings.TrimSpace(name), text)
			bodies, diags = append(bodies, body), append(diags, more...)
		} else if override != "" {
			// These files hold credentials, so they are read by a loader whose lines no message quotes.
			file, more := config.NewLoader(config.DiskFiles(s.host)).File(override)
			bodies, diags = append(bodies, file.Body), append(diags, more...)
		}
	}
	return bodies, diags
}
