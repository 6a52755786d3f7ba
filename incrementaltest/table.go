package incrementaltest

import (
	"database/sql"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementaltest/tabletest"
)

// Seed adds rows to a table, which it creates if there is none. See [tabletest.Seed].
func Seed[T any](t testing.TB, db *sql.DB, d dialect.Dialect, table incremental.Table, rows []T) {
	t.Helper()
	tabletest.Seed(t, db, d, table, rows)
}

// Equal checks that a table has exactly the wanted rows, in any order, and
// reports those that differ. See [tabletest.Equal].
func Equal[T any](t testing.TB, db *sql.DB, d dialect.Dialect, table incremental.Table, want []T, options ...cmp.Option) {
	t.Helper()
	tabletest.Equal(t, db, d, table, want, options...)
}
