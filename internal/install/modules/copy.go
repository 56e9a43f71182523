package modules

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"loam/internal/diag"
	"loam/internal/lang/config"
)

// CopyInto copies a module's files into dir, but not its repository or its data folder. It overwrites nothing.
func (i *Installer) CopyInto(ctx context.Context, sourceText, dir string) diag.List {
	fail := func(err error) diag.List {
		return diag.Errorf("Failed to download module", "Could not copy %s: %s.", Redact(sourceText), i.relative(err))
	}
	scratch, err := os.MkdirTemp("", "loam-module-")
	if err != nil {
		return fail(err)
	}
	defer os.RemoveAll(scratch)
	from := i.Host.Path(sourceText)
	if !config.IsLocalSource(sourceText) {
		from, err = i.download(ctx, sourceText, filepath.Join(scratch, "package"))
		if err != nil {
			return fail(err)
		}
	}
	// The files go by way of a stage, since dir may lie inside a local source.
	stage := filepath.Join(scratch, "stage")
	for _, err := range []error{
		os.CopyFS(stage, os.DirFS(from)), os.RemoveAll(filepath.Join(stage, ".git")), os.RemoveAll(filepath.Join(stage, ".terraform")),
	} {
		if err != nil {
			return fail(err)
		}
	}
	if err := os.CopyFS(i.Host.Path(dir), os.DirFS(stage)); err != nil {
		return fail(fmt.Errorf("the folder may hold only part of it: %w", err))
	}
	return nil
}

// download fetches the newest version of a source to dir, and returns the module's folder there.
func (i *Installer) download(ctx context.Context, sourceText, dir string) (string, error) {
	s, err := parseSource(sourceText)
	if err != nil {
		return "", err
	}
	address, _, err := i.resolve(ctx, s, wanted{})
	if err != nil {
		return "", err
	}
	subdir, err := i.fetch(ctx, &download{}, address, dir)
	return filepath.Join(dir, subdir), err
}
