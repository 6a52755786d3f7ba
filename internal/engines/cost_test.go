package engines

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"testing"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// statementCounter counts the statements that a runner logs.
type statementCounter struct {
	slog.Handler
	n *int
}

func (statementCounter) Enabled(context.Context, slog.Level) bool { return true }

func (c statementCounter) Handle(_ context.Context, r slog.Record) error {
	if r.Message == "statement" {
		*c.n++
	}
	return nil
}

// TestPostgresWorkFollowsTheBatch pins what makes a run fast by the server's own
// counts, which no busy machine can change.
func TestPostgresWorkFollowsTheBatch(t *testing.T) {
	const rows, updates, inserts, unchanged = 50_000, 20, 30, 100
	key := []string{"id"}
	merge := strategy.Merge{Key: key, Revision: revision.Greatest("seq")}
	deleting, nullSafe := merge, merge
	deleting.Tombstone = revision.Tombstone{Column: "status", Value: "gone"}
	nullSafe.NullSafe = true
	for name, c := range map[string]struct {
		strategy            strategy.Strategy
		statements, written int
	}{
		"Merge":        {merge, 23, updates + inserts},
		"Tombstones":   {deleting, 24, updates + inserts},
		"NullSafe":     {nullSafe, 27, updates + inserts},
		"Append":       {strategy.Append{}, 25, updates + inserts},
		"DeleteInsert": {strategy.DeleteInsert{Key: key}, 23, 2*updates + inserts},
		"TimeInterval": {strategy.TimeInterval{Column: "seq"}, 26, 2*unchanged + updates + inserts},
		"SCD2":         {strategy.SCD2{Key: key, Time: "seq"}, 33, 2*updates + inserts},
	} {
		t.Run(name, func(t *testing.T) {
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			place := inNewSchema("pgx", dsn(t, "INCREMENTAL_POSTGRES_DSN"), " CASCADE")(t)
			connect := func() *sql.DB {
				db, err := sql.Open(place.Driver, place.DSN)
				must(err)
				t.Cleanup(func() { db.Close() })
				return db
			}
			db, source := connect(), place.Schema+".changes"
			exec := func(format string, args ...any) {
				t.Helper()
				_, err := db.Exec(fmt.Sprintf(format, args...))
				must(err)
			}
			// The first tenth are deletes, so that side tables are large too.
			exec("CREATE TABLE %s AS SELECT i AS id, CASE WHEN i <= %d / 10 THEN 'gone' ELSE 'new' END AS status, i AS seq FROM generate_series(1, %[2]d) AS i", source, rows)
			exec("CREATE INDEX ON %s (seq)", source)
			statements := 0
			runner, err := incremental.New(db, incremental.Config{Dialect: dialect.Postgres(), Logger: slog.New(statementCounter{slog.DiscardHandler, &statements})})
			must(err)
			m := incremental.Model{
				Target: incremental.Table{Schema: place.Schema, Name: "orders"}, Source: incremental.Query("SELECT * FROM " + source),
				Select: watermark.HighWater{Column: "seq", Lookback: watermark.Units(unchanged - 1)}, Strategy: c.strategy,
			}
			_, err = runner.Run(t.Context(), m)
			must(err)
			exec("INSERT INTO %s SELECT %d / 2 + i, 'paid', %[2]d + i FROM generate_series(1, %d) AS i", source, rows, updates)
			exec("INSERT INTO %s SELECT %d + i, 'new', %[2]d + %d + i FROM generate_series(1, %d) AS i", source, rows, updates, inserts)
			exec("ANALYZE %s, %s.orders", source, place.Schema)

			// A new connection has counted nothing yet.
			tx, err := connect().Begin()
			must(err)
			defer tx.Rollback() //nolint:errcheck // nothing is to be kept
			statements = 0
			_, err = runner.RunTx(t.Context(), tx, m)
			must(err)
			var read, written int
			must(tx.QueryRow(`SELECT SUM(seq_tup_read + COALESCE(idx_tup_fetch, 0)), SUM(n_tup_ins + n_tup_upd + n_tup_del) FILTER (WHERE relname = 'orders')
				FROM pg_stat_xact_user_tables WHERE schemaname = $1`, place.Schema).Scan(&read, &written))

			if most := 6 * (updates + inserts + unchanged); read > most {
				t.Errorf("%d stored rows were read, want at most %d", read, most)
			}
			if written != c.written {
				t.Errorf("%d target rows were written, want %d", written, c.written)
			}
			if statements > c.statements || statements == 0 {
				t.Errorf("the run took %d statements, want at most %d", statements, c.statements)
			}
		})
	}
}
