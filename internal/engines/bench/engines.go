package main

import (
	"fmt"
	"os"
	"path/filepath"

	_ "github.com/go-sql-driver/mysql"
	_ "modernc.org/sqlite"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
)

func (b *bench) sqlite() *database {
	return b.embedded("sqlite", "?_pragma=journal_mode(wal)", dialect.SQLite())
}

// The driver is linked only with cgo.
func (b *bench) duckdb() *database {
	return b.embedded("duckdb", "?autoinstall_known_extensions=false", dialect.DuckDB())
}

func (b *bench) embedded(driver, options string, d dialect.Dialect) *database {
	dir, err := os.MkdirTemp("", "bench")
	must(err)
	x := b.open(driver, filepath.Join(dir, "bench.db")+options, d)
	x.dir = dir
	return x
}

func (b *bench) mysql() *database {
	return b.open("mysql", setting("INCREMENTAL_MYSQL_DSN"), dialect.MySQL(), "DROP SCHEMA IF EXISTS bench", "CREATE SCHEMA bench", "USE bench")
}

// engines measures the standard merge on the engines other than PostgreSQL.
func (b *bench) engines() {
	for _, open := range []func() *database{b.sqlite, b.duckdb, b.mysql} {
		x := open()
		o := x.orders("changes", 200*b.unit, b.unit).create(false)
		o.targets("ours", "theirs")
		d := x.config.Dialect.Definition()
		if !d.Traits.Indexes {
			x.exec("DROP INDEX ours_key") // as in a target that a run creates
		}
		upsert := o.bareUpsert("theirs")
		if d.Name == "MySQL" {
			upsert = func() {
				x.exec("INSERT INTO theirs SELECT * FROM (%s) AS s ON DUPLICATE KEY UPDATE %s", o.batch(), list("%[1]s = s.%[1]s", ", ", o.payload()))
			}
		}
		t := b.race(o.next, x.load(o.model("ours")), upsert)
		x.same("ours", "theirs")
		report("The standard merge on "+d.Name, "its upsert", t[0], t[1], 2)
		x.close()
	}
}

// groups shows that replacing groups is linear in the batch, when there are too
// many to name as literals.
func (b *bench) groups() {
	for _, open := range []func() *database{b.postgres, b.sqlite, b.duckdb, b.mysql} {
		x := open()
		small := x.orders("few", 20*b.unit, b.unit/5).create(false)
		large := x.orders("many", 20*b.unit, 10*small.updates).create(false)
		side := func(o *orders) func() {
			o.targets(o.source + "_ours")
			m := o.model(o.source + "_ours")
			m.Strategy = strategy.DeleteInsert{Group: o.key, WholeGroups: true}
			return x.load(m)
		}
		t := b.race(func(round int) { small.next(round); large.next(round) }, side(small), side(large))
		small.isLevel("few_ours")
		large.isLevel("many_ours")
		report(fmt.Sprintf("Delete and insert %d groups on %s", 2*large.updates, x.config.Dialect.Definition().Name), "a tenth as many", t[1], t[0], 11)
		x.close()
	}
}
