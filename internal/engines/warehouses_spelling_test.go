//go:build cgo

package engines

import (
	"fmt"
	"testing"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/engines/standin"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// spelling tests what each warehouse spells in a way of its own.
func spelling(t *testing.T, d dialect.Dialect, open standin.Opener) {
	for _, test := range []struct {
		name string
		run  func(workspace)
	}{
		{"TextSurvivesQuoting", textSurvivesQuoting},
		{"TimesAreCutInUTC", timesAreCutInUTC},
		{"AssertionFailsOnlyWithOffenders", assertionFailsOnlyWithOffenders},
		{"LayoutsAreAccepted", layoutsAreAccepted},
		{"ReplacementMatchesColumnsByName", func(w workspace) { replacementMatchesColumnsByName(w, d) }},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(newWorkspace(t, d, open)) })
	}
}

func textSurvivesQuoting(w workspace) {
	const text = "it's \\' \\\\ \\n \"q\" `b` ? @p ${java:user.name} $$ -- /* ;\r\n é \\"
	c := w.q.Column("a b", dialect.Type{Class: dialect.Text})
	w.fill("t", dialect.Columns{c}, []any{text})
	w.want("t", []string{w.q.Ref("", c)}, text)
}

func timesAreCutInUTC(w workspace) {
	// In St John's, the zone of the Spark session, the first is a time that the
	// clocks skip, and the second an instant in the hour that they repeat.
	for _, moment := range []time.Time{
		time.Date(2026, time.March, 8, 2, 30, 0, 1000, time.UTC),
		time.Date(2026, time.November, 1, 4, 45, 59, 999_999_000, time.UTC),
	} {
		columns := dialect.Columns{
			w.q.Column("zoned", dialect.Type{Class: dialect.Instant}),
			w.q.Column("wall", dialect.Type{Class: dialect.Timestamp}),
			w.q.Column("dated", dialect.Type{Class: dialect.Date}),
		}
		w.fill("t", columns, []any{watermark.Time(moment), watermark.Time(moment), watermark.Date(moment.Date())})
		var exprs []string
		var types dialect.Columns
		var want []time.Time
		add := func(expr string, c dialect.Column, t time.Time) {
			exprs, types, want = append(exprs, w.q.Text(expr, c)), append(types, c), append(want, t)
		}
		for _, c := range columns {
			finest := watermark.Day
			if c.Name != "dated" {
				finest = watermark.Hour
				add(w.q.Ref("", c), c, moment)
			}
			for g := finest; g <= watermark.Year; g++ {
				add(w.q.Trunc(w.q.Ref("", c), c, g), c, g.Floor(moment))
			}
		}
		for i, text := range w.read("t", exprs)[0] {
			if got, err := w.q.Value(text, types[i]); err != nil || !got.Time().Equal(want[i]) {
				w.t.Errorf("%s = %q (%v), want %v", exprs[i], text, err, want[i])
			}
		}
	}
}

func assertionFailsOnlyWithOffenders(w workspace) {
	w.fill("t", specimenColumns(w.q), []any{1, march(1), 1})
	offenders := "SELECT * FROM " + w.q.Table(w.table("t")) + " WHERE " + w.q.Quote("id")
	w.exec(w.q.Assert(offenders+" = 2", "none"))
	rejects(w.t, func(statement string) error {
		_, err := w.db.ExecContext(w.t.Context(), statement)
		return err
	}, map[string]string{w.q.Assert(offenders+" = 1", "some"): "some; rows: 1"})
}

func layoutsAreAccepted(w workspace) {
	columns := append(specimenColumns(w.q), w.q.Column("seen", dialect.Type{Class: dialect.Instant}), w.q.Column("wall", dialect.Type{Class: dialect.Timestamp}))
	layouts := []dialect.Layout{{Cluster: []string{"id", "day"}}}
	if w.q.Traits.Partitions == dialect.ValuePartitions {
		layouts = append(layouts,
			dialect.Layout{Partition: []string{"day"}},
			dialect.Layout{Partition: []string{"id"}},
			dialect.Layout{Partition: []string{"day"}, Grain: watermark.Month},
			dialect.Layout{Partition: []string{"wall"}, Grain: watermark.Week},
			dialect.Layout{Partition: []string{"seen", "id"}, Grain: watermark.Hour, Cluster: []string{"id", "rev"}},
		)
	}
	w.fill("s", columns, []any{1, march(1), 1, march(1), march(1)})
	for i, layout := range layouts {
		c := dialect.Create{Table: w.table(fmt.Sprint("t", i)), Columns: columns, Layout: layout}
		w.exec(w.q.Create(c)...)
		w.exec(w.q.Rebuild(dialect.Rebuild{Create: c, From: w.q.Table(w.table("s")), Aside: w.table("aside")})...)
		w.want(c.Table.Name, []string{w.q.Quote("id")}, "1")
	}
}

// REPLACE WHERE takes no list of columns, so a slip would swap two of one type.
func replacementMatchesColumnsByName(w workspace, d dialect.Dialect) {
	integer := w.q.Column("", dialect.Type{Class: dialect.Integer})
	a, b := integer.Named("a"), integer.Named("b")
	w.fill("t", dialect.Columns{b, a}, []any{0, 0})
	runner, err := incremental.New(w.db, incremental.Config{Dialect: d})
	if err != nil {
		w.t.Fatal(err)
	}
	m := incremental.Model{Target: w.table("t"), Source: incremental.Query("SELECT * FROM " + w.q.Table(w.table("s"))), Strategy: strategy.TruncateInsert{}}
	for i, options := range [][]incremental.Option{nil, {incremental.FullRefresh()}} {
		w.fill("s", dialect.Columns{a, b}, []any{i, 7})
		if _, err := runner.Run(w.t.Context(), m, options...); err != nil {
			w.t.Fatal(err)
		}
		w.want("t", w.q.Refs("", dialect.Columns{a, b}), fmt.Sprint(i, ":7"))
	}
}
