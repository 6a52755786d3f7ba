package conformance

import (
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func templateTests() []test {
	return []test{
		{"TemplatePicksTheGroups", thorough(templatePicksTheGroups)},
		{"TemplateThatMaySplitGroupsReadsThemAll", thorough(templateThatMaySplitGroupsReadsThemAll)},
		{"TemplateSeesItsBounds", thorough(templateSeesItsBounds)},
		{"OtherArgumentsWarn", thorough(otherArgumentsWarn)},
	}
}

func templatePicksTheGroups(e *env) {
	day := []string{"day"}
	for name, s := range map[string]strategy.Strategy{
		"DeleteInsert": strategy.DeleteInsert{Group: day}, "InsertOverwrite": strategy.InsertOverwrite{Partition: day, Grain: watermark.Day},
	} {
		e.sub(name, func(e *env) {
			e.create("s", []string{"day date", "n int"}, row{january(1), 1}, row{january(1), 2}, row{january(2), 3})
			text := e.sql(`SELECT * FROM {s} {{ if .Incremental }} WHERE "day" >= (SELECT MAX("day") FROM {{ .This }}) {{ end }}`)
			m := modelOf(e, s)
			m.Source, m.OnSchemaChange = incremental.Template(text), incremental.AppendNewColumns
			e.loads(m, counts{Inserted: 3})

			// The source has aged a row out.
			e.replace("s", row{january(1), 2}, row{january(2), 4}, row{january(3), 5})
			report := e.loads(m, counts{Inserted: 2, Removed: 1})
			equal(e, "what was read", report.Selected, "the rows that the template picks")
			e.want("t", "", "2025-01-01 1", "2025-01-01 2", "2025-01-02 4", "2025-01-03 5")

			e.recreate("s", []string{"day date", "n int", "note text"}, row{january(1), 2, "a"}, row{january(3), 5, "b"})
			equal(e, "the columns that older rows lack", len(e.load(m).Unfilled), 1)
			e.loads(m, counts{Inserted: 2, Removed: 4}, incremental.FullRefresh())
		})
	}
}

func templateThatMaySplitGroupsReadsThemAll(e *env) {
	e.create("s", []string{"day date", "n int"}, row{january(1), 1}, row{january(2), 2})
	m := modelOf(e, strategy.DeleteInsert{Group: []string{"day"}})
	m.Source = incremental.Template(e.sql(`SELECT * FROM {s} {{ if .Incremental }} WHERE "n" > (SELECT MAX("n") FROM {{ .This }}) {{ end }}`))
	e.load(m)
	e.insert("s", row{january(2), 3})
	report := e.loads(m, counts{Inserted: 3, Removed: 2})
	equal(e, "whether it warns", strings.Contains(warningOf(report, incremental.WarnAmbiguous), "WholeGroups"), true)

	m.Strategy = strategy.DeleteInsert{Group: []string{"day"}, WholeGroups: true}
	e.insert("s", row{january(3), 4})
	equal(e, "the warning", warningOf(e.loads(m, counts{Inserted: 1}), incremental.WarnAmbiguous), "")
}

func templateSeesItsBounds(e *env) {
	for _, kind := range []string{"date", "time"} {
		e.sub(kind, func(e *env) {
			var rows []row
			for day := 1; day <= 6; day++ {
				rows = append(rows, row{map[string]string{"date": inMarch(day, 0)[:10], "time": inMarch(day, 0)}[kind], day})
			}
			e.create("s", []string{"day " + kind, "n int"}, rows...)
			before := "{{ .From }} - INTERVAL '2' DAY"
			if e.q.TextTimes() {
				before = "date({{ .From }}, '-2 days')"
			}
			query := incremental.Template(e.sql(`SELECT "day", SUM("n") OVER (ORDER BY "day" ROWS 2 PRECEDING) + 0 AS "total", COUNT(*) OVER () AS "seen" FROM {s} WHERE "day" >= `) +
				before + e.sql(` AND "day" < {{ .To }}`))
			sources := map[string]incremental.Source{"t": query}
			if !e.q.UntypedColumns() {
				sources["far"] = incremental.Remote(e.connect(), e.dialect, query, e.q.Column("total", dialect.Type{Class: dialect.Integer}))
			}
			for target, source := range sources {
				m := incremental.Model{
					Target: e.table(target), Source: source, Strategy: strategy.TimeInterval{Column: "day"}, Audit: []string{"seen"},
					Select: watermark.Intervals{Column: "day", Grain: watermark.Day, Begin: march(1, 0)},
				}
				e.now = march(7, 0)
				e.load(m)
				e.want(target, "total seen", "1 1", "3 2", "6 3", "9 3", "12 3", "15 3")
				drift, err := e.runner.Reconcile(e.Context(), m)
				e.check(err)
				equal(e, "whether it equals its whole source", drift.Level(), true)
			}
		})
	}
	m := byCursor(e, "int", watermark.HighWater{}, row{1, 1})
	m.Source = incremental.Template(e.sql(`SELECT * FROM {s} WHERE {{ .From }} IS NOT NULL`))
	e.fails(m, incremental.ErrModel, "a date or a time")
}

func otherArgumentsWarn(e *env) {
	m := byCursor(e, "int", watermark.HighWater{}, row{1, 1}, row{2, 2})
	from := func(least int) incremental.Source {
		return incremental.Query(e.sql(`SELECT * FROM {s} WHERE "id" >= `)+e.q.Param(1, e.column("id int")), least)
	}
	m.StrictSource = true
	for i, least := range []int{2, 2, 1, 1} {
		m.Source = from(least)
		equal(e, "whether it warns", warningOf(e.load(m), incremental.WarnRedefined) != "", i == 2)
	}
	m.Source, m.Select = from(0), nil
	equal(e, "the warning with no selector", warningOf(e.load(m), incremental.WarnRedefined), "")
}
