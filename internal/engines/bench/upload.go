package main

import (
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/jmoiron/sqlx"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/incrementalpgx"
	"github.com/incremental/incremental/strategy"
)

type order struct {
	ID        int64     `db:"id"`
	Customer  int64     `db:"customer"`
	Status    string    `db:"status"`
	Total     float64   `db:"total"`
	UpdatedAt time.Time `db:"updated_at"`
	Seq       int64     `db:"seq"`
}

func newOrder(id, seq int) order {
	return order{int64(id), int64(id % 50000), "shipped", float64(seq%100000) / 4, time.Unix(1_750_000_000+int64(seq), 0).UTC(), int64(seq)}
}

func withPgx(conn *sql.Conn, use func(*pgx.Conn) error) error {
	return conn.Raw(func(driverConn any) error { return use(driverConn.(*stdlib.Conn).Conn()) })
}

// upload merges structs, half of which update a row, into a table of half as many.
func (b *bench) upload() {
	x := b.postgres()
	defer x.close()
	n := 100 * b.unit
	o := x.orders("", n/2, 0)
	rows := make([]order, n)
	for i := range rows {
		rows[i] = newOrder(i, n+i)
	}
	tables := []string{"bulk", "copied", "plain", "named", "written"}
	side := func(target string) func() {
		m := o.model(target)
		m.Source, m.Select = incremental.Slice(rows), nil
		return x.load(m)
	}
	x.exec("CREATE TABLE uploaded (%s)", o.definition())
	x.load(incremental.Model{Target: incremental.Table{Name: "uploaded"}, Source: incremental.Slice(rows), Strategy: strategy.Append{}})()
	plain := side("plain")
	x.config.Bulk = incrementalpgx.Bulk
	t := b.race(func(int) {
		x.exec("DROP TABLE IF EXISTS bulk, copied, plain, named, written")
		o.targets(tables...)
	}, side("bulk"), func() { o.copyAndUpsert(rows) }, plain, func() { o.namedUpserts(rows) }, func() {
		x.exec("INSERT INTO written SELECT * FROM uploaded %s", o.onConflict())
	})
	x.same(tables...)
	report(fmt.Sprintf("Merge %d structs, with `incrementalpgx.Bulk`", n), "`CopyFrom` and upsert", t[0], t[1], 1.5)
	report("The same through `database/sql`", "batched `NamedExec` upserts", t[2], t[3], 0.8)
	report("Its bound: the upsert alone, of rows that are in the database already", "the same", t[4], t[3], 0)
}

func (o *orders) copyAndUpsert(rows []order) {
	conn, err := o.db.Conn(o.ctx)
	must(err)
	defer conn.Close()
	must(withPgx(conn, func(c *pgx.Conn) error {
		return pgx.BeginFunc(o.ctx, c, func(tx pgx.Tx) error {
			_, err := tx.Exec(o.ctx, "CREATE TEMPORARY TABLE incoming (LIKE copied) ON COMMIT DROP")
			must(err)
			_, err = tx.CopyFrom(o.ctx, pgx.Identifier{"incoming"}, o.names(), pgx.CopyFromSlice(len(rows), func(i int) ([]any, error) {
				r := &rows[i]
				return []any{r.ID, r.Customer, r.Status, r.Total, r.UpdatedAt, r.Seq}, nil
			}))
			must(err)
			_, err = tx.Exec(o.ctx, "INSERT INTO copied SELECT * FROM incoming "+o.onConflict())
			return err
		})
	}))
}

func (o *orders) namedUpserts(rows []order) {
	tx, err := sqlx.NewDb(o.db, "pgx").BeginTxx(o.ctx, nil)
	must(err)
	statement := fmt.Sprintf("INSERT INTO named (%s) VALUES (%s) %s", list("%s", ", ", o.names()), list(":%s", ", ", o.names()), o.onConflict())
	for chunk := range slices.Chunk(rows, 1000) {
		_, err := tx.NamedExecContext(o.ctx, statement, chunk)
		must(err)
	}
	must(tx.Commit())
}
