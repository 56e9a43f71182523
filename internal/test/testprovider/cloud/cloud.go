// Package cloud is the cloud on disk behind the fake provider. Tests use it to look at what really
// exists and at what was called. Any number of processes may share a folder, and may be killed at any time.
//
// The folder holds objects/ID.json, which a test may edit or remove to cause drift; calls.log (see Call);
// the files that steer calls (see Cloud.Do); and, for its own use, counters/, leases/ and lock.
package cloud

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// Cloud is the path of the folder.
type Cloud string

// Spec is the part of an object that its configuration sets.
type Spec struct {
	Name     string            `json:"name" tfsdk:"name"`
	Parents  []string          `json:"parents" tfsdk:"parents"`
	Size     *int64            `json:"size" tfsdk:"size"`
	Tags     map[string]string `json:"tags" tfsdk:"tags"`
	Secret   *string           `json:"secret" tfsdk:"secret"`
	Settings *Settings         `json:"settings" tfsdk:"settings"`
	Rules    []Rule            `json:"rule" tfsdk:"rule"`
}

// Settings is an object's nested attribute.
type Settings struct {
	Mode *string `json:"mode" tfsdk:"mode"`
	Key  *string `json:"key" tfsdk:"key"`
}

// Rule is an object's nested block.
type Rule struct {
	Port int64 `json:"port" tfsdk:"port"`
}

// Object is one thing that exists.
type Object struct {
	ID string `json:"id"` // NAME-N for the Nth object that was created with that name
	Spec
	Revision     int64  `json:"revision"`                  // 1, and one more for each update
	PasswordHash string `json:"password_sha256,omitempty"` // of the write-only password
	Region       string `json:"region,omitempty"`          // of the provider configuration that created it
	Meta         string `json:"meta,omitempty"`            // from the provider_meta of the module that created it
}

// The errors that callers tell apart.
var (
	ErrNotFound = errors.New("no such object")
	ErrRefused  = errors.New("the cloud refuses") // the call came out of order
)

func (c Cloud) path(kind, name string) string {
	return filepath.Join(string(c), kind, url.PathEscape(name))
}

// Get returns ErrNotFound for an object that does not exist.
func (c Cloud) Get(id string) (Object, error) {
	var object Object
	data, err := os.ReadFile(c.path("objects", id+".json"))
	if errors.Is(err, fs.ErrNotExist) {
		return object, fmt.Errorf("%w: %s", ErrNotFound, id)
	} else if err == nil {
		err = json.Unmarshal(data, &object)
	}
	object.ID = id
	return object, err
}

// Objects returns all that exists, sorted by file name.
func (c Cloud) Objects() ([]Object, error) {
	files, err := os.ReadDir(filepath.Join(string(c), "objects"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var objects []Object
	for _, file := range files {
		id, _ := url.PathUnescape(strings.TrimSuffix(file.Name(), ".json"))
		if object, err := c.Get(id); err == nil {
			objects = append(objects, object)
		} else if !errors.Is(err, ErrNotFound) {
			return nil, err
		}
	}
	return objects, nil
}

// Put stores an object, and gives it an ID if it has none. It refuses a child before its parents.
func (c Cloud) Put(object *Object) error {
	return c.locked(func() (err error) {
		for _, parent := range object.Parents {
			if _, err := c.Get(parent); err != nil {
				return fmt.Errorf("%w: the parent %s of %s does not exist", ErrRefused, parent, object.Name)
			}
		}
		if object.ID == "" {
			object.ID, err = c.number(object.Name)
			if err != nil {
				return err
			}
		}
		data, err := json.MarshalIndent(object, "", "  ")
		if err != nil {
			return err
		}
		return c.write(c.path("objects", object.ID+".json"), append(data, '\n'))
	})
}

// Delete refuses a parent before its children. An object that is gone already is no error.
func (c Cloud) Delete(id string) error {
	return c.locked(func() error {
		objects, err := c.Objects()
		if err != nil {
			return err
		}
		for _, child := range objects {
			if slices.Contains(child.Parents, id) {
				return fmt.Errorf("%w: %s still has the child %s", ErrRefused, id, child.ID)
			}
		}
		return os.RemoveAll(c.path("objects", id+".json"))
	})
}

// number returns NAME-N with an N that it has not returned before. The counter is a file's length.
func (c Cloud) number(name string) (string, error) {
	counter := c.path("counters", name+".count")
	tally, _ := os.ReadFile(counter)
	return fmt.Sprintf("%s-%d", name, len(tally)+1), c.write(counter, append(tally, '.'))
}

// write needs the lock.
func (c Cloud) write(path string, data []byte) error {
	draft := filepath.Join(string(c), "draft")
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(draft, data, 0o644)); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func (c Cloud) locked(change func() error) error {
	if err := os.MkdirAll(string(c), 0o755); err != nil {
		return err
	}
	unlock, err := lockedfile.MutexAt(filepath.Join(string(c), "lock")).Lock()
	if err != nil {
		return err
	}
	defer unlock()
	return change()
}
