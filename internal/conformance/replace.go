package conformance

import (
	"time"
	_ "time/tzdata" // for days that are not 24 hours long

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func replaceTests() []test {
	return []test{
		{"NullInAKeyNeverMakesTwoRows", nullInAKeyNeverMakesTwoRows},
		{"VanishedRowsAreDeletedOrFlagged", vanishedRowsAreDeletedOrFlagged},
		{"EmptyBatchClearsOnlyNamedPartitions", emptyBatchClearsOnlyNamedPartitions},
		{"OverwriteReplacesTheGrainsInTheBatch", overwriteReplacesTheGrainsInTheBatch},
		{"OverwriteWidensAWatermarkToWholeGrains", overwriteWidensAWatermarkToWholeGrains},
		{"DeleteInsertReplacesManyGroups", deleteInsertReplacesManyGroups},
		{"TimeIntervalInsertsNothingOutsideItsWindow", timeIntervalInsertsNothingOutsideItsWindow},
		{"TimeIntervalWindowsAreHalfOpen", timeIntervalWindowsAreHalfOpen},
		{"TimeIntervalFollowsLocalDays", timeIntervalFollowsLocalDays},
		{"UnreadableTimesAreInNoWindow", unreadableTimesAreInNoWindow},
		{"GroupsMayBeOfAnyType", groupsMayBeOfAnyType},
		{"VouchedGroupsFollowAnyWatermark", vouchedGroupsFollowAnyWatermark},
	}
}

// eachStrategy runs a test for each strategy, in a schema of its own.
func eachStrategy(e *env, test func(*env, strategy.Strategy), strategies ...strategy.Strategy) {
	for _, s := range strategies {
		spec, err := s.Spec()
		e.check(err)
		e.sub(spec.Name, func(e *env) { test(e, s) })
	}
}

func nullInAKeyNeverMakesTwoRows(e *env) {
	key, columns := []string{"shop", "bin"}, []string{"shop int", "bin int", "qty int"}
	eachStrategy(e, func(e *env, s strategy.Strategy) {
		e.create("t", columns, row{7, nil, 1}, row{7, 0, 2})
		e.create("s", columns, row{7, nil, 4})
		e.loads(tableModel(e, s), counts{Updated: 1})
		e.want("t", "", "7 NULL 4", "7 0 2")
	}, strategy.Merge{Key: key, NullSafe: true}, strategy.DeleteInsert{Key: key, NullSafe: true})

	e.create("s", columns, row{7, nil, 4})
	e.fails(tableModel(e, strategy.DeleteInsert{Key: key}), incremental.ErrData, "shop=7, bin=NULL")
}

func vanishedRowsAreDeletedOrFlagged(e *env) {
	for flag, want := range map[string][]string{"": {"1 1", "3 4"}, "gone": {"1 1 0", "2 2 1", "3 4 0"}} {
		e.sub("Flag="+flag, func(e *env) {
			e.create("s", []string{"id int", "seq int"}, row{1, 1}, row{2, 2}, row{3, 3})
			m := tableModel(e, strategy.Merge{Key: []string{"id"}, DeleteMissing: true, Tombstone: revision.Tombstone{Flag: flag}})
			m.Select = watermark.HighWater{Column: "seq"}
			e.load(m)
			e.replace("s", row{1, 1}, row{3, 4})
			e.loads(m, counts{Unchanged: 1, Updated: 1, Removed: 1})
			e.want("t", "", want...)
			if !e.slow() {
				e.replace("s")
				e.fails(m, incremental.ErrData, "AllowEmpty")
			}
		})
	}
}

func emptyBatchClearsOnlyNamedPartitions(e *env) {
	columns := []string{"day date", "value text"}
	e.create("t", columns, row{january(1), "a"}, row{january(2), "b"})
	e.create("s", columns)
	s := strategy.InsertOverwrite{Partition: []string{"day"}}
	equal(e, "the partitions replaced", e.loads(tableModel(e, s), counts{}).Partitions, 0)
	e.want("t", "", "2025-01-01 a", "2025-01-02 b")

	e.insert("s", row{january(1), "not named"})
	s.Values = [][]watermark.Value{{january(2)}}
	equal(e, "the partitions replaced", e.loads(tableModel(e, s), counts{Removed: 1}).Partitions, 1)
	e.want("t", "", "2025-01-01 a")
}

func overwriteReplacesTheGrainsInTheBatch(e *env) {
	columns := []string{"at instant", "shop text", "id int"}
	e.create("t", columns,
		row{"2025-01-01T00:00:00Z", "a", 1}, row{"2025-02-01T01:00:00+02:00", "a", 2}, row{"2025-01-15T00:00:00Z", "b", 3},
		row{"2025-02-01T00:00:00Z", "a", 4}, row{nil, "a", 5}, row{nil, "b", 6})
	e.create("s", columns, row{"2025-01-20T00:00:00Z", "a", 7}, row{"2025-01-21T00:00:00Z", "a", 8}, row{nil, "b", 9})
	m := tableModel(e, strategy.InsertOverwrite{Partition: []string{"at", "shop"}, Grain: watermark.Month})
	equal(e, "the partitions replaced", e.loads(m, counts{Inserted: 3, Removed: 3}).Partitions, 2)
	e.want("t", "id", "3", "4", "5", "7", "8", "9")
}

func overwriteWidensAWatermarkToWholeGrains(e *env) {
	e.create("s", []string{"at time", "id int"}, row{"2025-01-01 09:00:00", 1}, row{"2025-01-02 09:00:00", 2}, row{"2025-01-02 15:00:00", 3})
	m := tableModel(e, strategy.InsertOverwrite{Partition: []string{"at"}, Grain: watermark.Day})
	m.Select = watermark.HighWater{Column: "at"}
	e.load(m)
	e.insert("s", row{"2025-01-02 18:00:00", 4})
	e.loads(m, counts{Inserted: 3, Removed: 2})
	e.want("t", "id", "1", "2", "3", "4")
	e.fails(m, incremental.ErrModel, "splits a day", incremental.Window(instant(e, "2025-01-02T12:00:00Z"), instant(e, "2025-01-03T00:00:00Z")))
}

// There are more groups than a statement names, so they are found by a join.
func deleteInsertReplacesManyGroups(e *env) {
	const groups = 1200
	columns := []string{"basket int", "shop text", "value text"}
	var old, restated []row
	want := []string{"0 other old"}
	for basket := range groups {
		shop := []any{"a", nil}[basket%2]
		old = append(old, row{basket, shop, "old"})
		r := row{basket, shop, "new"}
		restated, want = append(restated, r, r), append(want, r.line(), r.line())
	}
	e.create("t", columns, append(old, row{0, "other", "old"})...)
	e.create("s", columns, restated...)
	report := e.loads(tableModel(e, strategy.DeleteInsert{Group: []string{"basket", "shop"}}), counts{Inserted: 2 * groups, Removed: groups})
	equal(e, "the groups replaced", report.Partitions, groups)
	e.want("t", "", want...)
}

func timeIntervalInsertsNothingOutsideItsWindow(e *env) {
	columns := []string{"id int", "day date"}
	e.create("t", columns, row{1, january(1)}, row{2, january(2)})
	e.create("s", columns, row{1, january(1)}, row{2, january(2)}, row{3, january(3)})
	m := tableModel(e, strategy.TimeInterval{Column: "day"})
	e.loads(m, counts{Inserted: 1, Removed: 1}, januaryDays(2, 3))
	e.want("t", "", "1 2025-01-01", "2 2025-01-02")
	e.fails(m, incremental.ErrModel, "needs a range")

	e.replace("s")
	e.loads(m, counts{Removed: 1}, januaryDays(2, 3))
	e.want("t", "", "1 2025-01-01")
}

func timeIntervalWindowsAreHalfOpen(e *env) {
	last := "2025-01-01 23:59:59.999999"
	if e.q.Traits.Dynamic {
		last += "5"
	}
	e.create("s", []string{"id int", "at time"}, row{1, "2025-01-01 15:00:00"}, row{2, last}, row{3, "2025-01-02 00:00:00"}, row{4, "2025-01-02 02:00:00"})
	m := tableModel(e, strategy.TimeInterval{Column: "at"})
	e.loads(m, counts{Inserted: 2}, januaryDays(1, 2))
	// A time with no zone is in the same day whatever the session's zone is.
	e.db.SetMaxOpenConns(1)
	if e.q.Traits.Commit == dialect.InTransaction && !e.q.Traits.Dynamic {
		setSessionZone(e)
	}
	e.loads(m, counts{Inserted: 2}, januaryDays(2, 3))
	e.loads(m, counts{Inserted: 2, Removed: 2}, januaryDays(1, 2))
	e.want("t", "id", "1", "2", "3", "4")
}

// setSessionZone puts a pool of one connection five hours behind UTC, in
// whichever spelling the engine takes.
func setSessionZone(e *env) {
	e.Helper()
	var err error
	for _, statement := range []string{"SET TIME ZONE 'America/Bogota'", "SET time_zone = '-05:00'", "ALTER SESSION SET TIMEZONE = 'America/Bogota'"} {
		if _, err = e.db.ExecContext(e.Context(), statement); err == nil {
			return
		}
	}
	e.Fatalf("the session's zone cannot be set: %v", err)
}

func timeIntervalFollowsLocalDays(e *env) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	e.check(err)
	days := map[time.Time]int64{time.Date(2025, time.March, 30, 0, 0, 0, 0, berlin): 23, time.Date(2025, time.October, 26, 0, 0, 0, 0, berlin): 25}
	var rows []row
	for day := range days {
		for hour := -2; hour < 27; hour++ {
			rows = append(rows, row{watermark.Time(day.Add(time.Duration(hour) * time.Hour))})
		}
	}
	e.create("s", []string{"at instant"}, rows...)
	m := tableModel(e, strategy.TimeInterval{Column: "at"})
	for day, hours := range days {
		e.loads(m, counts{Inserted: hours}, incremental.Window(watermark.Time(day), watermark.Time(day.AddDate(0, 0, 1))))
	}
	equal(e, "the number of rows", len(e.rows("t")), 48)
}

func unreadableTimesAreInNoWindow(e *env) {
	if !e.q.Traits.Dynamic {
		e.Skip("the engine's time columns hold only times")
	}
	eachStrategy(e, func(e *env, s strategy.Strategy) {
		columns := []string{"id int", "day date"}
		e.create("t", columns, row{1, "05/01/2025"})
		e.create("s", columns, row{2, january(2)})
		e.fails(tableModel(e, s), incremental.ErrData, "(day=05/01/2025) the stored value", januaryDays(2, 3))
		e.replace("t", row{1, january(5)})
		e.insert("s", row{3, "07/01/2025"})
		e.fails(tableModel(e, s), incremental.ErrData, "07/01/2025", januaryDays(2, 3))
	}, strategy.TimeInterval{Column: "day"}, strategy.InsertOverwrite{Partition: []string{"day"}, Grain: watermark.Day})
}

func groupsMayBeOfAnyType(e *env) {
	for kind, values := range map[string][2]any{
		"bool": {1, 0}, "money": {"1.10", "1.11"}, "float": {"0.1", "0.3"}, "text": {`a\'b`, "2025-01-01"},
		"instant": {"2025-01-01T09:00:00.000001Z", "2025-01-01T09:00:00.000002Z"},
	} {
		if e.slow() && kind != "float" { // the one whose groups are found by a join
			continue
		}
		e.sub(kind, func(e *env) {
			columns := []string{"g " + kind, "id int"}
			e.create("t", columns, row{values[0], 1}, row{values[1], 2}, row{nil, 3})
			e.create("s", columns, row{values[0], 4}, row{nil, 5})
			e.loads(tableModel(e, strategy.DeleteInsert{Group: []string{"g"}}), counts{Inserted: 2, Removed: 2})
			e.want("t", "id", "2", "4", "5")
		})
	}
}

func vouchedGroupsFollowAnyWatermark(e *env) {
	e.create("s", []string{"basket int", "item text", "seq int"}, row{1, "a", 1}, row{1, "b", 1}, row{2, "c", 2}, row{3, "d", 3})
	m := tableModel(e, strategy.DeleteInsert{Group: []string{"basket"}, WholeGroups: true})
	m.Select = watermark.HighWater{Column: "seq"}
	e.load(m)
	e.replace("s", row{1, "z", 4})
	e.loads(m, counts{Inserted: 1, Removed: 2})
	e.want("t", "basket item", "1 z", "2 c", "3 d")
}
