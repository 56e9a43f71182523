//go:build unix

package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// The standard library cannot write bzip2. This is a tar file of main.tf.
const inBzip2 = "QlpoOTFBWSZTWe3UR8oAAHH7gMmAAARAAVWAACBvK14ACAggAFRCnkajEBiZPSPUEkpiAaAaZAfb3FSEGz0IQ7qNhl" +
	"fCtAhgYpF2bIewjUhAj6jDhEyBV9t5gzW+GczfNuIiAfi7kinChIduoj5Q"

type entry struct {
	name    string
	mode    fs.FileMode
	content string // or a link's target
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func pack(t *testing.T, format Format, entries ...entry) []byte {
	var packed bytes.Buffer
	var closers []io.Closer
	var stream io.WriteCloser
	switch format {
	case Bzip2:
		return must(base64.StdEncoding.DecodeString(inBzip2))
	case Gzip:
		stream = gzip.NewWriter(&packed)
	case Xz:
		stream = must(xz.NewWriter(&packed))
	case Zstd:
		stream = must(zstd.NewWriter(&packed))
	}
	zipped, tarred := zip.NewWriter(&packed), tar.NewWriter(&packed)
	switch {
	case format == Zip:
		closers = []io.Closer{zipped}
	case stream == nil:
		closers = []io.Closer{tarred}
	default:
		tarred = tar.NewWriter(stream)
		closers = []io.Closer{tarred, stream}
	}
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name}
		header.SetMode(e.mode)
		if format == Zip {
			must(io.WriteString(must(zipped.CreateHeader(header)), e.content))
			continue
		}
		if e.mode.IsRegular() {
			header.UncompressedSize64 = uint64(len(e.content))
		}
		described := must(tar.FileInfoHeader(header.FileInfo(), e.content))
		described.Name = e.name
		must(0, tarred.WriteHeader(described))
		must(io.WriteString(tarred, e.content[:described.Size]))
	}
	for _, closer := range closers {
		if err := closer.Close(); err != nil {
			t.Fatal(err)
		}
	}
	return packed.Bytes()
}

// unpack returns a listing of the files in and beside the new folder, or else the error's text.
func unpack(t *testing.T, format Format, packed []byte) string {
	file, parent := filepath.Join(t.TempDir(), "archive"), t.TempDir()
	err := errors.Join(os.WriteFile(file, packed, 0o644), format.Unpack(file, filepath.Join(parent, "in"), Limits{Files: 3, Bytes: 20}))
	var files []string
	must(0, fs.WalkDir(os.DirFS(parent), ".", func(name string, entry fs.DirEntry, err error) error {
		if !strings.HasPrefix(name+"/", "in/") && name != "." {
			t.Errorf("%s is outside", name)
		}
		if err == nil && !entry.IsDir() {
			files = append(files, fmt.Sprintf("%s %s %q", name, must(entry.Info()).Mode(), must(os.ReadFile(filepath.Join(parent, name)))))
		}
		return err
	}))
	if err != nil {
		return err.Error()
	}
	return strings.Join(files, ", ")
}

func TestEachFormatByItsNames(t *testing.T) {
	for name, format := range map[string]Format{
		"zip": Zip, "tar": Tar, "tar.gz": Gzip, "tgz": Gzip, "tar.bz2": Bzip2, "tbz2": Bzip2, "tar.tbz2": Bzip2,
		"tar.xz": Xz, "txz": Xz, "tar.zst": Zstd, "tzst": Zstd,
	} {
		got := unpack(t, OfFile("/a.zip/vpc-1.2."+name), pack(t, format, entry{"main.tf", 0o644, "packed"}))
		if got != `in/main.tf -rw-r--r-- "packed"` {
			t.Errorf("%s: got %s", name, got)
		}
	}
	for _, name := range []string{"zip", "a.gz", "a.zip/b", ""} {
		if OfFile(name) != 0 {
			t.Errorf("%q is taken for an archive", name)
		}
	}
}

func TestEntriesStayInsideAndWithinTheLimits(t *testing.T) {
	file := entry{"a", 0o644, "0123456789"}
	for want, entries := range map[string][]entry{
		`in/x/run -rwxr-xr-x "x"`: {{"/x/run", fs.ModeSetuid | 0o777, "x"}},
		`in/a -rw------- "later"`: {file, {"./a", 0o600, "later"}},
		`"x/../../a" has`:         {{"x/../../a", 0o644, ""}},
		`"..\\a" has`:             {{`..\a`, 0o644, ""}},
		"in/link -rwxr-xr-x":      {{"link", fs.ModeSymlink | 0o777, ".."}},
		"link":                    {{"link", fs.ModeSymlink | 0o777, ".."}, {"link/a", 0o644, ""}},
		"limit of 3 files":        {{"a", 0o644, ""}, {"b", 0o644, ""}, {"c", 0o644, ""}, {"d", 0o644, ""}},
		"larger than the limit":   {file, file, {"c", 0o644, "1"}},
		"no files":                {{"x/", fs.ModeDir | 0o755, ""}},
	} {
		for _, format := range []Format{Zip, Tar} {
			if got := unpack(t, format, pack(t, format, entries...)); !strings.Contains(got, want) {
				t.Errorf("format %d: got %s, want %s", format, got, want)
			}
		}
	}
	err := Fill(t.TempDir(), Limits{Files: 1, Bytes: 2}, func(f *Folder) error { return f.Add("a", 0o644, 0, strings.NewReader("abc")) })
	if err == nil {
		t.Error("a file that is longer than it was said to be passed the limit")
	}
}

func TestDamageIsNoticedButPaddingIsNot(t *testing.T) {
	packed := pack(t, Gzip, entry{"a", 0o644, "x"})
	if got := unpack(t, Gzip, append(packed, make([]byte, 512)...)); got != `in/a -rw-r--r-- "x"` {
		t.Errorf("got %s", got)
	}
	packed[len(packed)-5]++
	if got := unpack(t, Gzip, packed); !strings.Contains(got, "invalid checksum") {
		t.Errorf("got %s", got)
	}
}
