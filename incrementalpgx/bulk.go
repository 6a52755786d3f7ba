package incrementalpgx

import (
	"context"
	"database/sql"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/incremental/incremental"
)

// Bulk adds rows to a table by COPY, in constant memory. It is for [incremental.Config.Bulk],
// on a database opened with pgx's stdlib driver.
//
// The server stores each value as it would a literal. Rows go in COPY's binary format for as
// long as that is sure to hold, and then as text. A value is one of these:
//
//   - nil, or a nil []byte, for NULL
//   - a bool, an int64 or a float64
//   - a string, which is the text form of the column's type
//   - a []byte, which is the content of a bytea, and text in any other column
//   - a time.Time, which is written in UTC
//
// Bulk reads rows on the caller's goroutine. If they fail or panic, it aborts the COPY,
// which fails the transaction, and passes on their error or panic as it is. An error from the
// server wraps a [*pgconn.PgError]. If ctx ends, pgx by default closes the connection.
func Bulk(ctx context.Context, conn *sql.Conn, table incremental.Table, columns []string, rows iter.Seq2[[]any, error]) (err error) {
	name, list := quoteTable(table), quoteColumns(columns)
	described := make([]column, len(columns))
	err = withPgConn(conn, func(pg *pgconn.PgConn) error {
		// The unnamed statement is only described, and is never run.
		query, err := pg.Prepare(ctx, "", "SELECT "+list+" FROM "+name, nil)
		if err != nil {
			return err
		}
		for i, field := range query.Fields {
			described[i] = column{name: columns[i], oid: field.DataTypeOID}
		}
		return nil
	})
	if err != nil {
		return err
	}
	statement, c := "COPY "+name+" ("+list+") FROM STDIN", &copying{conn: conn}
	var toText func() error
	if slices.ContainsFunc(described, func(c column) bool { return !hasBinary(c.oid) }) {
		c.start(ctx, statement)
	} else {
		c.start(ctx, statement+" (FORMAT binary)")
		toText = func() error {
			err := c.end(ctx, c.pipe.Close())
			if err == nil {
				c.start(ctx, statement)
			}
			return err
		}
	}
	defer func() { err = c.end(ctx, err) }()
	if err := writeRows(ctx, c, toText, described, rows); err != nil {
		return err
	}
	return c.pipe.Close()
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
