package objects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"loam/internal/state/backend"
)

// requestsAtOnce bounds the reads or deletions of journal objects that are under way together.
const requestsAtOnce = 16

// appendKey names the object that holds one append. Keys sort by segment, then by offset.
func (w *workspace) appendKey(segment string, offset int64) string {
	return fmt.Sprintf("%s%s/%012d", w.place.Journal, segment, offset)
}

func (w *workspace) Segments(ctx context.Context) ([]backend.Segment, error) {
	keys, err := w.listSettled(ctx)
	if err != nil {
		return nil, noRoomIfDenied(err)
	}
	contents := make([]Content, len(keys))
	err = each(keys, func(i int, key string) (err error) {
		contents[i], err = w.store.Object(key).Get(ctx)
		return unlessMissing(err) // the lock's holder may be removing it
	})
	if err != nil {
		return nil, noRoomIfDenied(err)
	}
	appends, names := map[string][]byte{}, []string{}
	for i, key := range keys {
		if name, _, ok := strings.Cut(strings.TrimPrefix(key, w.place.Journal), "/"); ok {
			appends[key], names = contents[i].Data, append(names, name)
		}
	}
	slices.Sort(names)
	var segments []backend.Segment
	for _, name := range slices.Compact(names) {
		var data []byte
		for next := appends[w.appendKey(name, 0)]; len(next) > 0; next = appends[w.appendKey(name, int64(len(data)))] {
			data = append(data, next...)
		}
		segments = append(segments, backend.Segment{Name: name, Data: data})
	}
	return segments, nil
}

func (w *workspace) Append(ctx context.Context, segment string, offset int64, data []byte) error {
	if h := w.held.Load(); h != nil && h.inDoubt() { // so that a run which wakes up leaves nothing behind
		if err := w.checkLock(ctx); err != nil {
			return err
		}
	}
	object, first := w.store.Object(w.appendKey(segment, offset)), offset == 0 && !w.hasRoom.Load()
	var err error
	if first { // a journal that could be written but not removed would grow for ever
		err = unlessMissing(object.Delete(ctx, Any))
	}
	var checkLock func() error
	if err == nil {
		checkLock, err = w.putAppend(ctx, segment, object, data)
	}
	switch {
	case err == nil:
		w.hasRoom.Store(true)
		return checkLock()
	case first:
		return noRoomIfDenied(err)
	}
	return err
}

func (*workspace) IsRemote() bool { return true }

func (*workspace) Sync(context.Context, string) error { return nil }

func (w *workspace) Remove(ctx context.Context, segment string) error {
	w.dropAnchor(segment)
	var check errgroup.Group
	check.Go(func() error { return w.checkLock(ctx) })
	keys, err := w.store.List(ctx, w.place.Journal+segment+"/")
	if errors.Is(err, ErrDenied) && !w.hasRoom.Load() {
		err = nil
	}
	if err := cmp.Or(check.Wait(), err); err != nil || len(keys) == 0 {
		return err
	}
	// The first is deleted plainly. To purge it could uncover a version from an attempt whose reply was lost, and so half a segment.
	first := slices.Min(keys)
	if err := deleteAll(ctx, w.store, []string{first}); err != nil {
		return err
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return key == first })
	if purger, ok := w.store.(Purger); ok {
		keys = purger.Purge(ctx, first, keys)
	}
	return deleteAll(ctx, w.store, keys)
}

func deleteAll(ctx context.Context, store Store, keys []string) error {
	return each(keys, func(_ int, key string) error { return unlessMissing(store.Object(key).Delete(ctx, Any)) })
}

func each(keys []string, do func(i int, key string) error) error {
	var group errgroup.Group
	group.SetLimit(requestsAtOnce)
	for i, key := range keys {
		group.Go(func() error { return do(i, key) })
	}
	return group.Wait()
}

func noRoomIfDenied(err error) error {
	if errors.Is(err, ErrDenied) {
		return backend.ErrNoJournal
	}
	return err
}
