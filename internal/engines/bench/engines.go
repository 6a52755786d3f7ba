package main

import (
	"os"
	"path/filepath"

	_ "github.com/go-sql-driver/mysql"
	_ "modernc.org/sqlite"

	"github.com/incremental/incremental/dialect"
)

func (b *bench) sqlite() { b.embedded("sqlite", "?_pragma=journal_mode(wal)", dialect.SQLite()) }

// The driver is linked only with cgo.
func (b *bench) duckdb() {
	b.embedded("duckdb", "?autoinstall_known_extensions=false", dialect.DuckDB())
}

func (b *bench) embedded(driver, options string, d dialect.Dialect) {
	dir, err := os.MkdirTemp("", "bench")
	must(err)
	defer os.RemoveAll(dir)
	x := b.open(driver, filepath.Join(dir, "bench.db")+options, d)
	defer x.close()
	o := x.orders("changes", 200*b.unit, b.unit).create(false)
	o.targets("ours", "theirs")
	if !d.Definition().Traits.Indexes {
		x.exec("DROP INDEX ours_key") // as in a target that a run creates
	}
	o.versus(o.bareUpsert("theirs"))
}

func (b *bench) mysql() {
	x := b.open("mysql", setting("INCREMENTAL_MYSQL_DSN"), dialect.MySQL(), "DROP SCHEMA IF EXISTS bench", "CREATE SCHEMA bench", "USE bench")
	defer x.close()
	o := x.orders("changes", 200*b.unit, b.unit).create(false)
	o.targets("ours", "theirs")
	o.versus(func() {
		x.exec("INSERT INTO theirs SELECT * FROM (%s) AS s ON DUPLICATE KEY UPDATE %s", o.batch(), list("%[1]s = s.%[1]s", ", ", o.payload()))
	})
}

func (o *orders) versus(upsert func()) {
	t := o.race(o.next, o.load(o.model("ours")), upsert)
	o.same("ours", "theirs")
	report("The standard merge on "+o.config.Dialect.Definition().Name, "its upsert", t[0], t[1], 2)
}
