package upload

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/commit"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/panics"
)

// Copier is a driver's own way to fill a table.
type Copier = func(ctx context.Context, conn *sql.Conn, t dialect.Table, columns []string, rows Rows) error

// Copy fills an empty table through a copier, on the session's own connection.
// A copier that loses rows fails, whatever it returns.
func Copy(ctx context.Context, s *commit.Session, t dialect.Table, columns dialect.Columns, rows Rows, copier Copier) error {
	var sent int64
	var started, drained bool
	var failed error
	var relay panics.Relay
	defer relay.Resume()
	err := s.Conn.Do(ctx, Step, "", func(ctx context.Context) error {
		return copier(ctx, s.Pinned(), s.Conn.SQL.Fold(t), columns.Names(), func(yield func([]any, error) bool) {
			if started {
				failed = fault.New(fault.ErrModel, "Config.Bulk: it read the rows twice")
				return
			}
			started = true
			// The copier may read on a goroutine of its own, where a panic would end the program.
			for row, err := range panics.Catching(&relay, bound(s.Conn.SQL, columns, true, rows)) {
				if sent, failed = sent+1, err; !yield(row, err) {
					return
				}
			}
			drained = true
		})
	})
	if failed != nil || err != nil {
		return cmp.Or(failed, err)
	}
	stored, err := s.Conn.Count(ctx, Step, "SELECT COUNT(*) FROM "+s.Conn.SQL.Table(t))
	switch {
	case err != nil:
		return err
	case !drained:
		err = errors.New("it returned no error before the last row")
	case stored != sent:
		err = fmt.Errorf("it was given %d rows and stored %d; it must flush before it returns", sent, stored)
	default:
		return nil
	}
	return fault.New(fault.ErrModel, "Config.Bulk: %w", err)
}
