package hostsql_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/watermark"
)

// traitSQL returns the SQL that the traits Dynamic and Lateral bring with them.
func traitSQL(t *testing.T, d dialect.Definition) []string {
	t.Helper()
	q, c, table := hostsql.For(d), typed("timestamp"), dialect.Table{Name: "t"}
	q.Location = time.FixedZone("east", 3600)
	since := watermark.Selection{Columns: []string{"x"}, Ranges: watermark.Ranges{{From: watermark.Date(2026, time.March, 1)}}}
	condition, err := q.Condition(since, dialect.Columns{c}, since.Columns)
	if err != nil {
		t.Fatal(err)
	}
	lookup := dialect.Lookup{In: dialect.Target{Table: table, Indexed: true}, Alias: "t", Key: dialect.Columns{c}, Probe: true}
	return []string{condition, q.Invalid("x", c), q.Excerpt("x", c), q.Respell(table, c, table.Named("u")), q.Lookup(lookup)}
}

func TestUnsetSpellingIsSQLitesOrPostgreSQLs(t *testing.T) {
	for _, builtin := range []dialect.Dialect{dialect.SQLite(), dialect.Postgres()} {
		d := builtin.Definition()
		want := traitSQL(t, d)
		s := &d.Spelling
		s.Unlikely, s.HasOffset, s.Excerpt, s.Respell, s.Lateral = "", "", "", nil, ""
		if got := traitSQL(t, d); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", d.Name, got, want)
		}
	}
}

func TestSpellingReplacesSQLitesAndPostgreSQLs(t *testing.T) {
	d := dialect.SQLite().Definition()
	d.Traits.Lateral = true
	s := &d.Spelling
	s.Unlikely, s.HasOffset, s.Excerpt, s.Lateral = "rare(%s)", "zoned(%s)", "start(%s)", "OUTER APPLY (%s) AS %s"
	s.Respell = func(dialect.SQL, dialect.Table, dialect.Column, []dialect.Table) string { return "respell" }
	got := traitSQL(t, d)
	for i, want := range []string{"rare(", "zoned(x)", "start(", "respell", "OUTER APPLY"} {
		if !strings.Contains(got[i], want) {
			t.Errorf("%q is not in %s", want, got[i])
		}
	}
}

func TestSQLitesNamesAndTypesOfQueryColumns(t *testing.T) {
	sqlite, postgres := hostsql.For(dialect.SQLite()), hostsql.For(dialect.Postgres())
	columns := dialect.Columns{{Name: "a"}, {Name: "a:1"}, {Name: "b:1"}, {Name: "a:x"}}
	for i, want := range []string{"", "a", "", ""} {
		if got, ok := sqlite.RepeatedName(columns[i], columns); got != want || ok != (want != "") {
			t.Errorf("RepeatedName(%q) = %q, %t, want %q", columns[i].Name, got, ok, want)
		}
	}
	if _, ok := postgres.RepeatedName(columns[1], columns); ok {
		t.Error("PostgreSQL renames no column")
	}
	for driverType, want := range map[string]string{"ANY": "", "TEXT": "TEXT"} {
		if got := sqlite.DriverColumn("x", driverType, typed(want)); got != typed(want) {
			t.Errorf("DriverColumn(%q) = %v, want the type %q", driverType, got, want)
		}
	}
}
