package main

import (
	"bufio"
	"database/sql"
	"errors"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementalpgx"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// fiveColumns is the format of a query for so many rows.
const fiveColumns = `SELECT i AS id, i %% 50000 AS customer, 'order ' || md5(i::text)::varchar(10) AS status, (i %% 100000 / 4.0)::numeric(12,2) AS total,
	timestamptz '2025-06-01 00:00:00+00' + i * interval '1.000001 seconds' AS updated_at FROM generate_series(1, %d::bigint) AS i`

// otherPool opens the server again, as a source would be opened.
func otherPool() *sql.DB {
	db, err := sql.Open("pgx", setting("INCREMENTAL_POSTGRES_DSN"))
	must(err)
	return db
}

// remote copies a table into a new one, by another connection.
func (b *bench) remote() {
	x := b.postgres()
	defer x.close()
	from, n := otherPool(), 100*b.unit
	defer from.Close()
	x.exec("CREATE TABLE source AS "+fiveColumns, n)
	x.exec("ALTER TABLE source ADD PRIMARY KEY (id)")
	x.exec("CREATE INDEX ON source (updated_at)")
	x.exec("VACUUM ANALYZE source")
	side := func(target string, batch int) func() {
		return x.load(incremental.Model{
			Target: incremental.Table{Name: target}, Source: incremental.Remote(from, dialect.Postgres(), incremental.Query("SELECT * FROM bench.source")),
			Select: watermark.HighWater{Column: "updated_at", Batch: batch}, Strategy: strategy.Merge{Key: []string{"id"}},
		})
	}
	plain := side("plain", 0)
	x.config.Bulk = incrementalpgx.Bulk
	t := b.race(func(int) {
		x.exec("DROP TABLE IF EXISTS bare, keyed, plain, batched, bulk")
		x.exec("CREATE TABLE bare (LIKE source)")
		x.exec("CREATE TABLE keyed (LIKE source, PRIMARY KEY (id))")
		x.exec("CHECKPOINT")
	}, func() { x.pipe(from, "bare") }, func() { x.pipe(from, "keyed") }, plain, side("batched", n/10), side("bulk", 0))
	x.same("bare", "keyed", "plain", "batched", "bulk")
	const pipe = "`COPY` piped into `COPY`, with no index"
	report(fmt.Sprintf("First merge of %d rows by `Remote`, with `incrementalpgx.Bulk`", n), pipe, t[4], t[0], 2.5)
	report("The same", "the pipe into a table with a primary key", t[4], t[1], 0)
	report("The same through `database/sql`", pipe, t[2], t[0], 4)
	report("With `Bulk`, in ten batches", "the pipe into a table with a primary key", t[3], t[1], 0)
}

// pipe copies the source into a table.
func (x *database) pipe(from *sql.DB, table string) {
	copyOn := func(db *sql.DB, use func(*pgconn.PgConn) (pgconn.CommandTag, error)) {
		conn, err := db.Conn(x.ctx)
		must(err)
		defer conn.Close()
		must(withPgx(conn, func(c *pgx.Conn) error {
			_, err := use(c.PgConn())
			return err
		}))
	}
	r, w := io.Pipe()
	go copyOn(from, func(c *pgconn.PgConn) (pgconn.CommandTag, error) {
		buffered := bufio.NewWriterSize(w, 64<<10)
		tag, err := c.CopyTo(x.ctx, buffered, "COPY bench.source TO STDOUT")
		return tag, errors.Join(err, buffered.Flush(), w.Close())
	})
	copyOn(x.db, func(c *pgconn.PgConn) (pgconn.CommandTag, error) {
		return c.CopyFrom(x.ctx, r, "COPY "+table+" FROM STDIN")
	})
}
