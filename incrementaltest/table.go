package incrementaltest

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/catalog"
	"github.com/incremental/incremental/internal/commit"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/source"
	"github.com/incremental/incremental/internal/upload"
	"github.com/incremental/incremental/strategy"
)

var errNoDatabase = errors.New("give a database and its dialect")

// Seed adds rows to a table, which it creates if there is none. T is a struct as
// [incremental.Slice] takes it. Nothing else is written, so a seeded target is
// adopted like one that another tool built.
func Seed[T any](t testing.TB, db *sql.DB, d dialect.Dialect, table incremental.Table, rows []T) {
	t.Helper()
	if db == nil || d == nil {
		t.Fatalf("Seed %v: %v", table, errNoDatabase)
	}
	if err := seed(t.Context(), db, hostsql.For(d), table, rows); err != nil {
		t.Fatalf("Seed %v: %v", table, err)
	}
}

func seed[T any](ctx context.Context, db *sql.DB, q hostsql.SQL, table incremental.Table, rows []T) error {
	shape, err := upload.ShapeOf[T](nil)
	if err != nil {
		return err
	}
	return inSession(ctx, db, q, table, func(s *commit.Session, found dialect.Target) error {
		columns, err := shape.Fields.Columns(q, found.Columns)
		if err != nil {
			return err
		}
		for i, c := range columns {
			if stored, ok := found.Columns.Find(c.Name); ok {
				columns[i].Name = stored.Name
			}
		}
		if len(found.Columns) == 0 {
			if err := s.Define(ctx, strategy.Steps("create", q.Create(dialect.Create{Table: found.Table, Columns: columns})...)...); err != nil {
				return err
			}
		}
		return upload.Insert(ctx, s.Conn, found.Table, columns, shape.Rows(source.Each(rows)))
	})
}

// inSession describes a table, does some work and commits it.
func inSession(ctx context.Context, db *sql.DB, q hostsql.SQL, table incremental.Table, work func(*commit.Session, dialect.Target) error) (err error) {
	s, err := commit.Open(ctx, commit.Config{DB: db, SQL: q, Target: table})
	defer func() { err = errors.Join(err, s.Close(ctx)) }()
	if err != nil {
		return err
	}
	found, err := catalog.Table(ctx, s.Conn, "inspect", s.Target)
	if err != nil {
		return err
	}
	if err := work(s, found); err != nil {
		return err
	}
	return s.Finish(ctx)
}

// Equal checks that a table has exactly the wanted rows, in any order, and
// reports those that differ. T is a struct that sqlx can scan; columns that it
// has no field for are not compared. The options are given to [cmp.Equal].
func Equal[T any](t testing.TB, db *sql.DB, d dialect.Dialect, table incremental.Table, want []T, options ...cmp.Option) {
	t.Helper()
	if db == nil || d == nil {
		t.Fatalf("Equal %v: %v", table, errNoDatabase)
	}
	got, err := read[T](t.Context(), db, hostsql.For(d), table)
	if err != nil {
		t.Fatalf("Equal %v: %v", table, err)
	}
	if diff := difference(want, got, options...); diff != "" {
		t.Errorf("the rows of %v differ (-want +got):\n%s", table, diff)
	}
}

func read[T any](ctx context.Context, db *sql.DB, q hostsql.SQL, table incremental.Table) (all []T, err error) {
	shape, err := upload.ShapeOf[T](nil)
	if err != nil {
		return nil, err
	}
	err = inSession(ctx, db, q, table, func(s *commit.Session, found dialect.Target) error {
		if len(found.Columns) == 0 {
			return errors.New("there is no such table")
		}
		var items []string
		for _, field := range shape.Fields {
			columns, err := found.Columns.Pick(field.Name)
			if err != nil {
				return err
			}
			items = append(items, q.List("", columns)+" AS "+q.Quote(field.Name))
		}
		query := fmt.Sprintf("SELECT %s FROM %s", strings.Join(items, ", "), q.Table(found.Table))
		all, err = conn.Select[T](ctx, s.Conn, "read", query)
		return err
	})
	return all, err
}

// difference returns a diff of the rows that two multisets do not share, or "".
func difference[T any](want, got []T, options ...cmp.Option) string {
	// A row may hold a type with unexported fields, on which cmp would panic.
	options = append(slices.Clip(options), cmp.Exporter(func(reflect.Type) bool { return true }))
	missing, extra := []T{}, append([]T{}, got...)
	for _, w := range want {
		if i := slices.IndexFunc(extra, func(g T) bool { return cmp.Equal(w, g, options...) }); i >= 0 {
			extra = slices.Delete(extra, i, i+1)
		} else {
			missing = append(missing, w)
		}
	}
	// Sorting lines a wrong row up with the one that it should have been.
	for _, rows := range [][]T{missing, extra} {
		slices.SortFunc(rows, func(a, b T) int { return strings.Compare(spell(a), spell(b)) })
	}
	return cmp.Diff(missing, extra, options...)
}

// spell returns a row as text, with what its pointers point to.
func spell[T any](row T) string {
	if text, err := json.Marshal(row); err == nil {
		return string(text)
	}
	return fmt.Sprintf("%+v", row)
}
