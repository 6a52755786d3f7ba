package engines

import (
	"fmt"
	"strings"
	"testing"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func TestPostgresDomainKeepsItsCollation(t *testing.T) {
	merge := strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("n")}
	for _, domain := range []string{"name_", "nickname"} {
		t.Run(domain, func(t *testing.T) {
			s := newSite(t, dialect.Postgres(), postgres(t, "pgx", "INCREMENTAL_POSTGRES_DSN", "")(t))
			s.exec("CREATE COLLATION @.folded (provider = icu, locale = 'und-u-ks-level2', deterministic = false)",
				"CREATE DOMAIN @.name_ AS varchar(9) COLLATE @.folded", "CREATE DOMAIN @.nickname AS @.name_",
				"CREATE TABLE @.s (id @."+domain+", n int)", "CREATE TABLE @.adopted (LIKE @.s)")
			for _, target := range []string{"adopted", "made"} {
				m := s.model(target, "SELECT * FROM @.s", merge)
				s.exec("DELETE FROM @.s", "INSERT INTO @.s VALUES ('ann', 1), ('Ann', 2)")
				s.load(m)
				s.exec("DELETE FROM @.s", "INSERT INTO @.s VALUES ('ANN', 3)")
				s.load(m)
				s.want("SELECT n FROM @."+target, "3")
			}
			// The target's collation decides, whatever the source's is.
			s.exec("CREATE TABLE @.fed (LIKE @.s)")
			s.load(s.model("fed", "SELECT * FROM (VALUES ('bo', 1), ('Bo', 2)) AS v (id, n)", merge))
			s.want("SELECT n FROM @.fed", "2")
			s.want("SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = '@.made'::regclass AND attname = 'id'", "character varying(9)")
		})
	}
}

func testEmojiInAName(t *testing.T, variable string) {
	s := newSite(t, dialect.MySQL(), mysql(t, variable, "")(t))
	type row struct {
		ID   int64 `db:"id"`
		Mood int64 `db:"mood🙂"`
	}
	m := s.model("t", "", strategy.Merge{Key: []string{"id"}})
	m.Source = incremental.Slice([]row{{1, 1}})
	s.fails(m, "mood🙂", "rename it")
	s.fails(s.model("t🙂", "SELECT 1 AS id", strategy.Append{}), "t🙂", "rename it")
}

func TestMySQLEmojiInANameIsRefused(t *testing.T)   { testEmojiInAName(t, "INCREMENTAL_MYSQL_DSN") }
func TestMariaDBEmojiInANameIsRefused(t *testing.T) { testEmojiInAName(t, "INCREMENTAL_MARIADB_DSN") }

// testWidest loads as many columns as the limit allows, of a type that is compared
// through an expression.
func testWidest(t *testing.T, d dialect.Dialect, open opener, columnType string) {
	width, id := d.Definition().Traits.MaxColumns-16, []string{"id"}
	columns, last := []string{"id int", "rev int", "gone int"}, ""
	for len(columns) < width {
		last = fmt.Sprint("c", len(columns))
		columns = append(columns, last+" "+columnType)
	}
	rev, soft := revision.Greatest("rev"), revision.Tombstone{Column: "gone", Flag: "flag"}
	for name, c := range map[string]struct {
		how  strategy.Strategy
		rows []string
	}{
		"Merge":        {strategy.Merge{Key: id, Revision: rev, Tombstone: soft}, []string{"A"}},
		"Append":       {strategy.Append{}, []string{"a", "a", "A"}},
		"DeleteInsert": {strategy.DeleteInsert{Key: id}, []string{"A"}},
		"SCD2":         {strategy.SCD2{Key: id, Time: "rev"}, []string{"a", "A"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, d, open(t))
			insert := "INSERT INTO @.s (id, rev, " + last + ") VALUES "
			s.exec("CREATE TABLE @.s ("+strings.Join(columns, ", ")+")", insert+"(1, 1, 'a'), (1, 1, 'a')")
			m := s.model("t", "SELECT * FROM @.s", c.how)
			m.Select = watermark.HighWater{Column: "rev"}
			s.load(m)
			s.exec("DELETE FROM @.s", insert+"(1, 2, 'A')")
			s.load(m)
			s.want("SELECT "+last+" FROM @.t", c.rows...)
			if name != "Append" { // which has no key to compare by
				s.exec("UPDATE @.t SET " + last + " = 'a'")
				drift, err := s.runner.Reconcile(t.Context(), m)
				if s.check(err); drift.Level() {
					t.Errorf("no drift was found: %v", drift)
				}
			}
			s.fails(s.model("wider", "SELECT s.*, 1 AS more FROM @.s AS s", c.how), fmt.Sprint("can have ", width))
		})
	}
}

func TestPostgresWidestSourceLoads(t *testing.T) {
	testWidest(t, dialect.Postgres(), postgres(t, "pgx", "INCREMENTAL_POSTGRES_DSN", ""), "text")
}

func TestMySQLWidestSourceLoads(t *testing.T) {
	testWidest(t, dialect.MySQL(), mysql(t, "INCREMENTAL_MYSQL_DSN", ""), "varchar(1)")
}

func TestMariaDBWidestSourceLoads(t *testing.T) {
	testWidest(t, dialect.MySQL(), mysql(t, "INCREMENTAL_MARIADB_DSN", "sort_buffer_size=33554432"), "varchar(1)")
}

func TestMariaDBFullSortBufferNamesItsSetting(t *testing.T) {
	s := newSite(t, dialect.MySQL(), mysql(t, "INCREMENTAL_MARIADB_DSN", "sort_buffer_size=32768")(t))
	row := "SELECT 1 AS id"
	for i := range 100 {
		row += fmt.Sprint(", 'a' AS c", i)
	}
	s.fails(s.model("t", row+" UNION ALL "+row, strategy.Merge{Key: []string{"id"}}), "sort_buffer_size")
}
