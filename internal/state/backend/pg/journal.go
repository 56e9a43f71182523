package pg

import (
	"context"

	"github.com/jackc/pgx/v5"

	"loam/internal/state/backend"
)

const journalColumns = "(workspace text, segment text, start bigint, data bytea NOT NULL, PRIMARY KEY (workspace, segment, start))"

func noRoom(err error) bool {
	return errorCode(err) == undefinedTable || errorCode(err) == insufficientPrivilege
}

func (w *workspace) Segments(ctx context.Context) (segments []backend.Segment, err error) {
	err = w.use(ctx, func(conn *pgx.Conn) error {
		segments = nil
		var name string
		var start int
		var data []byte
		rows, _ := conn.Query(ctx,
			"SELECT segment, start, data FROM "+w.db.journal+` WHERE workspace = $1 ORDER BY segment COLLATE "C", start`, w.name)
		_, err := pgx.ForEachRow(rows, []any{&name, &start, &data}, func() error {
			if len(segments) == 0 || segments[len(segments)-1].Name != name {
				segments = append(segments, backend.Segment{Name: name})
			}
			if last := &segments[len(segments)-1]; start == len(last.Data) {
				last.Data = append(last.Data, data...)
			}
			return nil
		})
		w.hasJournal = err == nil
		return err
	})
	switch errorCode(err) {
	case undefinedTable:
		return nil, nil
	case insufficientPrivilege:
		return nil, backend.ErrNoJournal
	}
	return segments, err
}

func (w *workspace) Append(ctx context.Context, segment string, offset int64, data []byte) error {
	err := w.use(ctx, func(conn *pgx.Conn) error {
		if !w.hasJournal && !w.db.SkipTable {
			if err := create(ctx, conn, "CREATE TABLE IF NOT EXISTS "+w.db.journal+" "+journalColumns); err != nil {
				return err
			}
			w.hasJournal = true
		}
		_, err := conn.Exec(ctx, "INSERT INTO "+w.db.journal+" VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
			w.name, segment, offset, data)
		return err
	})
	if offset == 0 && noRoom(err) {
		return backend.ErrNoJournal
	}
	return err
}

func (*workspace) IsRemote() bool { return true }

func (*workspace) Sync(context.Context, string) error { return nil }

func (w *workspace) Remove(ctx context.Context, segment string) error {
	return w.use(ctx, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, "DELETE FROM "+w.db.journal+" WHERE workspace = $1 AND segment = $2", w.name, segment)
		if errorCode(err) == undefinedTable {
			return nil
		}
		return err
	})
}
