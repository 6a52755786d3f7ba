package engines

import (
	"testing"

	driver "github.com/go-sql-driver/mysql"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementaltest"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// asPostgresRole returns the site as a new role sees it. That has all rights on the
// library's tables, may read s, and has the given rights on t.
func asPostgresRole(s site, rights string) site {
	role := s.schema + "_role"
	s.exec("CREATE ROLE "+role, "GRANT USAGE, CREATE ON SCHEMA "+s.schema+" TO "+role, "GRANT ALL ON ALL TABLES IN SCHEMA "+s.schema+" TO "+role,
		"REVOKE ALL ON @.s, @.t FROM "+role, "GRANT SELECT ON @.s TO "+role, "GRANT "+rights+" ON @.t TO "+role)
	s.Cleanup(func() {
		_, err := s.db.Exec("DROP OWNED BY " + role + "; DROP ROLE " + role)
		s.check(err)
	})
	dsn := withOptions(dsn(s, "INCREMENTAL_POSTGRES_DSN"), "role="+role)
	return newSite(s.T, dialect.Postgres(), incrementaltest.Database{Driver: "pgx", DSN: dsn, Schema: s.schema})
}

func TestPostgresAppendNeedsOnlySelectAndInsert(t *testing.T) {
	appendsWithFewRights(t, postgresSite, func(s site) site { return asPostgresRole(s, "SELECT, INSERT") })
}

func mysqlAppendsWithFewRights(t *testing.T, variable string) {
	open := mysqlSite(variable)
	appendsWithFewRights(t, open, func(s site) site {
		config, err := driver.ParseDSN(dsn(t, variable))
		s.check(err)
		config.User, config.DBName = s.schema, ""
		s.exec("CREATE USER "+config.User, "GRANT CREATE TEMPORARY TABLES, SELECT ON @.* TO "+config.User, "GRANT INSERT ON @.t TO "+config.User,
			"GRANT ALL ON @._incremental_state TO "+config.User, "GRANT ALL ON @._incremental_runs TO "+config.User)
		s.Cleanup(func() {
			_, err := s.db.Exec("DROP USER " + config.User)
			s.check(err)
		})
		return newSite(s.T, dialect.MySQL(), incrementaltest.Database{Driver: "mysql", DSN: config.FormatDSN(), Schema: s.schema})
	})
}

func TestMySQLAppendNeedsOnlySelectAndInsert(t *testing.T) {
	mysqlAppendsWithFewRights(t, "INCREMENTAL_MYSQL_DSN")
}

func TestMariaDBAppendNeedsOnlySelectAndInsert(t *testing.T) {
	mysqlAppendsWithFewRights(t, "INCREMENTAL_MARIADB_DSN")
}

func appendsWithFewRights(t *testing.T, open func(*testing.T) site, restrict func(site) site) {
	for name, c := range map[string]struct {
		how     strategy.Append
		columns string
	}{
		"UniqueKey": {strategy.Append{Key: []string{"id"}}, plainColumns},
		"NullSafe":  {strategy.Append{Key: []string{"id"}, NullSafe: true}, "id int UNIQUE, seq int, v varchar(9)"},
		"NoKey":     {strategy.Append{}, "id int, seq int, v varchar(9)"},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t)
			s.exec("CREATE TABLE @.t ("+c.columns+")", "CREATE TABLE @.s ("+plainColumns+")", "INSERT INTO @.s VALUES (1, 1, 'a')")
			m := s.model("t", "SELECT * FROM @.s", c.how)
			m.Select = watermark.HighWater{Column: "seq"}
			s.load(m)
			s.exec("INSERT INTO @.s VALUES (2, 2, 'b')")
			restrict(s).load(m)
			s.want(rowsOfT, "1a", "2b")
		})
	}
}
