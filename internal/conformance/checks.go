package conformance

import (
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func checkTests() []test {
	return []test{
		{"FailedCheckLeavesTableAndProgress", failedCheckLeavesTableAndProgress},
		{"EachCheckPassesOrWarns", eachCheckPassesOrWarns},
		{"TargetCheckSeesTheWrittenTable", targetCheckSeesTheWrittenTable},
		{"TargetCheckGuardsARebuild", targetCheckGuardsARebuild},
		{"MaxRemovedLimitsTheShrinkage", maxRemovedLimitsTheShrinkage},
	}
}

func failedCheckLeavesTableAndProgress(e *env) {
	m := sequenced(e, row{1, 1, "a"})
	m.Checks = []incremental.Check{incremental.NotNull("vlaue")}
	e.fails(m, incremental.ErrModel, `"vlaue"`)
	m.Checks = []incremental.Check{incremental.NotNull("id", "value")}
	e.load(m)
	e.insert("s", row{2, 2, nil}, row{3, 3, "c"})
	e.fails(m, incremental.ErrCheck, "NotNull(id, value) failed: 1 offender in the batch")

	// The row with the NULL is now superseded, so it is not checked.
	e.insert("s", row{2, 4, "b"})
	report := e.loads(m, counts{Inserted: 2, Unchanged: 1, Superseded: 1})
	equal(e, "where the run started", report.Range.From, watermark.Int(1))
}

func eachCheckPassesOrWarns(e *env) {
	m := sequenced(e, row{1, 1, "a"}, row{2, 2, "a"}, row{3, 3, nil})
	m.Checks = []incremental.Check{
		incremental.NotNull("id"), incremental.Unique("id", "value"), incremental.RowCount(3, 3), incremental.RowCount(1, 0), incremental.MaxRemoved(0),
		incremental.NoRows("negative", e.sql("SELECT id FROM {{ .This }} WHERE seq < 0; -- none")),

		incremental.NotNull("value").Warn(), incremental.Unique("value").Warn(), incremental.RowCount(4, 0).Warn(), incremental.RowCount(0, 2).Warn(),
		incremental.NoRows("large", e.sql("WITH large AS (SELECT * FROM {{ .This }} WHERE seq > 1) SELECT id FROM large")).Warn(),
	}
	var failed []string
	for _, w := range e.loads(m, counts{Inserted: 3}).Warnings {
		equal(e, "the kind of "+w.Message, w.Kind, incremental.WarnCheck)
		failed = append(failed, strings.TrimPrefix(w.Message, "the check "))
	}
	equal(e, "the warnings", failed, []string{
		"NotNull(value) failed: 1 offender in the batch",
		"Unique(value) failed: 1 offender in the batch",
		"RowCount(4, 0) failed: the batch has 3 rows",
		"RowCount(0, 2) failed: the batch has 3 rows",
		"NoRows(large) failed: 2 offenders in the batch",
	})
}

func targetCheckSeesTheWrittenTable(e *env) {
	m := sequenced(e, row{1, 1, "a"}, row{2, 2, "b"})
	m.Checks = []incremental.Check{
		incremental.Unique("value"), incremental.Unique("value").OnTarget(),
		incremental.NoRows("pairs", e.sql("SELECT a.id FROM {{ .This }} AS a JOIN {{ .This }} AS b ON a.seq = b.seq AND a.id < b.id")).OnTarget(),
	}
	e.load(m)
	e.insert("s", row{3, 3, "a"})
	e.fails(m, incremental.ErrCheck, "Unique(value) failed: 1 offender in the target")

	e.insert("s", row{1, 4, "moved"})
	report := e.loads(m, counts{Inserted: 1, Updated: 1, Unchanged: 1})
	e.want("t", "", "1 4 moved", "2 2 b", "3 3 a")
	equal(e, "whether the report says that a copy was checked", warningOf(report, incremental.WarnRehearsed) != "", e.q.Traits.Commit != dialect.InTransaction)
}

func targetCheckGuardsARebuild(e *env) {
	m := sequenced(e, row{1, 1, "a"}, row{2, 2, "b"})
	m.Checks = []incremental.Check{incremental.RowCount(2, 0).OnTarget()}
	e.load(m)
	e.recreate("s", []string{"id int", "seq int"}, row{1, 1})
	e.fails(m, incremental.ErrCheck, "the target has 1 row", incremental.FullRefresh())
	m.Select, m.Strategy = nil, strategy.CreateReplace{}
	e.fails(m, incremental.ErrCheck, "the target has 1 row")
}

func maxRemovedLimitsTheShrinkage(e *env) {
	for name, s := range map[string]strategy.Strategy{
		"Merge":          strategy.Merge{Key: []string{"id"}, DeleteMissing: true},
		"TruncateInsert": strategy.TruncateInsert{},
		"SCD2":           strategy.SCD2{Key: []string{"id"}, CloseMissing: true},
	} {
		e.sub(name, func(e *env) {
			m := sequenced(e, row{1, 1, "a"}, row{2, 1, "b"}, row{3, 1, "c"}, row{4, 1, "d"})
			m.Select, m.Strategy, m.Checks = nil, s, []incremental.Check{incremental.MaxRemoved(0.25)}
			e.load(m)
			e.replace("s", row{1, 2, "x"}, row{2, 2, "y"})
			e.fails(m, incremental.ErrCheck, "2 of the target's 4 rows would go")
			e.insert("s", row{3, 2, "z"})
			e.load(m)
		})
	}
}
