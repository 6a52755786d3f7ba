package incremental_test

import (
	"database/sql"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
)

func TestSQLiteDroppedWritesFailTheRun(t *testing.T) {
	id := []string{"id"}
	for table, ddl := range map[string]string{
		"Ignore":  "CREATE TABLE t (id INTEGER, v TEXT UNIQUE ON CONFLICT IGNORE)",
		"Replace": "CREATE TABLE t (id INTEGER, v TEXT UNIQUE ON CONFLICT REPLACE)",
		"NotNull": "CREATE TABLE t (id INTEGER, v TEXT, w TEXT NOT NULL ON CONFLICT IGNORE)",
		"Trigger": "CREATE TABLE t (id INTEGER, v TEXT); CREATE TRIGGER skip BEFORE INSERT ON t WHEN NEW.id = 2 BEGIN SELECT RAISE(IGNORE); END",
	} {
		for name, how := range map[string]strategy.Strategy{
			"Merge": strategy.Merge{Key: id}, "Append": strategy.Append{}, "DeleteInsert": strategy.DeleteInsert{Group: id}, "TruncateInsert": strategy.TruncateInsert{},
		} {
			t.Run(table+"/"+name, func(t *testing.T) {
				db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "test.db"))
				if err != nil {
					t.Fatal(err)
				}
				defer db.Close()
				runner, err := incremental.New(db, incremental.Config{Dialect: dialect.SQLite()})
				if err == nil {
					_, err = db.Exec(ddl)
				}
				if err != nil {
					t.Fatal(err)
				}
				_, err = runner.Run(t.Context(), incremental.Model{
					Target: incremental.Table{Name: "t"}, Source: incremental.Query("SELECT 1 AS id, 'a' AS v UNION ALL SELECT 2, 'a'"), Strategy: how,
				})
				if !errors.Is(err, incremental.ErrData) || !strings.Contains(err.Error(), "AllowDropped") {
					t.Errorf("got the error %v, want ErrData with the way out", err)
				}
				var rows int
				if err := db.QueryRow("SELECT COUNT(*) FROM t").Scan(&rows); err != nil || rows != 0 {
					t.Errorf("%d rows were committed: %v", rows, err)
				}
			})
		}
	}
}
