//go:build cgo

package engines

import (
	"path/filepath"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementaltest"
)

func TestDuckDB(t *testing.T) {
	incrementaltest.Conformance(t, dialect.DuckDB(), func(t *testing.T) incrementaltest.Database {
		dsn := filepath.Join(t.TempDir(), "test.duckdb") + "?autoinstall_known_extensions=false"
		return incrementaltest.Database{Driver: "duckdb", DSN: dsn, Schema: "main"}
	})
}
