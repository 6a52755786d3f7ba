package conformance

import (
	"github.com/incremental/incremental"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func affectedTests() []test {
	return []test{
		{"AffectedRecomputesOnlyItsGroups", affectedRecomputesOnlyItsGroups},
		{"AffectedRefreshesTheGroupThatARowLeft", affectedRefreshesTheGroupThatARowLeft},
		{"AffectedWritesNoGroupThatCameOutTheSame", affectedWritesNoGroupThatCameOutTheSame},
		{"AffectedNamesBadArrivals", affectedNamesBadArrivals},
		{"AffectedKeepsGroupsThatTheSourceHasAgedOut", affectedKeepsGroupsThatTheSourceHasAgedOut},
		{"AffectedLearnsTheGroupsOfOlderAndRepairedRows", affectedLearnsTheGroupsOfOlderAndRepairedRows},
		{"AffectedBackfillsByArrival", affectedBackfillsByArrival},
	}
}

// dailyTotals makes the table "sales" of (id, day, amount, arrived), and returns
// a model that keeps each day's total of the amounts that are not NULL.
func dailyTotals(e *env, rows ...row) (incremental.Model, watermark.Affected) {
	e.create("sales", []string{"id int", "day date", "amount int", "arrived int"}, rows...)
	affected := watermark.Affected{Changes: e.sql("SELECT * FROM {sales}"), Arrival: "arrived", Group: []string{"day"}}
	return incremental.Model{
		Target:   e.table("t"),
		Source:   incremental.Query(e.sql(`SELECT "day", SUM("amount") AS "total" FROM {sales} WHERE "amount" IS NOT NULL GROUP BY "day"`)),
		Select:   affected,
		Strategy: strategy.DeleteInsert{Group: affected.Group},
	}, affected
}

func affectedRecomputesOnlyItsGroups(e *env) {
	m, _ := dailyTotals(e, row{1, january(1), 10, 1}, row{2, january(2), 20, 2}, row{3, january(3), 30, 3}, row{4, january(4), 40, 4})
	e.load(m)

	// A late sale, a voided one, and a change to the 3rd that no arrival announces.
	e.replace("sales", row{1, january(1), 10, 1}, row{5, january(1), 5, 5}, row{2, january(2), nil, 6}, row{3, january(3), 33, 3}, row{4, january(4), 40, 4})
	report := e.loads(m, counts{Inserted: 1, Unchanged: 1, Removed: 2})
	equal(e, "the mark", report.Mark, watermark.Int(6))
	e.want("t", "", "2025-01-01 15", "2025-01-03 30", "2025-01-04 40")

	report = e.loads(m, counts{Inserted: 1, Removed: 1}, incremental.Window(watermark.Int(3), watermark.Int(4)))
	equal(e, "the mark after a window", report.Mark, watermark.Int(6))
	e.want("t", "", "2025-01-01 15", "2025-01-03 33", "2025-01-04 40")
	if !e.slow() {
		e.loads(m, counts{}, incremental.Window(watermark.Int(100), watermark.Int(200)))
		e.want("t", "", "2025-01-01 15", "2025-01-03 33", "2025-01-04 40")
	}
}

func affectedRefreshesTheGroupThatARowLeft(e *env) {
	m, affected := dailyTotals(e, row{1, january(1), 10, 1}, row{2, january(2), 20, 2}, row{3, january(2), 30, 3}, row{4, january(9), 1, 4})
	affected.Key = []string{"id"}
	m.Select = affected
	e.load(m)
	e.replace("sales", row{1, january(3), 10, 5}, row{2, january(3), 20, 6}, row{3, january(2), 30, 3}, row{4, january(9), 1, 4})
	e.load(m)
	e.want("t", "", "2025-01-02 30", "2025-01-03 30", "2025-01-09 1")
}

func affectedWritesNoGroupThatCameOutTheSame(e *env) {
	day := []string{"day"}
	for name, s := range map[string]strategy.Strategy{
		"DeleteInsert": strategy.DeleteInsert{Group: day}, "InsertOverwrite": strategy.InsertOverwrite{Partition: day},
		"Grain": strategy.InsertOverwrite{Partition: day, Grain: watermark.Day}, "TimeInterval": strategy.TimeInterval{Column: "day"},
	} {
		e.sub(name, thorough(func(e *env) {
			m, _ := dailyTotals(e, row{1, january(1), 10, 1}, row{2, january(2), 20, 1}, row{3, january(3), 30, 1})
			m.Strategy = s
			e.load(m)
			e.loads(m, counts{Unchanged: 3})
			e.replace("sales", row{1, january(1), 10, 1}, row{2, january(2), 21, 1}, row{3, january(3), nil, 1})
			e.loads(m, counts{Unchanged: 1, Inserted: 1, Removed: 2})
			e.want("t", "", "2025-01-01 10", "2025-01-02 21")
		}))
	}
}

func affectedNamesBadArrivals(e *env) {
	m, affected := dailyTotals(e, row{1, january(1), 10, nil})
	e.fails(m, incremental.ErrData, "no arrived")
	affected.Key = []string{"ident"}
	m.Select = affected
	e.fails(m, incremental.ErrModel, `"ident"`)
}

func affectedKeepsGroupsThatTheSourceHasAgedOut(e *env) {
	m, _ := dailyTotals(e, row{3, january(3), 30, 3})
	e.create("t", []string{"day date", "total money"}, row{january(1), 10})
	wantMode(e, e.load(m), incremental.ModeIncremental, "adopted")
	e.want("t", "day", "2025-01-01", "2025-01-03")
}

func affectedLearnsTheGroupsOfOlderAndRepairedRows(e *env) {
	m, affected := dailyTotals(e, row{1, january(1), 10, 1}, row{2, january(9), 1, 2})
	e.load(m)
	affected.Key = []string{"id"}
	m.Select = affected
	e.load(m)
	move := func(day, arrived int) {
		e.replace("sales", row{1, january(day), 10, arrived}, row{2, january(9), 1, 2})
	}
	move(2, 3)
	e.load(m)
	e.want("t", "", "2025-01-02 10", "2025-01-09 1")

	move(3, 4)
	_, err := e.runner.Reconcile(e.Context(), m, incremental.Repair())
	e.check(err)
	move(4, 5)
	e.load(m)
	e.want("t", "", "2025-01-04 10", "2025-01-09 1")
}

func affectedBackfillsByArrival(e *env) {
	m, _ := dailyTotals(e, row{1, january(1), 10, 1}, row{2, january(2), 20, 2})
	e.load(m)
	m.Source = incremental.Query(e.sql(`SELECT "day", SUM("amount") AS "total", COUNT(*) AS "sold" FROM {sales} GROUP BY "day"`))
	m.OnSchemaChange = incremental.AppendNewColumns
	wantUnfilled(e, e.load(m), "sold")
	for _, r := range statusOf(e, m).Unfilled["sold"] {
		wantUnfilled(e, e.load(m, windowOf(r)))
	}
	e.want("t", "sold", "1", "1")
}
