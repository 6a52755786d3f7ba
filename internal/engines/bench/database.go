package main

import (
	"database/sql"
	"fmt"
	"log"
	"os"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
)

// database is an empty schema on one connection, with a table of numbers.
type database struct {
	*bench
	db     *sql.DB
	config incremental.Config
	drop   string // the statement that removes the schema
	dir    string // or the folder that holds the database
	last   incremental.Report
}

func setting(name string) string {
	value := os.Getenv(name)
	if value == "" {
		failf("%s is not set; use internal/engines/bench/run", name)
	}
	return value
}

func (b *bench) postgres() *database {
	return b.open("pgx", setting("INCREMENTAL_POSTGRES_DSN"), dialect.Postgres(),
		"DROP SCHEMA IF EXISTS bench CASCADE", "CREATE SCHEMA bench", "SET search_path = bench")
}

// open runs the statements that make a schema, of which the first removes it.
func (b *bench) open(driver, dsn string, d dialect.Dialect, setup ...string) *database {
	db, err := sql.Open(driver, dsn)
	must(err)
	db.SetMaxOpenConns(1)
	x := &database{bench: b, db: db, config: incremental.Config{Dialect: d}}
	for _, statement := range setup {
		x.exec("%s", statement)
	}
	if len(setup) > 0 {
		x.drop = setup[0]
	}
	x.exec("CREATE TABLE digits (d BIGINT)")
	x.exec("INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)")
	x.exec("CREATE TABLE numbers AS SELECT a.d * 1000 + b.d * 100 + c.d * 10 + e.d AS n FROM digits a, digits b, digits c, digits e ORDER BY 1")
	return x
}

func (x *database) close() {
	if x.drop != "" {
		x.exec("%s", x.drop)
	}
	must(x.db.Close())
	must(os.RemoveAll(x.dir))
}

func (x *database) exec(format string, args ...any) {
	statement := fmt.Sprintf(format, args...)
	if _, err := x.db.ExecContext(x.ctx, statement); err != nil {
		failf("%v\n%s", err, statement)
	}
}

// transact runs statements in one transaction, as a hand-written load would.
func (x *database) transact(statements ...string) {
	tx, err := x.db.BeginTx(x.ctx, nil)
	must(err)
	for _, statement := range statements {
		if _, err := tx.ExecContext(x.ctx, statement); err != nil {
			failf("%v\n%s", err, statement)
		}
	}
	must(tx.Commit())
}

func (x *database) count(format string, args ...any) (n int) {
	must(x.db.QueryRowContext(x.ctx, fmt.Sprintf(format, args...)).Scan(&n))
	return n
}

// series returns a relation whose column i runs from 0 to n-1.
func series(n int) string {
	return fmt.Sprintf("(SELECT a.n * 10000 + b.n AS i FROM numbers a CROSS JOIN numbers b WHERE a.n <= %d AND b.n < %d AND a.n * 10000 + b.n < %[2]d) AS series", (n-1)/10000, n)
}

// load returns a side that runs a model.
func (x *database) load(m incremental.Model, options ...incremental.Option) func() {
	runner, err := incremental.New(x.db, x.config)
	must(err)
	return func() {
		x.last, err = runner.Run(x.ctx, m, options...)
		must(err)
	}
}

// same ends the command unless the tables have the same rows.
func (x *database) same(tables ...string) {
	if x.steps {
		log.Print(x.last.Counts, " ", strings.NewReplacer("{", "", "}", ",").Replace(fmt.Sprint(x.last.Steps)))
	}
	if x.isPostgres() {
		x.exec("SET work_mem = '1GB'")
		defer x.exec("RESET work_mem")
	}
	for _, other := range tables[1:] {
		rows := x.count("SELECT COUNT(*) FROM %s", tables[0])
		differing := x.count("SELECT COUNT(*) FROM (SELECT * FROM %s EXCEPT SELECT * FROM %s) AS d", other, tables[0])
		if theirs := x.count("SELECT COUNT(*) FROM %s", other); rows == 0 || rows != theirs || differing > 0 {
			failf("%s has %d rows and %s has %d, of which %d differ", tables[0], rows, other, theirs, differing)
		}
	}
}
