package config_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loam/internal/host"
	"loam/internal/lang/config"
)

func TestWhichFilesCount(t *testing.T) {
	sources := map[string][]byte{}
	const names = "a.tf a.tofu b.tf b.tofu.json b.tf.json c.tfquery.hcl override.tofu override.tf .d.tf #e.tf# f.tf~ g.tfvars h.json"
	for name := range strings.FieldsSeq(names) {
		sources[name] = nil
		if strings.HasSuffix(name, ".json") {
			sources[name] = []byte("{}")
		}
	}
	for query, want := range map[bool]string{
		false: "[a.tofu b.tf b.tofu.json override.tofu]",
		true:  "[a.tofu b.tf b.tofu.json c.tfquery.hcl override.tofu]",
	} {
		loader := config.NewLoader(config.SnapshotFiles(sources))
		loader.Query = query
		module, diags := loader.Module(".")
		equal(t, "the errors", len(diags), 0)
		equal(t, "the files", fmt.Sprint(module.Files), want)
	}
}

func TestSnapshotLoadsTheSameTree(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := errors.Join(
		os.Mkdir("real", 0o700), os.Mkdir("empty", 0o700), os.Symlink("real", "link"),
		os.WriteFile("main.tf", []byte("\xef\xbb\xbfmodule \"e\" { source = \"./empty\" }\r\nmodule \"l\" { source = "+
			"\"./link\" }\r\n"), 0o600),
		os.WriteFile(filepath.Join("real", "main.tf"), []byte("\xff\xfe#\x00\n\x00"), 0o600),
		os.WriteFile("secret.tfvars", []byte("a = 1"), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	disk := config.NewLoader(config.DiskFiles(host.New(dir, nil)))
	_, diags := disk.File("secret.tfvars")
	equal(t, "the errors", len(diags), 0)
	for _, loader := range []func() *config.Loader{
		func() *config.Loader { return disk },
		func() *config.Loader { return config.NewLoader(config.SnapshotFiles(disk.Snapshot())) },
	} {
		root, diags := loader().Tree(".", config.TreeOptions{})
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		equal(t, "the folders", root.Children["e"].Dir+" "+root.Children["l"].Dir, "empty real")
	}
	equal(t, "the variable file among the sources", string(disk.Sources()["secret.tfvars"]), "a = 1")
	equal(t, "the variable file in the snapshot", string(disk.Snapshot()["secret.tfvars"]), "")
}

func BenchmarkLoad(b *testing.B) {
	for _, blocks := range []int{1000, 10000} {
		var text strings.Builder
		for i := range blocks {
			fmt.Fprintf(&text, "resource \"a_b\" \"r%d\" {\n  count = 1\n  input = \"${a_b.r0[0].id}-x\"\n}\n", i)
		}
		sources := sourcesOf(text.String())
		b.Run(fmt.Sprint(blocks), func(b *testing.B) {
			for b.Loop() {
				if _, diags := loadSources(sources, config.TreeOptions{}); diags.HasErrors() {
					b.Fatal(diags)
				}
			}
		})
	}
}

func TestResolveIsAsRelativeAsInTheFolderItself(t *testing.T) {
	top := t.TempDir()
	if err := os.MkdirAll(filepath.Join(top, "root", "a", "b"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Join(top, "root"))
	links := map[string]string{"deep": "a/b", "back": "deep/..", "a/out": "../..", "absolute": top, "loop": "loop", "broken": "absent"}
	for name, target := range links {
		if err := os.Symlink(target, name); err != nil {
			t.Fatal(err)
		}
	}
	files := config.DiskFiles(host.New(filepath.Join(top, "root"), nil))
	for dir := range strings.FieldsSeq(". .. ../root/a deep back/b a/out/root/deep absolute/root/back loop broken absent") {
		want, wantErr := filepath.EvalSymlinks(dir)
		got, err := files.Resolve(dir)
		if got != want || (err == nil) != (wantErr == nil) {
			t.Errorf("%s: got %q, %v; want %q, %v", dir, got, err, want, wantErr)
		}
	}
}
