package cli

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/state"
	"loam/internal/state/backend"
	"loam/internal/state/backend/local"
	"loam/internal/state/store"
)

// openForEdit opens the state for a command that edits it by hand. Here -state names a file whatever the backend.
func (s *session) openForEdit(ctx context.Context) (*store.Store, diag.List) {
	if s.backupPath == "" {
		s.backupPath = datedBackup(cmp.Or(s.stateOutPath, s.statePath, "terraform.tfstate"))
	}
	if s.statePath == "" {
		return s.existingState(ctx, toEdit)
	}
	return s.openWorkspace(ctx, &local.Backend{Host: s.host, State: s.statePath, StateOut: s.stateOutPath, Backup: s.backupPath}, backend.DefaultWorkspace, toEdit)
}

// saveEdit is saveState after a backup. The local backend makes its own.
func (s *session) saveEdit(ctx context.Context, stored *store.Store, next *state.State, message string) diag.List {
	if s.statePath == "" && s.backupPath != local.NoBackup {
		selected, diags := s.selectedBackend(ctx)
		if selected != nil && selected.Type != local.Kind().Name {
			diags = s.backUp(ctx, stored.State())
		}
		if diags.HasErrors() {
			return diags
		}
	}
	return s.saveState(stored, next, message)
}

func (s *session) backUp(ctx context.Context, old *state.State) diag.List {
	ciphers, diags := s.encryption(ctx)
	if diags.HasErrors() {
		return diags
	}
	var plain bytes.Buffer
	var sealed []byte
	err := state.Encode(&plain, old)
	if err == nil {
		sealed, err = ciphers.State.Encrypt(plain.Bytes())
	}
	if err == nil {
		err = writePrivate(s.backupPath, sealed)
	}
	return diag.FromError("Failed to back up the state", err)
}

// datedBackup names a backup that the next command will not overwrite.
func datedBackup(path string) string {
	for stamp := time.Now().Unix(); ; stamp++ {
		name := fmt.Sprintf("%s.%d.backup", path, stamp)
		if _, err := os.Lstat(name); err != nil {
			return name
		}
	}
}

func stateRemove(s *session, flags *flag.FlagSet) action {
	s.variableFlags(flags)
	s.stateWriteFlags(flags)
	flags.String("backup-out", "", "")
	dryRun := flags.Bool("dry-run", false, "Only print what would be removed.")
	return func(ctx context.Context, args []string) diag.List {
		targets, diags := parseAddresses(args)
		if diags.HasErrors() {
			return diags
		}
		stored, diags := s.openForEdit(ctx)
		if diags.HasErrors() {
			return diags
		}
		current := stored.State()
		entries, absent := current.Matching(targets...), unmatched(current, targets)
		if len(entries) == 0 && !*dryRun {
			return append(diags, absent...)
		}
		if diags = append(diags, diag.AsWarnings(absent)...); len(entries) == 0 {
			s.printf("Would have removed nothing.\n")
			return diags
		}
		var lines []string
		for _, entry := range entries {
			current.Set(entry.Addr, nil)
			lines = append(lines, entry.Addr.Instance.String())
		}
		if lines = slices.Compact(lines); *dryRun {
			s.printf("Would remove %s\n", s.mask.Text(strings.Join(lines, "\nWould remove ")))
			return diags
		}
		message := fmt.Sprintf("Removed %s\nSuccessfully removed %d resource instance(s).", strings.Join(lines, "\nRemoved "), len(lines))
		return append(diags, s.saveEdit(ctx, stored, current, message)...)
	}
}

func stateMove(s *session, flags *flag.FlagSet) action {
	s.variableFlags(flags)
	s.stateWriteFlags(flags)
	backupOut := flags.String("backup-out", "", "Keep the old content of -state-out in `FILE`; - keeps none.")
	dryRun := flags.Bool("dry-run", false, "Only print what would be moved.")
	return func(ctx context.Context, args []string) diag.List {
		old, oldErr := addr.ParseTarget(args[0])
		next, nextErr := addr.ParseTarget(args[1])
		if err := cmp.Or(oldErr, nextErr); err != nil {
			return diag.FromError("Invalid address", err)
		}
		otherFile := s.stateOutPath
		s.stateOutPath = ""
		source, diags := s.openForEdit(ctx)
		if diags.HasErrors() {
			return diags
		}
		target, from := source, source.State()
		to := from
		if otherFile != "" && filepath.Clean(otherFile) != filepath.Clean(s.statePath) {
			other := &local.Backend{Host: s.host, State: otherFile, Backup: cmp.Or(*backupOut, datedBackup(otherFile))}
			if target, diags = s.openWorkspace(ctx, other, backend.DefaultWorkspace, toEdit); diags.HasErrors() {
				return diags
			}
			to = target.State()
		}
		renames, err := from.MoveInto(to, old, next)
		if err != nil {
			return diag.Errorf("Invalid state move request", "Loam %s.", err)
		}
		var lines []string
		for _, rename := range renames {
			lines = append(lines, fmt.Sprintf("%q to %q", rename.From, rename.To))
		}
		if *dryRun {
			s.printf("Would move %s\n", s.mask.Text(strings.Join(lines, "\nWould move ")))
			return diags
		}
		if target != source { // the new place first: a failure between the two leaves a copy, not a loss
			if diags = append(diags, s.saveState(target, to, "")...); diags.HasErrors() {
				return diags
			}
		}
		message := fmt.Sprintf("Move %s\nSuccessfully moved %d object(s).", strings.Join(lines, "\nMove "), len(lines))
		return append(diags, s.saveEdit(ctx, source, from, message)...)
	}
}

func stateReplaceProvider(s *session, flags *flag.FlagSet) action {
	s.variableFlags(flags)
	s.stateWriteFlags(flags)
	autoApprove := flags.Bool("auto-approve", false, "Do not ask.")
	return func(ctx context.Context, args []string) diag.List {
		from, fromErr := addr.ParseProvider(args[0])
		to, toErr := addr.ParseProvider(args[1])
		if err := cmp.Or(fromErr, toErr); err != nil {
			return diag.FromError("Invalid provider source", err)
		}
		stored, diags := s.openForEdit(ctx)
		if diags.HasErrors() {
			return diags
		}
		current := stored.State()
		replacements := providerReplacements(current, from, to)
		resources := current.ReplaceProviders(replacements)
		if len(resources) == 0 {
			s.printf("No matching resources found.\n")
			return diags
		}
		s.printf("Loam will perform the following actions:\n\n")
		for _, old := range slices.SortedFunc(maps.Keys(replacements), addr.Provider.Compare) {
			s.printf("  ~ Updating provider:\n    - %s\n    + %s\n\n", old, replacements[old])
		}
		s.printf("Changing %d resources:\n\n", len(resources))
		for _, resource := range resources {
			s.printf("  %s\n", resource)
		}
		if !*autoApprove {
			if approved, diags := s.confirm(ctx, "Do you want to make these changes?", "", "Add -auto-approve."); !approved {
				return s.cancelled("Cancelled replacing providers.", diags)
			}
		}
		return append(diags, s.saveEdit(ctx, stored, current, fmt.Sprintf("\nSuccessfully replaced provider for %d resources.", len(resources)))...)
	}
}

// providerReplacements lets a source without a host stand for the public registry, under the name that the state uses.
func providerReplacements(current *state.State, from, to addr.Provider) map[addr.Provider]addr.Provider {
	host := addr.OpenTofuHost
	if slices.ContainsFunc(current.Providers(), func(p addr.Provider) bool { return p.Host == addr.TerraformHost }) {
		host = addr.TerraformHost
	}
	if to.Namespace != "" {
		to.Host = cmp.Or(to.Host, host)
	}
	replacements := map[addr.Provider]addr.Provider{}
	for _, stored := range current.Providers() {
		if stored == from || from.Host == "" && stored.IsPublic() && stored.Short() == from.String() {
			replacements[stored] = to
		}
	}
	return replacements
}
