package engines

import (
	"crypto/rand"
	"database/sql"
	"os"
	"strings"
	"testing"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/lib/pq"
	_ "github.com/trinodb/trino-go-client/trino"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementaltest"
)

// dsn returns the address of a server that the run script has started.
func dsn(t testing.TB, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		t.Fatalf("%s is not set; use internal/engines/run", variable)
	}
	return value
}

// inNewSchema returns a function that gives each test a schema of its own on a
// server. What follows the schema's name in DROP SCHEMA is in cascade.
func inNewSchema(driver, dsn, cascade string) func(*testing.T) incrementaltest.Database {
	return func(t *testing.T) incrementaltest.Database {
		t.Helper()
		schema := "test_" + strings.ToLower(rand.Text()[:12])
		exec := func(statement string) {
			db, err := sql.Open(driver, dsn)
			if err != nil {
				t.Fatal(err)
			}
			defer db.Close()
			if _, err := db.Exec(statement); err != nil {
				t.Fatalf("%s: %v", statement, err)
			}
		}
		exec("CREATE SCHEMA " + schema)
		t.Cleanup(func() { exec("DROP SCHEMA " + schema + cascade) })
		return incrementaltest.Database{Driver: driver, DSN: dsn, Schema: schema}
	}
}

func TestPostgres(t *testing.T) {
	incrementaltest.Conformance(t, dialect.Postgres(), inNewSchema("pgx", dsn(t, "INCREMENTAL_POSTGRES_DSN"), " CASCADE"))
}

func TestMySQL(t *testing.T) {
	incrementaltest.Conformance(t, dialect.MySQL(), inNewSchema("mysql", dsn(t, "INCREMENTAL_MYSQL_DSN"), ""))
}

func TestMariaDB(t *testing.T) {
	incrementaltest.Conformance(t, dialect.MySQL(), inNewSchema("mysql", dsn(t, "INCREMENTAL_MARIADB_DSN"), ""))
}

func TestTrino(t *testing.T) {
	incrementaltest.Conformance(t, dialect.Trino(), inNewSchema("trino", dsn(t, "INCREMENTAL_TRINO_DSN"), " CASCADE"))
}
