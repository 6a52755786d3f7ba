package conformance

import (
	"github.com/incremental/incremental"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func backfillTests() []test {
	return []test{
		{"BackfillFillsANewColumnAtEqualRevisions", backfillFillsANewColumnAtEqualRevisions},
		{"PendingWindowsFillEveryStrategy", pendingWindowsFillEveryStrategy},
		{"BackfillNeedNotGoBeforeTheStart", backfillNeedNotGoBeforeTheStart},
		{"BackfillOwesRowsWithANullCursor", backfillOwesRowsWithANullCursor},
		{"ColumnThatNoUpdateWritesNeedsARefresh", columnThatNoUpdateWritesNeedsARefresh},
	}
}

// addDouble gives the source of a model on "s" a column that is twice its id.
func addDouble(e *env, m *incremental.Model) {
	m.Source, m.OnSchemaChange = incremental.Query(e.sql("SELECT s.*, id * 2 AS doubled FROM {s} AS s")), incremental.AppendNewColumns
}

func wantUnfilled(e *env, r incremental.Report, columns ...string) {
	e.Helper()
	equal(e, "the columns not backfilled", r.Unfilled, columns)
}

func backfillFillsANewColumnAtEqualRevisions(e *env) {
	m := sequenced(e, row{1, 10, "a"}, row{2, 20, "b"}, row{3, 30, "c"})
	e.load(m)
	addDouble(e, &m)
	wantUnfilled(e, e.loads(m, counts{Updated: 1}), "doubled")
	e.want("t", "id doubled", "1 NULL", "2 NULL", "3 6")

	wantUnfilled(e, e.loads(m, counts{Updated: 1}, incremental.Window(watermark.Int(10), watermark.Int(20))), "doubled")
	report := e.loads(m, counts{Updated: 1}, incremental.Window(watermark.Int(20), watermark.Int(30)))
	wantUnfilled(e, report)
	e.want("t", "id doubled", "1 2", "2 4", "3 6")
	equal(e, "the mark", report.Mark, watermark.Int(30))
}

func pendingWindowsFillEveryStrategy(e *env) {
	id, ts := []string{"id"}, []string{"ts"}
	for name, s := range map[string]strategy.Strategy{
		"Append":          strategy.Append{Key: id},
		"DeleteInsert":    strategy.DeleteInsert{Key: id},
		"InsertOverwrite": strategy.InsertOverwrite{Partition: ts, Grain: watermark.Day},
		"TimeInterval":    strategy.TimeInterval{Column: "ts"},
		"SCD2":            strategy.SCD2{Key: id, Time: "ts"},
	} {
		e.sub(name, func(e *env) {
			m, _ := dailyIntervals(e, row{1, inMarch(1, 9)}, row{2, inMarch(2, 9)}, row{3, inMarch(3, 9)})
			m.Select, m.Strategy, e.now = watermark.HighWater{Column: "ts"}, s, march(9, 0)
			e.load(m)
			addDouble(e, &m)
			wantUnfilled(e, e.load(m), "doubled")
			for _, r := range statusOf(e, m).Unfilled["doubled"] {
				wantUnfilled(e, e.load(m, windowOf(r)))
			}
			e.want("t", "id doubled", "1 2", "2 4", "3 6")
		})
	}
}

func backfillNeedNotGoBeforeTheStart(e *env) {
	m := sequenced(e, row{1, 1, "before"}, row{2, 20, "b"}, row{3, 30, "c"})
	// Without the cursor, the target cannot say where its history starts.
	m.Select, m.Strategy, m.Omit = watermark.HighWater{Column: "seq", Start: watermark.Int(10)}, strategy.Merge{Key: []string{"id"}}, []string{"seq"}
	e.load(m)
	addDouble(e, &m)
	wantUnfilled(e, e.load(m), "doubled")
	wantUnfilled(e, e.load(m, incremental.Window(watermark.Int(10), watermark.Int(30))))
	e.want("t", "id doubled", "2 4", "3 6")
}

func backfillOwesRowsWithANullCursor(e *env) {
	m := sequenced(e, row{1, nil, "a"}, row{2, 2, "b"})
	including := watermark.HighWater{Column: "seq", Nulls: watermark.IncludeNulls}
	m.Select, m.Strategy = including, strategy.Merge{Key: []string{"id"}}
	e.load(m)
	addDouble(e, &m)
	m.Select = watermark.HighWater{Column: "seq", Nulls: watermark.SkipNulls}
	wantUnfilled(e, e.loads(m, counts{Updated: 1, Skipped: 1}), "doubled")
	e.want("t", "id doubled", "1 NULL", "2 4")

	m.Select = including
	wantUnfilled(e, e.loads(m, counts{Updated: 1, Unchanged: 1}))
	e.want("t", "id doubled", "1 2", "2 4")
}

func columnThatNoUpdateWritesNeedsARefresh(e *env) {
	m := sequenced(e, row{1, 1, "a"})
	m.Select, m.Strategy = nil, strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("seq"), Update: []string{"value"}}
	e.load(m)
	addDouble(e, &m)
	wantUnfilled(e, e.loads(m, counts{Unchanged: 1}), "doubled")
	wantUnfilled(e, e.load(m, incremental.FullRefresh()))
	e.want("t", "doubled", "2")
}
