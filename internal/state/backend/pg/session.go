package pg

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"loam/internal/state/backend"
	"loam/internal/state/backend/retry"
)

// session is one connection, opened when it is needed. A lock belongs to its connection, and every
// change under the lock goes through that same connection: so a holder that lost the lock can change nothing.
type session struct {
	server *pgx.ConnConfig

	mu     sync.Mutex
	conn   *pgx.Conn
	locked bool // while it is, the connection is never replaced
}

// use runs work alone on the connection.
func (s *session) use(ctx context.Context, work func(*pgx.Conn) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.locked && (s.conn == nil || s.conn.IsClosed()) {
		conn, err := pgx.ConnectConfig(ctx, s.server)
		if code := errorCode(err); code == cannotConnectNow || code == tooManyConnections {
			return retry.Passing(err)
		} else if err != nil {
			return retry.IfNetwork(err)
		}
		s.conn = conn
	}
	err := work(s.conn)
	switch {
	case err == nil || !s.conn.IsClosed():
		return err
	case s.locked:
		return fmt.Errorf("%w: its connection to PostgreSQL ended (%w)", backend.ErrFenced, err)
	default:
		return retry.Passing(err)
	}
}

func (s *session) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = s.conn.Close(ctx) // the socket closes even if the farewell is not sent
	}
	return nil
}
