package checksum

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/dirhash"

	"loam/internal/test/registrytest"
	"loam/internal/test/testenv"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func TestHashesAgreeWithGoModules(t *testing.T) {
	files := map[string]string{"b": "1", "a/c": "2", "a.txt": strings.Repeat("3", 2*smallFile)}
	dir, archive := t.TempDir(), filepath.Join(t.TempDir(), "a.zip")
	check(os.Mkdir(filepath.Join(dir, "a"), 0o755))
	for name, text := range files {
		check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	files["a/"] = ""
	check(os.WriteFile(archive, registrytest.Zip(t, files), 0o644))
	want, memo := must(dirhash.HashDir(dir, "", dirhash.Hash1)), Memo{t.TempDir()}
	cold, warm, zipped := must(memo.Package(dir)), must(memo.Package(dir)), must(ZipContent(archive))
	if string(cold) != want || warm != cold || zipped != cold {
		t.Errorf("cold %s, warm %s, zipped %s, want %s", cold, warm, zipped, want)
	}
}

func TestRewrittenFileIsNoticed(t *testing.T) {
	dir, memo := t.TempDir(), Memo{t.TempDir()}
	path := filepath.Join(dir, "program")
	check(os.WriteFile(path, []byte(strings.Repeat("a", 2*smallFile)), 0o755))
	modified := must(os.Stat(path)).ModTime()
	for _, content := range []string{"b", "c", "d"} {
		before := must(memo.Package(dir))
		check(os.WriteFile(path, []byte(strings.Repeat(content, 2*smallFile)), 0o755))
		check(os.Chtimes(path, modified, modified))
		if must(memo.Package(dir)) == before {
			t.Fatal("a file with the same identity, size and modification time passed for the old one")
		}
	}
}

// The record's text is a stored format.
func TestUnchangedFileIsNotReadAgain(t *testing.T) {
	path, memo := filepath.Join(t.TempDir(), "program"), Memo{t.TempDir()}
	check(os.WriteFile(path, make([]byte, 2*smallFile), 0o755))
	sum := must(memo.file(path))
	record := filepath.Join(memo.Dir, must(os.ReadDir(memo.Dir))[0].Name())
	text, planted := string(must(os.ReadFile(record))), strings.Repeat("0", 64)
	if !regexp.MustCompile(`^524288 \d+ \d+ ` + sum + `$`).MatchString(text) {
		t.Errorf("the record is %q", text)
	}
	for content, want := range map[string]string{strings.Replace(text, sum, planted, 1): planted, text[:len(text)-1]: sum} {
		check(os.WriteFile(record, []byte(content), 0o644))
		if must(memo.file(path)) != want {
			t.Errorf("with the record %q, want %s", content, want)
		}
	}
}

// BenchmarkWarmCheck measures what each command pays for the AWS provider.
func BenchmarkWarmCheck(b *testing.B) {
	dir := filepath.Dir(testenv.ProviderPath(b, testenv.RealMirror(b), "registry.terraform.io/hashicorp/aws"))
	memo := Memo{b.TempDir()}
	must(memo.Package(dir))
	for b.Loop() {
		must(memo.Package(dir))
	}
}
