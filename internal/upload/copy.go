package upload

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/commit"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/internal/sqltext"
	"github.com/incremental/incremental/strategy"
)

// Copier is a driver's own way to add rows to a table.
type Copier = func(ctx context.Context, conn *sql.Conn, t dialect.Table, columns []string, rows Rows) error

// copier adds converted rows to a table through the host's Copier, on the session's
// own connection.
type copier struct {
	session *commit.Session
	copy    Copier
	names   []string
	into    dialect.Table

	// A driver may misread text for a type that it does not know. Rows that have some are
	// copied to a table that holds it as text, from which these steps move them.
	texts []int // the places of those columns
	move  []strategy.Step
}

func newCopier(ctx context.Context, s *commit.Session, hook Copier, t dialect.Table, columns dialect.Columns) (*copier, error) {
	q := s.Conn.SQL
	c := &copier{session: s, copy: hook, names: columns.Names(), into: t}
	landing, items := slices.Clone(columns), q.Refs("s", columns)
	for i, column := range columns {
		class := q.Type(column).Class
		if (class == dialect.Other || class == dialect.Nested) && sqltext.TypeName(column.Type) != "uuid" && q.Unnest(1, column) != "" {
			c.texts = append(c.texts, i)
			landing[i], items[i] = q.Column(column.Name, dialect.Type{Class: dialect.Text}), q.FromText(items[i], column)
		}
	}
	if len(c.texts) == 0 {
		return c, nil
	}
	c.into = t.Named(t.Name + "_text")
	landed := sqlb.Select{Items: items, From: q.Table(c.into) + " AS s"}
	c.move = strategy.Steps(Step, sqlb.Insert(q.SQL, t, columns, landed.SQL(q.SQL)), "TRUNCATE TABLE "+q.Table(c.into))
	return c, create(ctx, s.Conn, c.into, landing)
}

// insert fails if the Copier did not take every row, whatever it returns.
func (c *copier) insert(ctx context.Context, rows [][]any) error {
	var reads, given int
	row := make([]any, len(c.names)) // the Copier may change it
	each := func(yield func([]any, error) bool) {
		if reads++; reads > 1 {
			return
		}
		for _, values := range rows {
			copy(row, values)
			for _, i := range c.texts {
				row[i] = asText(row[i], false)
			}
			if !yield(row, nil) {
				return
			}
			given++
		}
	}
	db := c.session.Conn
	err := db.Do(ctx, Step, "", func(ctx context.Context) error {
		return c.copy(ctx, c.session.Pinned(), db.SQL.Fold(c.into), c.names, each)
	})
	switch {
	case reads > 1:
		return misuse(errors.New("it read the rows twice"))
	case err != nil:
		return err
	case given < len(rows):
		return misuse(errors.New("it returned no error before the last row"))
	}
	return db.Run(ctx, c.move...)
}

// checkCopied fails unless a table has all the rows that a Copier was given for it.
func checkCopied(ctx context.Context, s *commit.Session, t dialect.Table, sent int64) error {
	stored, err := s.Conn.Count(ctx, Step, "SELECT COUNT(*) FROM "+s.Conn.SQL.Table(t))
	if err != nil || stored == sent {
		return err
	}
	return misuse(fmt.Errorf("it was given %d rows and stored %d; it must flush before it returns", sent, stored))
}

func misuse(err error) error { return fault.New(fault.ErrModel, "Config.Bulk: %w", err) }
