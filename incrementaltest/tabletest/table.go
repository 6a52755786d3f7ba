package tabletest

import (
	"database/sql"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementaltest/internal/tables"
	"github.com/incremental/incremental/internal/hostsql"
)

var errNoDatabase = errors.New("give a database and its dialect")

// Seed adds rows to a table, which it creates if there is none. T is a struct as
// incremental.Slice takes it. Nothing else is written, so a seeded target is
// adopted like one that another tool built.
func Seed[T any](t testing.TB, db *sql.DB, d dialect.Dialect, table dialect.Table, rows []T) {
	t.Helper()
	if db == nil || d == nil {
		t.Fatalf("Seed %v: %v", table, errNoDatabase)
	}
	if err := tables.Insert(t.Context(), db, hostsql.For(d), table, rows); err != nil {
		t.Fatalf("Seed %v: %v", table, err)
	}
}

// Equal checks that a table has exactly the wanted rows, in any order, and
// reports those that differ. T is a struct that sqlx can scan; columns that it
// has no field for are not compared. The options are given to [cmp.Equal].
func Equal[T any](t testing.TB, db *sql.DB, d dialect.Dialect, table dialect.Table, want []T, options ...cmp.Option) {
	t.Helper()
	if db == nil || d == nil {
		t.Fatalf("Equal %v: %v", table, errNoDatabase)
	}
	got, err := tables.Read[T](t.Context(), db, hostsql.For(d), table)
	if err != nil {
		t.Fatalf("Equal %v: %v", table, err)
	}
	if diff := tables.Difference(want, got, options...); diff != "" {
		t.Errorf("the rows of %v differ (-want +got):\n%s", table, diff)
	}
}
