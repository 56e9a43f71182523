package funcs_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/host"
	"loam/internal/lang/funcs"
)

// The project's folder is reached through a link, and its name would be a pattern.
func TestFilesAreTheHosts(t *testing.T) {
	top := t.TempDir()
	home, dir := filepath.Join(top, "home"), filepath.Join(top, "[a]*")
	if err := errors.Join(
		os.MkdirAll(filepath.Join(home, "project"), 0o700), os.Symlink(filepath.Join(home, "project"), dir),
		os.WriteFile(filepath.Join(home, "up.txt"), []byte("up"), 0o600), os.WriteFile(filepath.Join(dir, "in.txt"), []byte("in"), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	ctx := &hcl.EvalContext{Functions: funcs.Table(funcs.Env{Host: host.New(dir, []string{"HOME=" + home, "USERPROFILE=" + home})})}
	for source, want := range map[string]string{
		`file("in.txt")`:                     "in",
		`file("../up.txt")`:                  "up",
		`templatefile("~/up.txt", {})`:       "up",
		`one(fileset(".", "*.txt"))`:         "in.txt",
		`one(fileset("..", "*.txt"))`:        "up.txt",
		`tostring(fileexists("in.txt"))`:     "true",
		`abspath("x")`:                       filepath.ToSlash(dir) + "/x",
		`pathexpand("~/x")`:                  filepath.Join(home, "x"),
		`substr(filemd5("../up.txt"), 0, 6)`: "46c48b",
	} {
		got, diags := evaluate(t, ctx, source)
		if diags.HasErrors() || got.AsString() != want {
			t.Errorf("%s gives %#v, %v", source, got, diags)
		}
	}
	_, diags := evaluate(t, ctx, `filemd5("absent")`)
	if !diags.HasErrors() || strings.Contains(diags.Error(), top) {
		t.Errorf("want an error that names the file as written, got %v", diags)
	}
}
