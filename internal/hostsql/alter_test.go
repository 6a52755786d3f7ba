package hostsql_test

import (
	"testing"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/hostsql"
)

func typed(name string) dialect.Column { return dialect.Column{Name: "x", Type: name} }

func TestTypesOnlyWiden(t *testing.T) {
	sqlite := hostsql.For(dialect.SQLite())
	postgres, mysql, duckdb := hostsql.For(dialect.Postgres()), hostsql.For(dialect.MySQL()), hostsql.For(dialect.DuckDB())
	for _, test := range []struct {
		q          hostsql.SQL
		a, b, want string // want is "" if no type holds both
	}{
		{postgres, "integer", "bigint", "bigint"},
		{postgres, "integer", "numeric(10,0)", "numeric(10,0)"},
		{postgres, "bigint", "numeric(18,0)", "bigint"},
		{postgres, "integer", "numeric(5,2)", "DECIMAL(12,2)"},
		{postgres, "numeric(10,2)", "numeric(10,4)", "DECIMAL(12,4)"},
		{postgres, "numeric(10,2)", "numeric", "numeric"},
		{postgres, "real", "double precision", "double precision"},
		{postgres, "bigint", "double precision", ""},
		{postgres, "varchar(5)", "varchar(9)", "varchar(9)"},
		{postgres, "varchar(5)", "text", "text"},
		{postgres, "integer", "text", ""},
		{postgres, "date", "timestamp", "timestamp"},
		{postgres, "timestamp(3)", "timestamp", "timestamp"},
		{postgres, "timestamp", "timestamptz", ""},
		{postgres, "uuid", "inet", ""},
		{postgres, "integer[]", "bigint[]", ""},
		{mysql, "int unsigned", "bigint", "bigint"},
		{mysql, "int unsigned", "int", "DECIMAL(10,0)"},
		{mysql, "bigint unsigned", "bigint", "DECIMAL(20,0)"},
		{mysql, "bigint unsigned", "decimal(19,0)", "DECIMAL(20,0)"},
		{mysql, "mediumint unsigned", "decimal(7,0)", "DECIMAL(8,0)"},
		{duckdb, "DECIMAL(38,0)", "DECIMAL(38,9)", ""},
		{sqlite, "INTEGER", "DECIMAL", "DECIMAL"},
		{sqlite, "INTEGER", "TEXT", ""},
	} {
		for _, pair := range [][2]string{{test.a, test.b}, {test.b, test.a}} {
			c, other := typed(pair[0]), typed(pair[1])
			if got, ok := test.q.Widen(c, other); ok != (test.want != "") || ok && got.Type != test.want {
				t.Errorf("%s: Widen(%q) = %q, %t, want %q", test.q.Name, pair, got.Type, ok, test.want)
			}
			if got := test.q.Holds(c, other); got != (c.Type == test.want) {
				t.Errorf("%s: Holds(%q) = %t", test.q.Name, pair, got)
			}
		}
	}
}

func FuzzWidenedTypeHoldsBoth(f *testing.F) {
	f.Add("numeric(10,2)", "bigint")
	f.Add("int unsigned", "decimal(3,-2)")
	f.Add("decimal unsigned", "int")
	f.Add("timestamp(9) with time zone", "TIMESTAMPTZ")
	f.Add("varchar(99999999999)", "map<int,text>")
	f.Add("", "((")
	var dialects []hostsql.SQL
	for _, d := range []dialect.Dialect{dialect.SQLite(), dialect.Postgres(), dialect.DuckDB(), dialect.MySQL(), dialect.Trino()} {
		dialects = append(dialects, hostsql.For(d))
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, q := range dialects {
			if wide, ok := q.Widen(typed(a), typed(b)); ok && (!q.Holds(wide, typed(a)) || !q.Holds(wide, typed(b))) {
				t.Errorf("%s widens %q and %q to %q, which does not hold both", q.Name, a, b, wide.Type)
			}
		}
	})
}
