package conformance

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func cursorTests() []test {
	return []test{
		{"RoundedCursorLosesNoRow", thorough(roundedCursorLosesNoRow)},
		{"RoundedCursorKeepsItsInterval", thorough(roundedCursorKeepsItsInterval)},
		{"FarTimesAreThemselves", farTimesAreThemselves},
		{"TextThatMeansSomethingElseWarns", thorough(textThatMeansSomethingElseWarns)},
		{"BytesAreACursor", bytesAreACursor},
		{"FutureVersionHidesNoChange", thorough(futureVersionHidesNoChange)},
		{"AffectedWaitsForASlowWriter", affectedWaitsForASlowWriter},
	}
}

type timedRow struct {
	ID int64
	At time.Time
}

// inRange returns a source of those of some rows that are in the range which it is given.
func inRange(rows *[]timedRow) incremental.Source {
	return incremental.Rows(func(_ context.Context, r watermark.Range) iter.Seq2[timedRow, error] {
		return yieldAll(slices.DeleteFunc(slices.Clone(*rows), func(row timedRow) bool { return !r.Contains(watermark.Time(row.At)) }), nil)
	})
}

// createCoarse makes a table whose column at keeps whole seconds, or skips the test.
func createCoarse(e *env, table string) {
	if e.q.TextTimes() || !e.q.Traits.Temporary || e.q.Traits.Fold == dialect.FoldUpper {
		e.Skip("the test knows no type that rounds to seconds here")
	}
	if !accepts(e, `CREATE TABLE {`+table+`} (id BIGINT, "at" DATETIME(0))`, `CREATE TABLE {`+table+`} (id BIGINT, "at" TIMESTAMP(0))`) || e.q.TimeUnit(e.columns(table)[1]) != time.Second {
		e.Skip("the engine has no type that rounds to seconds")
	}
}

func roundedCursorLosesNoRow(e *env) {
	eight := time.Date(2026, 1, 2, 8, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		tenth      time.Duration
		remote     bool
		fromTarget bool
		how        strategy.Strategy
	}{
		"Nanoseconds": {tenth: 100, how: strategy.Append{}},
		"Merge":       {tenth: time.Second / 10, how: strategy.Merge{Key: []string{"id"}}},
		"Append":      {tenth: time.Second / 10, how: strategy.Append{}},
		"Groups":      {tenth: time.Second / 10, how: strategy.DeleteInsert{Group: []string{"at"}}},
		"FromTarget":  {tenth: time.Second / 10, how: strategy.Append{}, fromTarget: true},
		"Remote":      {tenth: time.Second / 10, how: strategy.Append{}, remote: true},
	} {
		e.sub(name, func(e *env) {
			var rows []timedRow
			m := incremental.Model{Target: e.table("t"), Source: inRange(&rows), Strategy: c.how, Select: watermark.HighWater{Column: "at", FromTarget: c.fromTarget}}
			if c.tenth > time.Microsecond {
				createCoarse(e, "t")
			}
			if e.create("s", []string{"id int", "at time"}); c.remote {
				m.Source = incremental.Remote(e.connect(), e.dialect, e.from("s"))
			}
			var want []string
			for i, tenths := range []time.Duration{3, 6, 8, 12, 14, 17} {
				at := eight.Add(tenths * c.tenth)
				rows, want = append(rows, timedRow{int64(i), at}), append(want, fmt.Sprint(i))
				e.insert("s", row{i, at.Format(time.RFC3339Nano)})
				if mark := e.load(m).Mark.Time(); !c.fromTarget && (mark.After(at) || at.Sub(mark) >= time.Microsecond) {
					e.Fatalf("the mark is %v after a row at %v", mark, at)
				}
				e.want("t", "id", want...)
			}
		})
	}
}

func roundedCursorKeepsItsInterval(e *env) {
	createCoarse(e, "t")
	day := time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)
	rows := []timedRow{{1, day.Add(24*time.Hour - 400*time.Millisecond)}}
	e.now = day.Add(25 * time.Hour)
	m := mergeFrom(e, inRange(&rows))
	m.Select = watermark.Intervals{Column: "at", Grain: watermark.Day, Begin: day}
	e.loads(m, counts{Inserted: 1})
	if e.rows("t", "at")[0] < "2026-01-03" { // the engine cuts the fraction off
		return
	}
	createCoarse(e, "u")
	m.Target, m.Strategy = e.table("u"), strategy.TimeInterval{Column: "at"}
	e.fails(m, incremental.ErrData, "give the target the source's precision")
}

func farTimesAreThemselves(e *env) {
	if !e.q.HasFarTimes() {
		e.Skip("the engine has only the usual years")
	}
	bc := "0044-03-15" + e.dialect.Definition().Spelling.BC
	for _, kind := range []string{"date", "time", "instant"} {
		e.sub(kind, func(e *env) {
			e.create("s", []string{"id int", "at " + kind})
			values := []string{"NULL", "'infinity'", "'-infinity'", "'" + bc + "'", "'0044-03-15'", "'12026-01-02'", "'0001-01-01 00:00:00+01'"}
			for i, value := range values {
				e.exec(fmt.Sprintf("INSERT INTO {s} VALUES (%d, %s)", i, value))
			}
			groups := incremental.Model{Target: e.table("groups"), Source: e.from("s"), Strategy: strategy.DeleteInsert{Group: []string{"at"}}}
			e.load(groups)
			for i := range values {
				groups.Source = incremental.Query(e.sql(fmt.Sprint("SELECT * FROM {s} WHERE id = ", i)))
				e.loads(groups, counts{Inserted: 1, Removed: 1})
			}
			equal(e, "the groups", e.rows("groups"), e.rows("s"))

			m := incremental.Model{Target: e.table("t"), Source: e.from("s"), Strategy: groups.Strategy, Select: watermark.Partitions{Columns: []string{"at"}, Count: true}}
			e.load(m)
			e.exec("INSERT INTO {s} SELECT id + 10, \"at\" FROM {s}")
			e.loads(m, counts{Inserted: 14, Removed: 7})
			e.loads(m, counts{})
			equal(e, "the partitions", e.rows("t"), e.rows("s"))
		})
	}
}

func textThatMeansSomethingElseWarns(e *env) {
	for name, c := range map[string]struct {
		values []string // one for each run
		from   int      // the first run that warns
		times  bool
	}{
		"Numbers":       {[]string{"9", "10"}, 0, false},
		"PaddedNumbers": {[]string{"009", "010"}, 2, false},
		"Words":         {[]string{"a", "b"}, 2, false},
		"Times":         {[]string{"2025-03-01T08:00:00Z", "2025-03-01T09:00:00Z"}, 2, true},
		"MixedTimes":    {[]string{"2025-03-01T08:00:00Z", "2025-03-01 09:00:00"}, 1, true},
		"Offsets":       {[]string{"2025-03-01T10:00:00+02:00", "2025-03-01T09:00:00+00:00"}, 1, true},
	} {
		e.sub(name, func(e *env) {
			e.create("s", []string{"id int", "v text"})
			cursor := incremental.Model{Target: e.table("t"), Source: e.from("s"), Strategy: strategy.Append{}, Select: watermark.HighWater{Column: "v"}}
			revised := incremental.Model{Target: e.table("u"), Strategy: strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("v")}}
			for run, value := range c.values {
				e.insert("s", row{1, value})
				revised.Source = incremental.Slice([][]any{{1, value}}, e.columns("s")...)
				for _, m := range []incremental.Model{cursor, revised} {
					warning := warningOf(e.load(m), incremental.WarnAmbiguous)
					warns := run >= c.from && (!c.times || !e.q.TextTimes())
					if warns != (warning != "") || warns && !strings.Contains(strings.ToLower(warning), "cast(v as") {
						e.Fatalf("run %d into %v has the warning %q", run, m.Target, warning)
					}
				}
			}
		})
	}
}

func bytesAreACursor(e *env) {
	if !e.q.Ordered(e.column("version bytes")) {
		e.Skip("the dialect knows no order of bytes")
	}
	e.create("s", []string{"id int", "version bytes"})
	local := incremental.Model{Target: e.table("t"), Source: e.from("s"), Strategy: strategy.Append{}, Select: watermark.HighWater{Column: "version"}}
	remote := local
	remote.Target, remote.Source = e.table("u"), incremental.Remote(e.connect(), e.dialect, e.from("s"))
	for i, version := range []string{`\x0009`, `\x000a`, `\x00ff`, `\x0100`, `\xff00`} {
		e.insert("s", row{i, version})
		for _, m := range []incremental.Model{local, remote} {
			equal(e, "the mark", e.loads(m, counts{Inserted: 1, Unchanged: int64(min(i, 1))}).Mark, watermark.Text(version))
		}
	}
}

func futureVersionHidesNoChange(e *env) {
	e.now = time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
	e.create("s", []string{"id int", "shop int", "at time"}, row{1, 1, "2090-01-01 00:00:00"}, row{2, 1, "2026-01-01 00:00:00"}, row{3, 2, "2026-01-01 00:00:00"})
	m := mergeFrom(e, e.from("s"))
	m.Select = watermark.Partitions{Columns: []string{"shop"}, Version: "at"}
	equal(e, "whether the run warns", warningOf(e.load(m), incremental.WarnFuture) != "", true)
	e.insert("s", row{4, 1, "2026-01-02 00:00:00"})
	e.loads(m, counts{Inserted: 1, Unchanged: 2})

	e.insert("s", row{5, 1, "2089-01-01 00:00:00"})
	e.now = e.now.AddDate(100, 0, 0)
	e.loads(m, counts{Inserted: 1, Unchanged: 3})
	e.loads(m, counts{})
}

func affectedWaitsForASlowWriter(e *env) {
	e.create("s", []string{"id int"}, row{1})
	m := mergeFrom(e, e.from("s"))
	m.Select = watermark.Affected{Changes: e.sql("SELECT id AS seq, id FROM {s}"), Arrival: "seq", Group: []string{"id"}, CommitSafe: true}
	if e.q.Writers() == "" {
		e.fails(m, incremental.ErrUnsupported, "Affected.CommitSafe")
		return
	}
	e.load(m)
	slow, err := e.db.BeginTx(e.Context(), nil)
	e.check(err)
	_, err = slow.ExecContext(e.Context(), e.sql("INSERT INTO {s} VALUES (2)"))
	e.check(err)
	e.insert("s", row{3})
	for range 3 {
		e.load(m)
	}
	e.check(slow.Commit())
	// Any other transaction on the server may hold the mark for a while.
	for deadline := time.Now().Add(time.Minute); e.load(m).Mark != watermark.Int(3); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			e.Fatal("the mark is still held, though the writer has ended")
		}
	}
	e.want("t", "", "1", "2", "3")

	m = mergeFrom(e, incremental.Slice([]goRow{{1, 1, "a"}}))
	m.Target, m.Select = e.table("u"), watermark.HighWater{Column: "rev", CommitSafe: true}
	equal(e, "whether a source in Go warns", warningOf(e.load(m), incremental.WarnWriters) != "", true)
}
