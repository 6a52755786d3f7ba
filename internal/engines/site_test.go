package engines

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementaltest"
	"github.com/incremental/incremental/internal/formattest"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// site is a schema on a server, with a runner. In its SQL, "@." stands for the schema.
type site struct {
	*testing.T
	db     *sql.DB
	schema string
	runner *incremental.Runner
}

func newSite(t *testing.T, d dialect.Dialect, where incrementaltest.Database) site {
	t.Helper()
	s := site{T: t, schema: where.Schema}
	var err error
	s.db, err = sql.Open(where.Driver, where.DSN)
	s.check(err)
	t.Cleanup(func() { _ = s.db.Close() })
	s.runner, err = incremental.New(s.db, incremental.Config{Dialect: d, History: 1})
	s.check(err)
	return s
}

func (s site) check(err error) {
	s.Helper()
	if step, ok := errors.AsType[*incremental.StepError](err); ok {
		s.Fatalf("%v\n%.2000s", err, step.SQL)
	} else if err != nil {
		s.Fatal(err)
	}
}

func (s site) sql(text string) string { return strings.ReplaceAll(text, "@.", s.schema+".") }

func (s site) exec(statements ...string) {
	s.Helper()
	for _, statement := range statements {
		if _, err := s.db.ExecContext(s.Context(), s.sql(statement)); err != nil {
			s.Fatalf("%v\n%s", err, statement)
		}
	}
}

// want checks the rows of a query that has one column, in any order.
func (s site) want(query string, rows ...string) {
	s.Helper()
	got := formattest.Texts(s.T, s.db, s.sql(query))
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(rows))) {
		s.Fatalf("%s: got %q, want %q", query, got, rows)
	}
}

func (s site) model(target, query string, how strategy.Strategy) incremental.Model {
	return incremental.Model{
		Target: incremental.Table{Schema: s.schema, Name: target}, Source: incremental.Query(s.sql(query)), Strategy: how,
		Refresh: incremental.RefreshAllowed, OnSchemaChange: incremental.AppendNewColumns,
	}
}

func (s site) load(m incremental.Model, options ...incremental.Option) incremental.Counts {
	s.Helper()
	report, err := s.runner.Run(s.Context(), m, options...)
	s.check(err)
	return report.Counts
}

func (s site) repair(m incremental.Model) {
	s.Helper()
	_, err := s.runner.Reconcile(s.Context(), m, incremental.Repair())
	s.check(err)
}

// fails runs a model, whose error must mention all the words.
func (s site) fails(m incremental.Model, mentions ...string) {
	s.Helper()
	_, err := s.runner.Run(s.Context(), m)
	for _, words := range mentions {
		if err == nil || !strings.Contains(err.Error(), words) {
			s.Fatalf("got the error %v, want one that mentions %q", err, words)
		}
	}
}

// useEveryTable loads models that between them create, update, delete from and alter
// each kind of table that the library makes. It calls meanwhile after their first runs.
func useEveryTable(s site, meanwhile func()) {
	s.exec("CREATE TABLE @.changes (seq int PRIMARY KEY, id int, n int, part int, op varchar(1))",
		"INSERT INTO @.changes VALUES (1, 1, 10, 1, NULL), (2, 2, 20, 1, NULL), (3, 3, 30, 2, 'D'), (4, NULL, 0, 2, NULL)")
	const all, latest = "SELECT * FROM @.changes", "SELECT * FROM @.changes WHERE id = 1"
	id, part, deletes := []string{"id"}, []string{"part"}, revision.Tombstone{Column: "op", Value: "D"}
	merge := strategy.Merge{Key: id, Revision: revision.Greatest("seq"), Tombstone: deletes}

	merged := s.model("merged", all, merge)
	merged.Quarantine = incremental.Table{Name: "invalid"}
	versions := s.model("versions", all+" WHERE id > 0", strategy.SCD2{Key: id, Time: "seq", Compare: []string{"n"}, Tombstone: deletes})
	divided, rebuilt := s.model("divided", all+" WHERE id > 0", merge), s.model("rebuilt", latest, strategy.CreateReplace{})
	divided.Layout = dialect.Layout{Partition: id, Buckets: 2}
	rebuilt.Layout = divided.Layout
	grouped := s.model("grouped", latest, strategy.DeleteInsert{Group: part})
	grouped.Select = watermark.Affected{Changes: s.sql(all), Arrival: "seq", Group: part, Key: id}
	type item struct {
		ID int64 `db:"id"`
		N  int64 `db:"n"`
	}
	n := int64(10)
	paged := s.model("paged", "", strategy.Merge{Key: id})
	paged.Source = incremental.Pages(func(_ context.Context, _ watermark.Range, token string) ([]item, string, error) {
		if token == "" {
			return nil, "last", nil
		}
		return []item{{1, n}}, "", nil
	})
	follower := s.model("follower", "SELECT id, n FROM @.merged", strategy.Merge{Key: id, DeleteMissing: true})
	follower.Follow = []incremental.Input{{Table: merged.Target, On: id}}
	models := []incremental.Model{
		merged, follower, versions, divided, rebuilt, grouped, paged,
		s.model("replaced", latest, strategy.CreateReplace{}), s.model("emptied", latest, strategy.TruncateInsert{}),
	}
	for _, m := range models {
		s.load(m)
	}

	meanwhile()
	s.exec("ALTER TABLE @.changes ADD note varchar(9)", "DELETE FROM @.changes WHERE id = 1",
		"INSERT INTO @.changes VALUES (5, 1, 11, 2, NULL, 'new'), (6, 2, 20, 1, 'D', NULL), (7, 3, 31, 2, NULL, NULL)")
	n = 11
	for _, m := range models {
		s.load(m)
		s.want(fmt.Sprintf("SELECT MAX(n) FROM @.%s WHERE id = 1", m.Target.Name), "11")
		s.load(m, incremental.FullRefresh())
	}
	s.exec("UPDATE @.merged SET n = 0", "DELETE FROM @.invalid")
	s.repair(merged)
	s.want("SELECT CONCAT(id, ' ', n) FROM @.merged", "1 11", "3 31")
	pruned, err := s.runner.PruneTombstones(s.Context(), merged, watermark.Int(99))
	if s.check(err); pruned != 1 {
		s.Errorf("%d tombstones were pruned, want 1", pruned)
	}
	// A failure is recorded, and prunes the history.
	merged.Quarantine = incremental.Table{}
	s.fails(merged, "NULL")
	s.want("SELECT COUNT(*) FROM @._incremental_runs WHERE failed = 1", "1")
}
