package atomicfs

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	_ "loam/internal/test/wine"
)

func TestWindowsWaitsForAReader(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	reader, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(200*time.Millisecond, func() { reader.Close() })
	err = WriteFile(path, []byte("new"), 0o644)
	if data, _ := os.ReadFile(path); err != nil || string(data) != "new" {
		t.Errorf("the file holds %q: %v", data, err)
	}
}
