package depot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"loam/internal/host"
	"loam/internal/test/backendtest/servers"
)

const testKey = "the workers of a test share this key"

func open(t *testing.T, where, key string) *Depot {
	d, err := Open(t.Context(), host.New(t.TempDir(), []string{PlaceVariable + "=" + where, KeyVariable + "=" + key}))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestFolder(t *testing.T) { checkLaws(t, t.TempDir()) }

func TestBucket(t *testing.T) {
	endpoint := servers.S3(t)("any").Settings["endpoints"].GetAttr("s3").AsString()
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
	checkLaws(t, "s3://states/some/prefix?region=us-east-1&endpoint="+endpoint)
}

func checkLaws(t *testing.T, where string) {
	ctx, d := t.Context(), open(t, where, testKey)
	if _, err := d.Read(ctx, "run/a"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing item gives %v", err)
	}
	var writers sync.WaitGroup
	var winners atomic.Int32
	for i := range 5 {
		writers.Go(func() {
			own := fmt.Sprint("CANARY ", i)
			if err := d.Create(ctx, "run/a", []byte(own)); err == nil {
				winners.Add(1)
				if found, err := d.Read(ctx, "run/a"); string(found) != own {
					t.Errorf("the winner reads %q, %v", found, err)
				}
			} else if !errors.Is(err, fs.ErrExist) {
				t.Error(err)
			}
		})
	}
	if writers.Wait(); winners.Load() != 1 {
		t.Errorf("%d writers have won", winners.Load())
	}

	stored, err := d.place.read(ctx, "run/a")
	if err = errors.Join(err, d.place.create(ctx, "run/b", stored), d.Create(ctx, "runner/c", nil)); err != nil {
		t.Fatal(err)
	} else if strings.Contains(string(stored), "CANARY") {
		t.Errorf("the item is stored as %q", stored)
	}
	if _, err := d.Read(ctx, "run/b"); !errors.Is(err, ErrUnreadable) {
		t.Errorf("under another name it gives %v", err)
	}
	if _, err := open(t, where, testKey+"!").Read(ctx, "run/a"); !errors.Is(err, ErrUnreadable) {
		t.Errorf("with another key it gives %v", err)
	}

	if names, err := d.List(ctx, "run"); !slices.Equal(names, []string{"run/a", "run/b"}) {
		t.Errorf("the list is %v, %v", names, err)
	}
	err = errors.Join(d.Remove(ctx, "run/a"), d.Remove(ctx, "run/a"), d.RemoveAll(ctx, "run"))
	gone, _ := d.List(ctx, "run")
	if kept, _ := d.List(ctx, "runner"); err != nil || len(gone) != 0 || len(kept) != 1 {
		t.Errorf("removing leaves %v and %v, with %v", gone, kept, err)
	}
}

func TestBadPlaces(t *testing.T) {
	for _, where := range []string{"", "missing", "gs://bucket", "s3://", "s3://user:CANARY@bucket", "s3://bucket?secret=CANARY"} {
		_, err := Open(t.Context(), host.New(t.TempDir(), []string{PlaceVariable + "=" + where, KeyVariable + "=" + testKey}))
		if err == nil || !strings.Contains(err.Error(), PlaceVariable) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%q gives %v", where, err)
		}
	}
}
