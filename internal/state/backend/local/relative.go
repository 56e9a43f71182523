package local

import (
	"context"
	"os"
	"path/filepath"

	"loam/internal/state/backend"
)

// relative is a workspace that was given by relative paths. Its errors name files in the same way.
type relative struct{ *workspace }

func (r relative) shorten(err error) error {
	switch failure := err.(type) { //nolint:errorlint // each of several joined errors is visited
	case *os.PathError:
		failure.Path = r.fromHost(failure.Path)
	case *os.LinkError:
		failure.Old, failure.New = r.fromHost(failure.Old), r.fromHost(failure.New)
	case interface{ Unwrap() []error }:
		for _, part := range failure.Unwrap() {
			_ = r.shorten(part)
		}
	}
	return err
}

func (r relative) fromHost(path string) string {
	if short, err := filepath.Rel(r.host.Dir(), path); err == nil {
		return short
	}
	return path
}

func (r relative) Read(ctx context.Context) ([]byte, error) {
	data, err := r.workspace.Read(ctx)
	return data, r.shorten(err)
}

func (r relative) Write(ctx context.Context, data []byte) error {
	return r.shorten(r.workspace.Write(ctx, data))
}

func (r relative) Delete(ctx context.Context) error { return r.shorten(r.workspace.Delete(ctx)) }

func (r relative) Lock(ctx context.Context, info backend.LockInfo) error {
	return r.shorten(r.workspace.Lock(ctx, info))
}

func (r relative) Unlock(ctx context.Context) error { return r.shorten(r.workspace.Unlock(ctx)) }

func (r relative) ForceUnlock(ctx context.Context, id string) error {
	return r.shorten(r.workspace.ForceUnlock(ctx, id))
}

func (r relative) Segments(ctx context.Context) ([]backend.Segment, error) {
	segments, err := r.workspace.Segments(ctx)
	return segments, r.shorten(err)
}

func (r relative) Append(ctx context.Context, segment string, offset int64, data []byte) error {
	return r.shorten(r.workspace.Append(ctx, segment, offset, data))
}

func (r relative) Sync(ctx context.Context, segment string) error {
	return r.shorten(r.workspace.Sync(ctx, segment))
}

func (r relative) Remove(ctx context.Context, segment string) error {
	return r.shorten(r.workspace.Remove(ctx, segment))
}
