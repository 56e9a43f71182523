package textfile_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"loam/internal/host/textfile"
)

func TestRead(t *testing.T) {
	for stored, want := range map[string]string{
		"é=1":                        "é=1",
		"\xef\xbb\xbfé=1":            "é=1",
		"\xff\xfe\xe9\x00=\x001\x00": "é=1",
		"\xfe\xff\x00\xe9\x00=\x001": "é=1",
		"\xe9=1":                     "\xe9=1",
		"a":                          "a",
		"":                           "",
	} {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(stored), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := textfile.Read(path); err != nil || string(got) != want {
			t.Errorf("%q was read as %q (%v), want %q", stored, got, err, want)
		}
	}
}

func TestReadRefusesAHugeFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, textfile.MaxSize+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := textfile.Read(path); !errors.Is(err, textfile.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}
