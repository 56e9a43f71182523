package campaign

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

const canary = "CANARY-of-the-campaign"

// hasCanary finds it also in Base64, wherever that begins.
func hasCanary(data []byte) bool {
	forms := []string{canary}
	for start := range 3 {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(canary[start:start+18])))
	}
	return slices.ContainsFunc(forms, func(form string) bool { return bytes.Contains(data, []byte(form)) })
}

// checkCanary looks in all that Temporal has, in the store, and in all that any process has printed.
func (s *siege) checkCanary() {
	histories, err := s.farm.Histories(s.Context(), "")
	if s.check(err); hasCanary(histories) || !bytes.Contains(histories, []byte(s.names[0])) {
		s.Error("the histories must name the roots, and hold no secret")
	}
	for _, folder := range []string{s.farm.Dir, s.store, s.logs} {
		if s.checkFolder(folder) == 0 {
			s.Errorf("%s is empty", folder)
		}
	}
}

// checkFolder returns how many bytes it has looked at.
func (s *siege) checkFolder(folder string) (size int) {
	s.check(filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		var data []byte
		if err == nil && entry.Type().IsRegular() {
			data, err = os.ReadFile(path)
		}
		if size += len(data); hasCanary(data) {
			s.Errorf("the secret is in %s", path)
		}
		if errors.Is(err, fs.ErrNotExist) { // a run is at work
			return nil
		}
		return err
	}))
	return size
}
