package local

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/rogpeppe/go-internal/robustio"
)

// While a state file is rewritten in place, it starts with this note, and the file beside it holds the new state.
// The note fits in one sector, so a crash leaves it whole or not at all. Being no JSON, it stops the other tools.
const (
	rewriteNote = "Loam 1: the state is in the .loam-next file.\n"
	nextSuffix  = ".loam-next"
)

var anyRewriteNote = regexp.MustCompile(`^Loam \d+: `)

// isMidRewrite holds for the note of any version, so that what a newer Loam has left is neither misread nor cleared away.
func isMidRewrite(data []byte) bool {
	return anyRewriteNote.Match(data[:min(len(data), len(rewriteNote))])
}

// rewriteLocked stores data without a rename over the locked file, which Windows refuses while the file is open.
// To give up the lock for a rename would let another run in.
func (w *workspace) rewriteLocked(data []byte) error {
	if err := WriteFile(w.path+nextSuffix, data, modeOf(w.path)); err != nil {
		return err
	}
	if err := writeDurably(w.held, []byte(rewriteNote), 0); err != nil {
		return err
	}
	return w.finishRewrite(data)
}

// finishRewrite overwrites the note last.
func (w *workspace) finishRewrite(data []byte) error {
	head := min(len(rewriteNote), len(data))
	if err := w.held.Truncate(int64(len(data))); err != nil {
		return err
	}
	if err := writeDurably(w.held, data[head:], head); err != nil {
		return err
	}
	if err := writeDurably(w.held, data[:head], 0); err != nil {
		return err
	}
	_ = robustio.RemoveAll(w.path + nextSuffix) // without the note it counts for nothing
	return nil
}

// resumeRewrite finishes what a killed run has left, so that the other tools can read the state again.
// It reports no failure, since Loam reads either form.
func (w *workspace) resumeRewrite() {
	head := make([]byte, len(rewriteNote))
	if _, err := w.held.ReadAt(head, 0); err != nil && !errors.Is(err, io.EOF) {
		return
	}
	if !isMidRewrite(head) {
		_ = os.Remove(w.path + nextSuffix) // if there at all
	} else if data, err := readNext(w.path, head); err == nil {
		_ = w.finishRewrite(data)
	}
}

// readNext returns the state that the note at the start of a file points to.
func readNext(path string, start []byte) ([]byte, error) {
	if !bytes.HasPrefix(start, []byte(rewriteNote)) {
		return nil, fmt.Errorf("a newer Loam ended while it rewrote %s: run that version here to finish it", filepath.Base(path))
	}
	data, err := robustio.ReadFile(path + nextSuffix)
	if errors.Is(err, fs.ErrNotExist) { // which must not pass for there being no state
		return nil, fmt.Errorf("a run ended while it rewrote %s, and %[1]s%s, which holds the state, is missing: "+
			"bring that back, or restore the backup", filepath.Base(path), nextSuffix)
	}
	return data, err
}

func writeDurably(file *os.File, data []byte, offset int) error {
	if _, err := file.WriteAt(data, int64(offset)); err != nil {
		return err
	}
	return file.Sync()
}
