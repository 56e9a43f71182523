package cli

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"loam/internal/diag"
	"loam/internal/host/textfile"
	"loam/internal/install/atomicfs"
	"loam/internal/lang/config"
	"loam/internal/lang/format"
)

// The exit codes of fmt.
const (
	exitFormatFailed = 2
	exitUnformatted  = 3 // with -check
)

func fmtCommand() command {
	return command{
		name:    "fmt",
		args:    "[TARGET...]",
		summary: "Rewrite configuration files in the standard style",
		detail: "A target is a file or a folder; the default is the current folder. A single dash reads standard input. " +
			"Configuration, variable, test, mock and query files are formatted, but not their JSON forms.",
		example: "loam fmt -check -diff -recursive",
		setup: func(s *session, flags *flag.FlagSet) action {
			f := &formatter{session: s}
			flags.BoolVar(&f.list, "list", true, "List the files whose formatting differs. Off for standard input.")
			flags.BoolVar(&f.write, "write", true, "Write to the files. Off for standard input and with -check.")
			flags.BoolVar(&f.diff, "diff", false, "Show the changes.")
			flags.BoolVar(&f.check, "check", false, "Change nothing, and exit with code 3 if a file is not formatted.")
			flags.BoolVar(&f.recursive, "recursive", false, "Also format the files in subfolders.")
			return f.run
		},
	}
}

// formatter is one run of fmt.
type formatter struct {
	session                             *session
	list, write, diff, check, recursive bool

	out     io.Writer
	changed bool
}

func (f *formatter) run(ctx context.Context, targets []string) diag.List {
	if len(targets) == 0 {
		targets = []string{"."}
	}
	if targets[0] == "-" {
		f.list, f.write, targets = false, false, targets[:1]
	}
	f.out, f.write = f.session.stdout, f.write && !f.check
	if f.check && !f.list {
		f.out = io.Discard
	}
	var diags diag.List
	for _, target := range targets {
		diags = append(diags, f.target(ctx, target)...)
	}
	if ctx.Err() != nil {
		diags = append(diags, diag.Errorf("Interrupted", "Not every file was looked at. Run the command again.")...)
	}
	f.session.report(diags)
	switch {
	case diags.HasErrors():
		f.session.exitCode = exitFormatFailed
	case f.check && f.changed:
		f.session.exitCode = exitUnformatted
	}
	return nil
}

func (f *formatter) target(ctx context.Context, path string) diag.List {
	if path == "-" {
		raw, err := textfile.ReadAll(f.session.stdin)
		if err != nil {
			return diag.FromError("Failed to read standard input", err)
		}
		return f.source("<stdin>", raw)
	}
	h := f.session.Host
	if relative, err := filepath.Rel(h.Dir(), path); err == nil {
		path = relative
	}
	switch info, err := os.Stat(h.Path(path)); {
	case err != nil:
		return diag.Errorf("No file or directory at "+path, "%s. Name a file or a folder to format.", h.AsGiven(path, err))
	case info.IsDir():
		return f.folder(ctx, path)
	case !isFormattable(path):
		return diag.Errorf("Cannot format "+path, "Only these kinds of file are formatted: %s.", strings.Join(formattableSuffixes(), ", "))
	default:
		return f.file(filepath.Clean(path))
	}
}

func formattableSuffixes() []string {
	return []string{".tf", ".tofu", ".tfvars", ".tftest.hcl", ".tofutest.hcl", ".tfmock.hcl", ".tfquery.hcl"}
}

func isFormattable(path string) bool {
	return slices.ContainsFunc(formattableSuffixes(), func(suffix string) bool { return strings.HasSuffix(path, suffix) })
}

func (f *formatter) folder(ctx context.Context, dir string) diag.List {
	entries, err := os.ReadDir(f.session.Host.Path(dir))
	diags := diag.FromError("Failed to read folder", err)
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case ctx.Err() != nil || config.IsIgnoredFile(entry.Name()):
		case entry.IsDir() && f.recursive:
			diags = append(diags, f.folder(ctx, path)...)
		case !entry.IsDir() && isFormattable(path):
			diags = append(diags, f.file(path)...)
		}
	}
	return diags
}

func (f *formatter) file(path string) diag.List {
	raw, err := textfile.ReadRaw(f.session.Host.Path(path))
	if err != nil {
		return diag.FromError("Failed to read file", err)
	}
	return f.source(path, raw)
}

// source formats one file's bytes. The canonical form is UTF-8 without a byte order mark.
func (f *formatter) source(path string, raw []byte) diag.List {
	text, err := textfile.Decode(raw)
	if err != nil {
		return diag.Errorf("Failed to read file", "%s: %s. Save it as UTF-8.", path, err)
	}
	formatted, diags := format.Source(text, path)
	if diags.HasErrors() {
		f.session.quoted[path] = text
		return diags
	}
	if !f.list && !f.write && !f.diff {
		fmt.Fprintf(f.out, "%s", formatted)
	}
	if bytes.Equal(raw, formatted) {
		return nil
	}
	f.changed = true
	if f.list {
		fmt.Fprintln(f.out, path)
	}
	if f.diff {
		fmt.Fprint(f.out, udiff.Unified("old/"+path, "new/"+path, string(text), string(formatted)))
	}
	if !f.write {
		return nil
	}
	return diag.FromError("Failed to write "+path, rewriteFile(f.session.Host.Path(path), formatted))
}

// rewriteFile replaces a file in one step, so that a full disk cannot cut it short, and keeps its mode.
func rewriteFile(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0) // a read-only file is not replaced
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	if err := atomicfs.WriteFile(path, text, info.Mode().Perm()); err != nil {
		return err
	}
	return os.Chmod(path, info.Mode().Perm()) // the umask may have narrowed it
}
