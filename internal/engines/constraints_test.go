package engines

import (
	"strings"
	"testing"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
)

func postgresSite(t *testing.T) site {
	t.Helper()
	return newSite(t, dialect.Postgres(), postgres(t, "pgx", "INCREMENTAL_POSTGRES_DSN", "")(t))
}

// mysqlSite is like postgresSite, for the server whose DSN is in a variable.
func mysqlSite(variable string) func(*testing.T) site {
	return func(t *testing.T) site { return newSite(t, dialect.MySQL(), mysql(t, variable, "")(t)) }
}

func TestPostgresUniqueIndexesOfEveryKindAreRespected(t *testing.T) {
	for name, unique := range map[string]string{
		"constraint": "ALTER TABLE @.t ADD UNIQUE (email)",
		"deferrable": "ALTER TABLE @.t ADD UNIQUE (email) DEFERRABLE",
		"expression": "CREATE UNIQUE INDEX ON @.t (lower(email))",
		"partial":    "CREATE UNIQUE INDEX ON @.t (email) WHERE id > 0",
		"covering":   "CREATE UNIQUE INDEX ON @.t (email) INCLUDE (id)",
	} {
		t.Run(name, func(t *testing.T) {
			s := postgresSite(t)
			s.exec("CREATE TABLE @.t (id int PRIMARY KEY, email text NOT NULL)", unique, "INSERT INTO @.t VALUES (1, 'a'), (2, 'b'), (3, 'c')")
			model := func(rows string) incremental.Model {
				return s.model("t", "SELECT * FROM (VALUES "+rows+") AS v (id, email)", strategy.Merge{Key: []string{"id"}})
			}
			s.load(model("(1, 'b'), (2, 'c'), (3, 'd'), (4, 'a')"))
			s.want("SELECT id || email FROM @.t", "1b", "2c", "3d", "4a")

			if swap := model("(1, 'c'), (2, 'b')"); name == "deferrable" {
				s.load(swap)
				s.want("SELECT id || email FROM @.t", "1c", "2b", "3d", "4a")
			} else {
				s.fails(swap, "DEFERRABLE")
				s.want("SELECT id || email FROM @.t", "1b", "2c", "3d", "4a")
			}
		})
	}
}

func TestPostgresTreeWithIdentityColumnsKeepsItsIDs(t *testing.T) {
	s := postgresSite(t)
	s.exec("CREATE TABLE @.t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, parent int REFERENCES @.t, ticket int GENERATED ALWAYS AS IDENTITY)")
	model := func(rows string) incremental.Model {
		return s.model("t", "SELECT * FROM (VALUES "+rows+") AS v (id, parent)", strategy.DeleteInsert{Key: []string{"id"}})
	}
	s.load(model("(7, NULL::int)"))
	s.load(model("(5, 7)"))
	s.load(model("(7, 7), (5, NULL)"))
	s.load(model("(7, 5), (5, NULL)"), incremental.FullRefresh())
	s.want("SELECT concat_ws(' ', id, parent, ticket) FROM @.t", "5 2", "7 5 1")
}

func TestPostgresViewRefusesCreateReplaceBeforeAnyWork(t *testing.T) {
	s := postgresSite(t)
	s.exec("CREATE TABLE @.t AS SELECT 1 AS id", "CREATE VIEW @.report AS SELECT * FROM @.t")
	m := s.model("t", "SELECT 2 AS id", strategy.CreateReplace{})
	if _, err := s.runner.Plan(t.Context(), m); err == nil || !strings.Contains(err.Error(), "report") {
		t.Errorf("Plan = %v, want an error that names the view", err)
	}
	s.fails(m, "report", "TruncateInsert")
	s.want("SELECT id FROM @.report", "1")
}
