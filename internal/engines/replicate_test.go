package engines

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"testing"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/watermark"
)

// otherPostgresHost opens a schema on another server than that of postgresHost.
func otherPostgresHost(t testing.TB) host {
	return serverHost(t, dialect.Postgres(), "pgx", "INCREMENTAL_POSTGRES15_DSN", " CASCADE")
}

// transaction begins one that the test's end rolls back.
func (h host) transaction(options sql.TxOptions, statements ...string) *sql.Tx {
	h.Helper()
	tx, err := h.db.BeginTx(h.Context(), &options)
	h.must(err)
	h.Cleanup(func() { _ = tx.Rollback() })
	for _, statement := range statements {
		_, err := tx.ExecContext(h.Context(), h.sql(statement))
		h.must(err)
	}
	return tx
}

var snapshot = sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}

func (h host) pullIn(tx *sql.Tx, from host, table string) incremental.Model {
	m := h.merge(incremental.RemoteTx(tx, from.dialect, incremental.Query(from.sql("SELECT * FROM @"+table))))
	m.Target.Name, m.Select = table, watermark.HighWater{Column: "id", Batch: 2}
	return m
}

func TestRemoteTxKeepsForeignKeysWhileTheSourceChanges(t *testing.T) {
	for name, open := range map[string]func(testing.TB) host{"postgres": otherPostgresHost, "mysql": mysqlHost} {
		t.Run(name, func(t *testing.T) {
			from, to := open(t), postgresHost(t, "pgx")
			for _, h := range []host{from, to} {
				h.exec("CREATE TABLE @orders (id int PRIMARY KEY)",
					"CREATE TABLE @parts (id int PRIMARY KEY, order_id int, FOREIGN KEY (order_id) REFERENCES @orders (id))")
			}
			order := func(id int) {
				from.exec(fmt.Sprintf("INSERT INTO @orders VALUES (%d)", id), fmt.Sprintf("INSERT INTO @parts VALUES (%d, %[1]d)", id))
			}
			order(1)
			order(2)
			order(3)
			tx := from.transaction(snapshot)
			to.loads(incremental.Config{}, to.pullIn(tx, from, "orders"), 3, 0)
			order(4)
			to.loads(incremental.Config{}, to.pullIn(tx, from, "parts"), 3, 0)
			to.want("SELECT order_id FROM @parts ORDER BY id", "1", "2", "3")
			from.must(tx.Commit())

			if _, err := to.run(incremental.Config{}, to.pullIn(tx, from, "orders")); !errors.Is(err, sql.ErrTxDone) {
				t.Errorf("got %v from a transaction that has ended", err)
			}
			if _, err := to.run(incremental.Config{}, to.pullIn(from.transaction(snapshot), from, "parts")); err == nil {
				t.Error("a later snapshot has a part whose order the target lacks, and it loaded")
			}
		})
	}
}

func TestRemoteTxServesAllModelsOfARun(t *testing.T) {
	from, to := otherPostgresHost(t), postgresHost(t, "pgx")
	tables := []string{"a", "b", "c", "d"}
	for _, table := range tables {
		from.exec("CREATE TABLE @" + table + " AS SELECT generate_series(1, 20000) AS id")
	}
	tx := from.transaction(snapshot, "SELECT 1")
	var models []incremental.Model
	for _, table := range tables {
		from.exec("DELETE FROM @" + table)
		m := to.pullIn(tx, from, table)
		m.Select = nil
		models = append(models, m)
	}
	runner, err := incremental.New(to.db, incremental.Config{Dialect: to.dialect, Parallel: len(tables)})
	to.must(err)
	_, err = runner.RunAll(t.Context(), models)
	to.must(err)
	for _, table := range tables {
		to.want("SELECT count(DISTINCT id) FROM @"+table, "20000")
	}
}

func TestRemoteTxOutlivesAFailureOfTheTarget(t *testing.T) {
	from, to := otherPostgresHost(t), postgresHost(t, "pgx")
	from.exec("CREATE TABLE @s AS SELECT id, repeat('x', 500) AS note FROM generate_series(1, 50000) AS id")
	m := to.pullIn(from.transaction(snapshot), from, "s")
	m.Select = nil
	broken := errors.New("the disk is full")
	fail := func(context.Context, *sql.Conn, incremental.Table, []string, iter.Seq2[[]any, error]) error {
		return broken
	}
	if _, err := to.run(incremental.Config{Bulk: fail}, m); !errors.Is(err, broken) {
		t.Fatalf("got %v, want the upload's error", err)
	}
	to.loads(incremental.Config{}, m, 50000, 0)
}

func TestRemoteTxIsNotTheRunsOwn(t *testing.T) {
	h := postgresHost(t, "pgx")
	h.exec("CREATE TABLE @s AS SELECT 1 AS id")
	tx := h.transaction(sql.TxOptions{})
	m := h.pullIn(tx, h, "s")
	m.Target.Name = "t"
	runner, err := incremental.New(h.db, incremental.Config{Dialect: h.dialect})
	h.must(err)
	if _, err := runner.RunTx(t.Context(), tx, m); !errors.Is(err, incremental.ErrModel) {
		t.Fatalf("got %v, want the model refused", err)
	}
	h.must(tx.Commit())
}

func TestRemoteCommitSafeWaitsForTheSourcesWriters(t *testing.T) {
	for name, open := range map[string]func(testing.TB) host{
		"postgres": func(t testing.TB) host { return postgresHost(t, "pgx") }, "mysql": mysqlHost, "sqlite": sqliteHost,
	} {
		t.Run(name, func(t *testing.T) {
			from, to := otherPostgresHost(t), open(t)
			from.exec("CREATE TABLE @s (id int)", "INSERT INTO @s VALUES (1)")
			m := to.pull(from)
			m.Select = watermark.HighWater{Column: "id", CommitSafe: true}
			slow := from.transaction(sql.TxOptions{}, "INSERT INTO @s VALUES (2)")
			from.exec("INSERT INTO @s VALUES (3)")
			to.loads(incremental.Config{}, m, 2, 0)
			to.loads(incremental.Config{}, m, 0, 2)
			to.loads(incremental.Config{}, m, 0, 2)
			from.must(slow.Commit())
			to.loads(incremental.Config{}, m, 1, 2)
			to.want("SELECT id FROM @t ORDER BY id", "1", "2", "3")

			m.Source = incremental.RemoteTx(from.transaction(snapshot), from.dialect, incremental.Query(from.sql("SELECT * FROM @s")))
			if _, err := to.run(incremental.Config{}, m); !errors.Is(err, incremental.ErrUnsupported) {
				t.Errorf("got %v from a snapshot, which may be older than the list of writers", err)
			}
		})
	}
}

func TestRemoteTextCursorHasTheSourcesOrder(t *testing.T) {
	for name, c := range map[string]struct {
		open   func(testing.TB) host
		column string
	}{
		"mysql":    {mysqlHost, "varchar(9) COLLATE utf8mb4_0900_ai_ci"},
		"postgres": {func(t testing.TB) host { return postgresHost(t, "pgx") }, `text COLLATE "en-x-icu"`},
		"sqlite":   {sqliteHost, "TEXT COLLATE NOCASE"},
	} {
		for _, batch := range []int{0, 1} {
			t.Run(fmt.Sprint(name, "/batch", batch), func(t *testing.T) {
				from, to := c.open(t), postgresHost(t, "pgx")
				from.exec("CREATE TABLE @s (id int, at " + c.column + ")")
				m := to.pull(from)
				m.Select = watermark.HighWater{Column: "at", Batch: batch}
				for _, rows := range []string{"(1, 'a1')", "(2, 'B2')", "(3, 'c3')", "(4, 'd4'), (5, 'E5')", "(6, 'e6')"} {
					from.exec("INSERT INTO @s VALUES " + rows)
					_, err := to.run(incremental.Config{}, m)
					to.must(err)
				}
				to.want("SELECT at FROM @t ORDER BY id", "a1", "B2", "c3", "d4", "E5", "e6")
			})
		}
	}
}
