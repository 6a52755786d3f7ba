//go:build cgo

package engines

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/engines/standin"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// specimen is a load of the columns (id, day, rev). The target starts with the
// rows 1 1 1 and 2 2 1, and the source then has the rows 2 2 2 and 3 2 1.
type specimen struct {
	name     string
	strategy strategy.Strategy
	windowed bool   // the second day is loaded
	want     string // id and rev of each row afterwards
}

func specimens() []specimen {
	id, day := []string{"id"}, []string{"day"}
	return []specimen{
		{"Append", strategy.Append{}, false, "1:1 2:1 2:2 3:1"},
		{"Merge", strategy.Merge{Key: id, Revision: revision.Greatest("rev")}, false, "1:1 2:2 3:1"},
		{"Stream", strategy.Merge{
			Key: id, Revision: revision.Greatest("rev"), Partial: revision.Partial{Columns: day},
			Tombstone: revision.Tombstone{Column: "id", Value: 9}, Truncate: revision.Tombstone{Column: "id", Value: 3},
		}, false, "1:1 2:2"},
		{"DeleteInsert", strategy.DeleteInsert{Group: id}, false, "1:1 2:2 3:1"},
		{"InsertOverwrite", strategy.InsertOverwrite{Partition: day, Values: [][]watermark.Value{{march(2)}}}, false, "1:1 2:2 3:1"},
		{"TimeInterval", strategy.TimeInterval{Column: "day"}, true, "1:1 2:2 3:1"},
		{"TruncateInsert", strategy.TruncateInsert{}, false, "2:2 3:1"},
		{"CreateReplace", strategy.CreateReplace{}, false, "2:2 3:1"},
		{"SCD2", strategy.SCD2{Key: id, Time: "rev", ByTime: true}, false, "1:1 2:1 2:2 3:1"},
	}
}

func march(day int) watermark.Value { return watermark.Date(2026, time.March, day) }

func specimenColumns(q dialect.SQL) dialect.Columns {
	integer := q.Column("", dialect.Type{Class: dialect.Integer})
	return dialect.Columns{integer.Named("id"), q.Column("day", dialect.Type{Class: dialect.Date}), integer.Named("rev")}
}

func (s specimen) compile(t *testing.T, d dialect.Dialect, schema string, mode incremental.Mode) incremental.Plan {
	t.Helper()
	q, target := dialect.For(d), incremental.Table{Schema: schema, Name: "loans"}
	m := incremental.Model{Target: target, Source: incremental.Query("SELECT * FROM " + q.Table(target.Named("changes"))), Strategy: s.strategy}
	in := incremental.Inputs{Columns: specimenColumns(q), Mode: mode, Now: march(9).Time()}
	if overwrite, ok := s.strategy.(strategy.InsertOverwrite); ok && mode == incremental.ModeInitial {
		m.Strategy = strategy.InsertOverwrite{Partition: overwrite.Partition}
	}
	if s.windowed && mode != incremental.ModeInitial {
		in.Range = watermark.Range{From: march(2), To: march(3)}
	}
	plan, err := incremental.Compile(d, m, in)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// compiledSQL runs each strategy's compiled SQL.
func compiledSQL(t *testing.T, d dialect.Dialect, open standin.Opener) {
	q := dialect.For(d)
	for _, s := range specimens() {
		t.Run(s.name, func(t *testing.T) {
			w := newWorkspace(t, d, open)
			load := func(mode incremental.Mode, rows ...[]any) {
				w.fill("changes", specimenColumns(q), rows...)
				for _, step := range s.compile(t, d, w.schema, mode).Steps {
					w.exec(step.SQL)
				}
			}
			load(incremental.ModeInitial, []any{1, march(1), 1}, []any{2, march(2), 1})
			load(incremental.ModeIncremental, []any{2, march(2), 2}, []any{3, march(2), 1})
			w.want("loans", []string{q.Quote("id"), q.Quote("rev")}, strings.Fields(s.want)...)
		})
	}
}

// workspace is one test's schema on a stand-in.
type workspace struct {
	t      *testing.T
	db     *sql.DB
	q      dialect.SQL
	schema string
}

func newWorkspace(t *testing.T, d dialect.Dialect, open standin.Opener) workspace {
	t.Helper()
	database := open(t)
	db, err := sql.Open(database.Driver, database.DSN)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return workspace{t, db, dialect.For(d), database.Schema}
}

func (w workspace) table(name string) dialect.Table {
	return dialect.Table{Schema: w.schema, Name: name}
}

func (w workspace) exec(statements ...string) {
	w.t.Helper()
	for _, statement := range statements {
		if _, err := w.db.ExecContext(w.t.Context(), statement); err != nil {
			w.t.Fatalf("%v\n%s", err, statement)
		}
	}
}

// fill makes a table anew. Each value is given by how it prints.
func (w workspace) fill(name string, columns dialect.Columns, rows ...[]any) {
	w.t.Helper()
	var tuples []string
	for _, row := range rows {
		literals := make([]string, len(row))
		for i, value := range row {
			var err error
			if literals[i], err = w.q.Literal(watermark.Text(fmt.Sprint(value)), columns[i]); err != nil {
				w.t.Fatal(err)
			}
		}
		tuples = append(tuples, "("+strings.Join(literals, ", ")+")")
	}
	table := w.table(name)
	w.exec(w.q.DropWork(table))
	w.exec(w.q.Create(dialect.Create{Table: table, Columns: columns})...)
	w.exec(fmt.Sprintf("INSERT INTO %s (%s) VALUES %s", w.q.Table(table), w.q.List("", columns), strings.Join(tuples, ", ")))
}

// read returns some expressions for each row of a table, as text, sorted.
func (w workspace) read(name string, exprs []string) (all [][]string) {
	w.t.Helper()
	query := "SELECT " + strings.Join(exprs, ", ") + " FROM " + w.q.Table(w.table(name))
	rows, err := w.db.QueryContext(w.t.Context(), query)
	if err != nil {
		w.t.Fatalf("%v\n%s", err, query)
	}
	defer rows.Close()
	for rows.Next() {
		row, into := make([]string, len(exprs)), make([]any, len(exprs))
		for i := range row {
			into[i] = &row[i]
		}
		if err := rows.Scan(into...); err != nil {
			w.t.Fatal(err)
		}
		all = append(all, row)
	}
	if err := rows.Err(); err != nil {
		w.t.Fatal(err)
	}
	slices.SortFunc(all, slices.Compare)
	return all
}

// want checks a table's rows, each with colons between its values.
func (w workspace) want(name string, exprs []string, want ...string) {
	w.t.Helper()
	var got []string
	for _, row := range w.read(name, exprs) {
		got = append(got, strings.Join(row, ":"))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Errorf("the rows of %s (-want +got):\n%s", name, diff)
	}
}
