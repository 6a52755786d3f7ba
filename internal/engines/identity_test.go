package engines

import (
	"testing"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
)

func inserters() map[string]strategy.Strategy {
	id := []string{"id"}
	return map[string]strategy.Strategy{
		"Merge": strategy.Merge{Key: id}, "AppendByKey": strategy.Append{Key: id}, "Append": strategy.Append{},
		"DeleteInsertByKey": strategy.DeleteInsert{Key: id}, "DeleteInsertByGroup": strategy.DeleteInsert{Group: id},
		"TruncateInsert": strategy.TruncateInsert{}, "SCD2": strategy.SCD2{Key: id, Time: "n"},
	}
}

func TestPostgresIdentityStoresTheSourcesIDs(t *testing.T) {
	withMerge := dialect.Postgres().Definition()
	withMerge.Name, withMerge.Traits.Merge = "ByMerge", true
	for _, d := range []dialect.Definition{dialect.Postgres().Definition(), withMerge} {
		for name, how := range inserters() {
			t.Run(d.Name+"/"+name, func(t *testing.T) {
				s := newSite(t, d, postgres(t, "pgx", "INCREMENTAL_POSTGRES_DSN", "")(t))
				s.exec("CREATE TABLE @.t (id int GENERATED ALWAYS AS IDENTITY, n int)")
				s.load(s.model("t", "SELECT 7 AS id, 1 AS n", how))
				s.load(s.model("t", "SELECT 7 AS id, 2 AS n UNION ALL SELECT 9, 2", how))
				s.want("SELECT DISTINCT id FROM @.t", "7", "9")
				s.want("SELECT nextval(pg_get_serial_sequence('@.t', 'id'))", "1")
			})
		}
	}
}

func TestPostgresIdentityIsNeverUpdated(t *testing.T) {
	s := newSite(t, dialect.Postgres(), postgres(t, "pgx", "INCREMENTAL_POSTGRES_DSN", "")(t))
	s.exec("CREATE TABLE @.t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, ticket int GENERATED ALWAYS AS IDENTITY, n int)")
	model := func(rows string) incremental.Model {
		return s.model("t", "SELECT * FROM (VALUES "+rows+") AS v (id, ticket, n)", strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("n")})
	}
	s.load(model("(7, 70, 1)"))
	s.load(model("(7, 70, 2)"))
	s.repair(model("(7, 70, 3), (9, 90, 3)"))
	s.fails(model("(7, 71, 4)"), "identity column ticket", "BY DEFAULT")
	s.want("SELECT concat_ws(' ', id, ticket, n) FROM @.t", "7 70 3", "9 90 3")
}

func testAutoIncrement(t *testing.T, variable string) {
	start := func(t *testing.T, options string) site {
		s := newSite(t, dialect.MySQL(), mysql(t, variable, options)(t))
		s.exec("CREATE TABLE @.t (id bigint AUTO_INCREMENT, n bigint, KEY (id))")
		return s
	}
	const zero = "SELECT 0 AS id, 1 AS n UNION ALL SELECT 7, 1"
	for name, how := range inserters() {
		t.Run(name, func(t *testing.T) {
			s := start(t, "")
			m := s.model("t", zero, how)
			s.fails(m, `0 or NULL in "id"`)
			s.fails(s.model("t", "SELECT NULLIF(1, 1) AS id, 1 AS n", how), "NULL")
			m.Quarantine = incremental.Table{Name: "invalid"}
			s.load(m)
			s.want("SELECT id FROM @.t", "7")
			s.want("SELECT id FROM @.invalid", "0")
		})
	}
	merge := strategy.Merge{Key: []string{"id"}}
	t.Run("ZeroIsStoredIfTheModeAllows", func(t *testing.T) {
		s := start(t, "sql_mode=%27STRICT_TRANS_TABLES,NO_AUTO_VALUE_ON_ZERO%27")
		s.load(s.model("t", zero, merge))
		s.want("SELECT id FROM @.t", "0", "7")
	})
	t.Run("StoredZeroIsUpdated", func(t *testing.T) {
		s := start(t, "")
		s.exec("INSERT INTO @.t VALUES (1, 0)", "UPDATE @.t SET id = 0")
		s.load(s.model("t", zero, merge))
		s.want("SELECT CONCAT(id, ' ', n) FROM @.t", "0 1", "7 1")
	})
}

func TestMySQLAutoIncrement(t *testing.T)   { testAutoIncrement(t, "INCREMENTAL_MYSQL_DSN") }
func TestMariaDBAutoIncrement(t *testing.T) { testAutoIncrement(t, "INCREMENTAL_MARIADB_DSN") }
