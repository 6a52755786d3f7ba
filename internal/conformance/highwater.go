package conformance

import (
	"errors"
	"fmt"
	"time"
	_ "time/tzdata" // the machine may have no zones

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func highWaterTests() []test {
	return []test{
		{"LookbackCatchesALateChange", lookbackCatchesALateChange},
		{"TiesAtTheMarkLoadOnce", thorough(tiesAtTheMarkLoadOnce)},
		{"MarkKeepsItsFullPrecision", thorough(markKeepsItsFullPrecision)},
		{"MarkIgnoresTheSessionsZone", thorough(markIgnoresTheSessionsZone)},
		{"RepeatedHourNeedsALookback", thorough(repeatedHourNeedsALookback)},
		{"FutureRowsDoNotMoveTheMark", futureRowsDoNotMoveTheMark},
		{"ToleranceAllowsForAFastClock", thorough(toleranceAllowsForAFastClock)},
		{"NullCursorsFollowThePolicy", thorough(nullCursorsFollowThePolicy)},
		{"FailedRunKeepsItsMark", failedRunKeepsItsMark},
		{"StartBoundsEveryRunButAWindow", thorough(startBoundsEveryRunButAWindow)},
		{"MarkCanComeFromTheTarget", thorough(markCanComeFromTheTarget)},
		{"WindowIsHalfOpenAndLeavesTheMark", windowIsHalfOpenAndLeavesTheMark},
		{"CommitSafeHoldsTheMarkBack", commitSafeHoldsTheMarkBack},
	}
}

// byCursor makes the source "s" of (id, c), and returns a model that merges it
// into "t" by a high-water mark on c, which is of the given type.
func byCursor(e *env, kind string, h watermark.HighWater, rows ...row) incremental.Model {
	e.create("s", []string{"id int", "c " + kind}, rows...)
	m := modelOf(e, strategy.Merge{Key: []string{"id"}})
	h.Column = "c"
	m.Select = h
	return m
}

// mergedAndAppended runs a test with each way to load rows that have an id.
func mergedAndAppended(e *env, test func(*env, strategy.Strategy)) {
	e.sub("Merge", func(e *env) { test(e, strategy.Merge{Key: []string{"id"}}) })
	e.sub("AppendByKey", func(e *env) { test(e, strategy.Append{Key: []string{"id"}}) })
	e.sub("Append", func(e *env) { test(e, strategy.Append{}) })
}

func wantMark(e *env, report incremental.Report, want string) {
	e.Helper()
	equal(e, "the mark", report.Mark.String(), want)
}

func lookbackCatchesALateChange(e *env) {
	m := byCursor(e, "int", watermark.HighWater{}, row{1, 100})
	wantMark(e, e.load(m), "100")
	e.insert("s", row{2, 98}, row{3, 95}, row{4, 94})
	e.loads(m, counts{Unchanged: 1})

	m.Select = watermark.HighWater{Column: "c", Lookback: watermark.Units(5)}
	report := e.loads(m, counts{Unchanged: 1, Inserted: 2})
	e.want("t", "", "1 100", "2 98", "3 95")
	equal(e, "the range", report.Range, watermark.Range{From: watermark.Int(95)})
	wantMark(e, report, "100")
}

func tiesAtTheMarkLoadOnce(e *env) {
	mergedAndAppended(e, func(e *env, s strategy.Strategy) {
		m := byCursor(e, "time", watermark.HighWater{}, row{1, "2026-01-01 09:00:00"})
		m.Strategy = s
		e.load(m)
		e.insert("s", row{2, "2026-01-01 09:00:00"})
		e.loads(m, counts{Inserted: 1, Unchanged: 1})
		e.loads(m, counts{Unchanged: 2})
		e.want("t", "id", "1", "2")
	})
}

func markKeepsItsFullPrecision(e *env) {
	for kind, values := range map[string][3]string{
		"int":     {"9007199254740992", "9007199254740993", "9007199254740994"},
		"money":   {"-0.03", "-0.02", "-0.01"},
		"date":    {"2024-02-28", "2024-02-29", "2024-03-01"},
		"time":    {"2026-01-01T09:00:00.000001Z", "2026-01-01T09:00:00.000002Z", "2026-01-01T09:00:00.000003Z"},
		"instant": {"2026-01-01T09:00:00.000001Z", "2026-01-01T09:00:00.000002Z", "2026-01-01T09:00:00.000003Z"},
		"text":    {`a`, `b'\?%`, `c`},
	} {
		e.sub(kind, func(e *env) {
			m := byCursor(e, kind, watermark.HighWater{})
			wantMark(e, e.loads(m, counts{}), "none")
			e.insert("s", row{1, values[0]}, row{2, values[1]})
			wantMark(e, e.loads(m, counts{Inserted: 2}), values[1])
			e.insert("s", row{3, values[2]})
			wantMark(e, e.loads(m, counts{Inserted: 1, Unchanged: 1}), values[2])
		})
	}
}

func markIgnoresTheSessionsZone(e *env) {
	for _, kind := range []string{"time", "instant"} {
		e.sub(kind, func(e *env) {
			e.db.SetMaxOpenConns(1) // so that the setting holds for the runs
			m := byCursor(e, kind, watermark.HighWater{}, row{0, "2026-01-01 09:00:00"}, row{1, "2026-01-01 10:00:00"})
			e.load(m)
			for i, zone := range []struct {
				name  string
				hours int
			}{{"UTC", 0}, {"Asia/Tokyo", 9}, {"America/Los_Angeles", -8}} {
				e.insert("s", row{2 + i, fmt.Sprintf("2026-01-01 10:3%d:00", i)})
				if !accepts(e, "SET TIME ZONE '"+zone.name+"'", fmt.Sprintf("SET time_zone = '%+03d:00'", zone.hours)) {
					e.Log("sessions have no zone here, so only the clock's is changed")
				}
				e.now = time.Date(2026, 1, 1, 11, 0, 0, 0, time.UTC).In(time.FixedZone(zone.name, zone.hours*3600))
				wantMark(e, e.loads(m, counts{Inserted: 1, Unchanged: 1}), fmt.Sprintf("2026-01-01T10:3%d:00Z", i))
			}
		})
	}
}

func repeatedHourNeedsALookback(e *env) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	e.check(err)
	for _, zone := range []*time.Location{time.UTC, berlin} {
		e.sub(zone.String(), func(e *env) {
			m := byCursor(e, "time", watermark.HighWater{}, row{1, "2025-10-26 02:50:00"})
			m.Location = zone
			e.load(m)
			e.insert("s", row{2, "2025-10-26 02:10:00"}) // twenty minutes later
			if zone == time.UTC {                        // the model does not say that the hour repeats
				e.loads(m, counts{Unchanged: 1})
				m.Select = watermark.HighWater{Column: "c", Lookback: watermark.Duration(time.Hour)}
			}
			e.loads(m, counts{Inserted: 1, Unchanged: 1})
			e.want("t", "id", "1", "2")
		})
	}
}

func futureRowsDoNotMoveTheMark(e *env) {
	test := func(e *env, kind string, s strategy.Strategy) {
		e.now = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
		m := byCursor(e, kind, watermark.HighWater{}, row{1, "2026-01-04"}, row{2, "2090-01-01"})
		m.Strategy = s
		report := e.loads(m, counts{Inserted: 2, Future: 1})
		equal(e, "the mark's day", report.Mark.Time().Day(), 4)
		equal(e, "the warning", report.Warnings[len(report.Warnings)-1].Kind, incremental.WarnFuture)

		e.now = e.now.AddDate(0, 0, 2)
		e.insert("s", row{3, "2026-01-06"})
		report = e.loads(m, counts{Inserted: 1, Unchanged: 2, Future: 1})
		equal(e, "the mark's day", report.Mark.Time().Day(), 6)
		e.want("t", "id", "1", "2", "3")
	}
	test(e, "date", strategy.Merge{Key: []string{"id"}})
	thorough(func(e *env) { mergedAndAppended(e, func(e *env, s strategy.Strategy) { test(e, "time", s) }) })(e)
}

func toleranceAllowsForAFastClock(e *env) {
	e.now = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
	m := byCursor(e, "instant", watermark.HighWater{Tolerance: time.Minute}, row{1, "2026-01-05 12:01:00"}, row{2, "2026-01-05 12:01:01"})
	wantMark(e, e.loads(m, counts{Inserted: 2, Future: 1}), "2026-01-05T12:01:00Z")
}

func nullCursorsFollowThePolicy(e *env) {
	mergedAndAppended(e, func(e *env, s strategy.Strategy) {
		m := byCursor(e, "date", watermark.HighWater{}, row{1, "2026-01-02"})
		m.Strategy = s
		e.load(m)
		e.insert("s", row{2, nil})
		err := e.failure(m, incremental.ErrData, `the cursor "c" is NULL; fill it in, or set HighWater.Nulls`)
		equal(e, "the invalid rows", invalidRows(e, err).Rows, 1)

		m.Select = watermark.HighWater{Column: "c", Nulls: watermark.SkipNulls}
		wantMark(e, e.loads(m, counts{Unchanged: 1, Skipped: 1}), "2026-01-02")
		e.want("t", "id", "1")

		m.Select = watermark.HighWater{Column: "c", Nulls: watermark.IncludeNulls}
		wantMark(e, e.loads(m, counts{Unchanged: 1, Inserted: 1}), "2026-01-02")
		e.loads(m, counts{Unchanged: 2})
		e.want("t", "id", "1", "2")
	})
}

func failedRunKeepsItsMark(e *env) {
	test := func(e *env, s strategy.Strategy) {
		// Engines with no transactions have no CHECK either.
		constraint, bad := "CHECK (qty >= 0)", any(-1)
		if e.q.Traits.Commit != dialect.InTransaction {
			constraint, bad = "NOT NULL", nil
		}
		e.exec(fmt.Sprintf(`CREATE TABLE {t} ("id" %s, "qty" %[1]s %s)`, e.column("n int").Type, constraint))
		e.insert("t", row{10, 1})
		e.create("s", []string{"id int", "qty int"}, row{11, 1}, row{12, bad})
		m := modelOf(e, s)
		m.Select = watermark.HighWater{Column: "id"}
		step, ok := errors.AsType[*incremental.StepError](e.failure(m, nil, ""))
		if !ok || step.Step == "" || step.SQL == "" || step.Err == nil || incremental.Retryable(step) {
			e.Fatalf("got %#v, want the step, its SQL and the driver's error", step)
		}

		e.replace("s", row{11, 1}, row{12, 0})
		report := e.loads(m, counts{Inserted: 2})
		equal(e, "the retry's range", report.Range, watermark.Range{From: watermark.Int(10)})
		wantMark(e, report, "12")

		thorough(func(e *env) { // and again, now that the mark is a stored one
			e.insert("s", row{13, 1}, row{14, bad})
			e.fails(m, nil, "")
			e.replace("s", row{13, 1}, row{14, 0})
			wantMark(e, e.loads(m, counts{Inserted: 2}), "14")
		})(e)
	}
	e.sub("Merge", func(e *env) { test(e, strategy.Merge{Key: []string{"id"}}) })
	e.sub("Append", thorough(func(e *env) { test(e, strategy.Append{}) }))
}

func startBoundsEveryRunButAWindow(e *env) {
	m := byCursor(e, "int", watermark.HighWater{Start: watermark.Int(10), Lookback: watermark.Units(100)}, row{1, 9}, row{2, 10})
	e.loads(m, counts{Inserted: 1})
	e.loads(m, counts{Unchanged: 1})
	e.loads(m, counts{Inserted: 1, Removed: 1}, incremental.FullRefresh())
	e.loads(m, counts{Inserted: 1}, incremental.Window(watermark.Value{}, watermark.Int(10)))
	e.want("t", "", "1 9", "2 10")
}

func markCanComeFromTheTarget(e *env) {
	for _, fromTarget := range []bool{false, true} {
		e.sub(fmt.Sprint(fromTarget), func(e *env) {
			m := byCursor(e, "int", watermark.HighWater{FromTarget: fromTarget}, row{1, 10}, row{2, 20}, row{3, 30})
			e.load(m)
			e.exec(`DELETE FROM {t} WHERE "id" > 1`)
			want := counts{Inserted: 1}
			if fromTarget {
				want = counts{Inserted: 2, Unchanged: 1}
			}
			wantMark(e, e.loads(m, want), "30")
		})
	}
}

func windowIsHalfOpenAndLeavesTheMark(e *env) {
	m := byCursor(e, "int", watermark.HighWater{}, row{1, 10})
	e.load(m)
	e.insert("s", row{2, 4}, row{3, 5}, row{4, 19}, row{5, 20})
	report := e.loads(m, counts{Inserted: 2, Unchanged: 1}, incremental.Window(watermark.Int(5), watermark.Int(20)))
	wantMark(e, report, "10")
	e.want("t", "id", "1", "3", "4")
}

func commitSafeHoldsTheMarkBack(e *env) {
	m := byCursor(e, "int", watermark.HighWater{CommitSafe: true})
	if e.q.Writers() == "" {
		e.fails(m, incremental.ErrUnsupported, "HighWater.CommitSafe")
		return
	}
	slow, err := e.connect().BeginTx(e.Context(), nil)
	e.check(err)
	_, err = slow.ExecContext(e.Context(), e.sql(`INSERT INTO {s} VALUES (1, 41)`))
	e.check(err)
	e.insert("s", row{2, 42})
	e.loads(m, counts{Inserted: 1})
	wantMark(e, e.load(m), "none")
	e.check(slow.Commit())
	e.loads(m, counts{Inserted: 1, Unchanged: 1})
}
