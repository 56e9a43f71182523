package cloud

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

func create(t *testing.T, c Cloud, name string, parents ...string) error {
	call, object := &Call{Op: "create", Name: name}, &Object{Spec: Spec{Name: name, Parents: parents}}
	return c.Do(t.Context(), call, Faults{}, func() error {
		err := c.Put(object)
		call.ID = object.ID
		return err
	})
}

func TestRecordAndFaultFiles(t *testing.T) {
	c := Cloud(t.TempDir())
	for file, mode := range map[string]string{"fail.create.a": "once\n", "fail.create.b": "after"} {
		if err := os.WriteFile(filepath.Join(string(c), file), []byte(mode), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	_, _, _, _ = create(t, c, "a"), create(t, c, "c/d e", "a-1"), create(t, c, "a"), create(t, c, "b")
	calls, err := c.Calls()
	calls = slices.DeleteFunc(calls, func(call Call) bool { return call.Event == Begin })
	want := []Call{
		{"create", Failed, "a", ""}, {"create", Refused, "c/d e", ""}, {"create", Done, "a", "a-1"}, {"create", Failed, "b", "b-1"},
	}
	if err != nil || !slices.Equal(calls, want) {
		t.Errorf("got %v, %v", calls, err)
	}
}

func TestConcurrentCreatesGetTheirOwnIDs(t *testing.T) {
	c := Cloud(t.TempDir())
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() { _ = create(t, c, "a/b") })
	}
	all.Wait()
	objects, _ := c.Objects()
	if calls, err := c.Calls(); err != nil || len(objects) != 20 || len(calls) != 40 {
		t.Errorf("%d objects, %d lines, %v", len(objects), len(calls), err)
	}
}
