//go:build cgo

package standin

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2" // the engine
)

// openDuckDB returns a database in memory with one empty schema.
func openDuckDB(t *testing.T, schema string) *sql.DB {
	t.Helper()
	db := open(t, "duckdb", "?autoinstall_known_extensions=false&threads=1")
	exec(t, db, "CREATE SCHEMA "+schema)
	return db
}

var duckdbConflict = regexp.MustCompile(`write-write conflict|Conflict on (tuple|update)|Transaction conflict`)

// job runs a statement on a connection of its own, so that no temporary table,
// setting or open transaction outlives it. A conflict gets the given wording.
func job(ctx context.Context, db *sql.DB, statement string, args []any, conflict string) (*rows, error) {
	c, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	result, err := query(ctx, c, statement, args)
	switch {
	case err == nil:
		return result, nil
	case duckdbConflict.MatchString(err.Error()):
		return nil, errors.New(conflict)
	}
	return nil, fmt.Errorf("job failed: %w", err)
}
