package incremental_test

import (
	"path/filepath"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementaltest"
)

func TestSQLite(t *testing.T) {
	incrementaltest.Conformance(t, dialect.SQLite(), func(t *testing.T) incrementaltest.Database {
		dsn := "file:" + filepath.Join(t.TempDir(), "test.db") + "?_pragma=synchronous(off)"
		return incrementaltest.Database{Driver: "sqlite", DSN: dsn, Schema: "main"}
	})
}
