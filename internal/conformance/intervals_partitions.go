package conformance

import (
	"fmt"
	"slices"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func intervalAndPartitionTests() []test {
	return []test{
		{"MissedAndUnfinishedIntervalsAreFilled", missedAndUnfinishedIntervalsAreFilled},
		{"IntervalsResumeWhereTheyFailed", intervalsResumeWhereTheyFailed},
		{"IntervalsAreRestatedByLookbackOrWindow", intervalsAreRestatedByLookbackOrWindow},
		{"IntervalsFollowTheirZone", intervalsFollowTheirZone},
		{"LedgerStaysSmallAfterYearsOfHours", ledgerStaysSmallAfterYearsOfHours},
		{"PartitionsLoadInAnyOrder", partitionsLoadInAnyOrder},
		{"ChangedPartitionsLoadAgain", changedPartitionsLoadAgain},
	}
}

// dailyIntervals makes the source "s" of (id, ts), and returns a model that loads it
// into "t" by the day from 1 March.
func dailyIntervals(e *env, rows ...row) (incremental.Model, watermark.Intervals) {
	e.create("s", []string{"id int", "ts time"}, rows...)
	days := watermark.Intervals{Column: "ts", Grain: watermark.Day, Begin: march(1, 0)}
	return incremental.Model{Target: e.table("t"), Source: e.from("s"), Select: days, Strategy: strategy.TimeInterval{Column: "ts"}}, days
}

func missedAndUnfinishedIntervalsAreFilled(e *env) {
	m, days := dailyIntervals(e, row{0, inMarch(2, 9)})
	days.Batch = 3
	m.Select, e.now = days, march(2, 12)
	e.loads(m, counts{Inserted: 1})

	e.insert("s", row{1, inMarch(2, 18)}, row{2, inMarch(3, 0)}, row{3, inMarch(5, 0)})
	e.now = march(6, 1)
	report := e.load(m)
	e.want("t", "id", "0", "1", "2", "3")
	equal(e, "the range", report.Range, marchDays(2, 7))
	equal(e, "the commits for five days in threes", report.Commits, 2)
}

func intervalsResumeWhereTheyFailed(e *env) {
	m, _ := dailyIntervals(e, row{1, inMarch(1, 9)}, row{nil, inMarch(2, 9)}, row{3, inMarch(3, 9)})
	m.Checks, e.now = []incremental.Check{incremental.NotNull("id")}, march(3, 12)
	var done, steps []string
	e.runner = e.newRunner(e.db, incremental.Config{OnProgress: func(p incremental.Progress) {
		if steps = append(steps, p.Step); p.Step == "done" {
			done = append(done, fmt.Sprintf("%s %d/%d", p.Target.Name, p.Done, p.Total))
		}
	}})
	report, err := e.runner.Run(e.Context(), m)
	if err == nil || report.Commits != 1 {
		e.Fatalf("got %d commits and the error %v, want one and a failed check", report.Commits, err)
	}
	e.want("t", "id", "1")

	e.exec("UPDATE {s} SET id = 2 WHERE id IS NULL")
	report = e.loads(m, counts{Inserted: 2})
	e.want("t", "id", "1", "2", "3")
	equal(e, "the range", report.Range, marchDays(2, 4))
	equal(e, "the progress", done, []string{"t 1/3", "t 1/2", "t 2/2"})
	equal(e, "whether steps are reported", slices.Contains(steps, "stage") && slices.Contains(steps, "check"), true)
}

func intervalsAreRestatedByLookbackOrWindow(e *env) {
	m, days := dailyIntervals(e, row{1, inMarch(1, 9)}, row{2, inMarch(2, 9)}, row{3, inMarch(3, 9)})
	days.Batch, days.Lookback = 10, watermark.Units(1)
	m.Select, e.now = days, march(4, 12)
	e.load(m)

	e.replace("s", row{12, inMarch(2, 9)}, row{13, inMarch(3, 9)})
	e.loads(m, counts{Inserted: 1, Removed: 1})
	e.want("t", "id", "1", "2", "13")

	e.fails(m, incremental.ErrModel, "splits an interval", incremental.Window(watermark.Time(march(1, 6)), watermark.Time(march(3, 0))))
	e.loads(m, counts{Inserted: 1, Removed: 2}, windowOf(marchDays(1, 3)))
	e.want("t", "id", "12", "13")
}

func intervalsFollowTheirZone(e *env) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	e.check(err)
	// There, 29 March has 23 hours: from 23:00 on the 28th to 22:00, in UTC.
	e.create("s", []string{"id int", "ts instant"},
		row{1, inMarch(28, 22)}, row{2, inMarch(28, 23)}, row{3, inMarch(29, 21)}, row{4, inMarch(29, 22)})
	m := incremental.Model{
		Target: e.table("t"), Source: e.from("s"), Strategy: strategy.TimeInterval{Column: "ts"},
		Select: watermark.Intervals{Column: "ts", Grain: watermark.Day, Begin: march(29, 12), Location: berlin},
	}
	e.now = march(29, 21)
	report := e.load(m)
	e.want("t", "id", "2", "3")
	equal(e, "the length of the day", report.Range.To.Time().Sub(report.Range.From.Time()), 23*time.Hour)
}

func ledgerStaysSmallAfterYearsOfHours(e *env) {
	m, hours := dailyIntervals(e, row{1, "2024-02-29 05:30:00"}, row{2, inMarch(1, 0)})
	hours.Grain, hours.Begin, hours.Batch = watermark.Hour, march(1, 0).AddDate(-3, 0, 0), 1000
	if e.slow() {
		hours.Batch = 20_000
	}
	m.Select, e.now = hours, march(1, 0)
	e.loads(m, counts{Inserted: 2})
	if state := e.texts(e.sql(`SELECT "document" FROM {_incremental_state}`))[0][0]; len(state) > 1000 {
		e.Fatalf("the state of 26,000 hours takes %d bytes: %.2000s", len(state), state)
	}
}

func partitionsLoadInAnyOrder(e *env) {
	e.create("s", []string{"id int", "region text", "dt date"}, row{1, "north", "2026-03-05"})
	columns := []string{"region", "dt"}
	m := incremental.Model{
		Target: e.table("t"), Source: e.from("s"),
		Select: watermark.Partitions{Columns: columns, Batch: 2}, Strategy: strategy.InsertOverwrite{Partition: columns},
	}
	e.loads(m, counts{Inserted: 1})

	// Row 2 is in a partition that was loaded, and nothing watches for changes.
	e.insert("s", row{2, "north", "2026-03-05"}, row{3, "north", "2026-03-01"}, row{4, "o'east", "2026-03-05"}, row{5, nil, "2026-03-05"})
	report := e.loads(m, counts{Inserted: 3})
	equal(e, "the commits", report.Commits, 2)
	e.loads(m, counts{})
	e.want("t", "id", "1", "3", "4", "5")
}

func changedPartitionsLoadAgain(e *env) {
	batch := []string{"batch"}
	for name, c := range map[string]struct {
		selector watermark.Partitions
		want     []string
	}{
		"ByVersion": {watermark.Partitions{Columns: batch, Version: "version"}, []string{"11", "2", "3", "4"}},
		"ByCount":   {watermark.Partitions{Columns: batch, Count: true}, []string{"1", "2", "4"}},
	} {
		e.sub(name, func(e *env) {
			e.create("s", []string{"id int", "batch int", "version int"}, row{1, 1, 1}, row{2, 2, 1}, row{3, 2, 1}, row{4, 3, 1})
			m := incremental.Model{Target: e.table("t"), Source: e.from("s"), Select: c.selector, Strategy: strategy.DeleteInsert{Group: batch}}
			e.load(m)
			e.replace("s", row{11, 1, 2}, row{2, 2, 1}, row{4, 3, 1})
			equal(e, "the candidates", e.load(m).Counts.Candidates, 1)
			e.want("t", "id", c.want...)
		})
	}
}
