package incrementalpgx

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/internal/panics"
)

// Bulk fills a table by COPY, in constant memory. It is for [incremental.Config.Bulk],
// on a database opened with pgx's stdlib driver.
//
// Rows are sent in COPY's text format, so the server reads each value as it would a
// literal. A value is one of these:
//
//   - nil, or a nil []byte, for NULL
//   - a bool, an int64 or a float64
//   - a string, which is the text form of the column's type
//   - a []byte, which is the content of a bytea, and text in any other column
//   - a time.Time, which is written in UTC
//
// Bulk reads rows on the caller's goroutine. If they fail or panic, it aborts the COPY,
// which stores nothing, and passes on their error or panic as it is. An error from the
// server wraps a [*pgconn.PgError]. If ctx ends, pgx by default closes the connection.
func Bulk(ctx context.Context, conn *sql.Conn, table incremental.Table, columns []string, rows iter.Seq2[[]any, error]) error {
	name, list := quoteTable(table), quoteColumns(columns)
	described := make([]column, len(columns))
	err := withPgConn(conn, func(pg *pgconn.PgConn) error {
		// The unnamed statement is only described, and is never run.
		query, err := pg.Prepare(ctx, "", "SELECT "+list+" FROM "+name, nil)
		if err != nil {
			return err
		}
		for i, field := range query.Fields {
			described[i] = column{name: columns[i], bytea: field.DataTypeOID == pgtype.ByteaOID}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return copyFrom(ctx, conn, "COPY "+name+" ("+list+") FROM STDIN", func(w io.Writer) error {
		return writeRows(ctx, w, described, rows)
	})
}

var (
	// errAborted goes to the server's log in place of the source's error, which may quote a row.
	errAborted = errors.New("the client's rows failed")

	errCopyEnded = errors.New("incrementalpgx.Bulk: the COPY ended before the last row")
)

// copyFrom runs a COPY of what write writes, and returns once both have ended.
//
// The COPY gets the second goroutine, so that write stays outside Conn.Raw. After a
// panic or a driver.ErrBadConn there, Raw would wait for ever for an open sql.Tx to end.
func copyFrom(ctx context.Context, conn *sql.Conn, statement string, write func(io.Writer) error) (err error) {
	r, w := io.Pipe()
	var copying sync.WaitGroup
	var copyErr error
	var relay panics.Relay // pgx calls the host's code, such as OnNotice
	copying.Go(func() {
		defer r.CloseWithError(errCopyEnded)
		defer relay.Catch()
		copyErr = withPgConn(conn, func(pg *pgconn.PgConn) error {
			_, err := pg.CopyFrom(ctx, r, statement)
			return err
		})
	})
	defer func() {
		w.CloseWithError(errAborted) // does nothing after Close
		copying.Wait()
		relay.Resume()
		if copyErr != nil && (err == nil || errors.Is(err, errCopyEnded)) {
			err = copyErr
			// pgx may report the end of ctx as a failed write, or as the server's error.
			if ended := ctx.Err(); ended != nil && !errors.Is(err, ended) {
				err = fmt.Errorf("%w: %w", ended, err)
			}
		}
	}()
	if err := write(w); err != nil {
		return err
	}
	return w.Close()
}

func withPgConn(conn *sql.Conn, use func(*pgconn.PgConn) error) error {
	return conn.Raw(func(driverConn any) error {
		c, ok := driverConn.(*stdlib.Conn)
		if !ok {
			return fmt.Errorf("incrementalpgx.Bulk: the connection is a %T, not pgx's; open the database "+
				"with github.com/jackc/pgx/v5/stdlib and no wrapper, or leave Config.Bulk nil", driverConn)
		}
		return use(c.Conn().PgConn())
	})
}

func quoteTable(t incremental.Table) string {
	switch {
	case t.Schema == "":
		return pgx.Identifier{t.Name}.Sanitize()
	case t.Catalog == "":
		return pgx.Identifier{t.Schema, t.Name}.Sanitize()
	default:
		return pgx.Identifier{t.Catalog, t.Schema, t.Name}.Sanitize()
	}
}

func quoteColumns(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = pgx.Identifier{name}.Sanitize()
	}
	return strings.Join(quoted, ", ")
}
