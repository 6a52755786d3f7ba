package conformance

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func pairingTests() []test {
	return []test{
		{"PairingsLoadOrAreRefused", pairingsLoadOrAreRefused},
		{"WindowsThatWouldLoseRowsAreRefused", windowsThatWouldLoseRowsAreRefused},
	}
}

// refusedUnseen wants a model refused by a runner whose pool is closed, which
// shows that nothing was read or written first.
func refusedUnseen(e *env, m incremental.Model, reason string, options ...incremental.Option) {
	e.Helper()
	closed, err := sql.Open(e.Driver, e.DSN)
	e.check(err)
	e.check(closed.Close())
	_, err = e.newRunner(closed, incremental.Config{}).Run(e.Context(), m, options...)
	if !errors.Is(err, incremental.ErrModel) || !strings.Contains(err.Error(), reason) {
		e.Errorf("%+v with %+v: got the error %v\nwant a refusal that mentions %q", m.Strategy, m.Select, err, reason)
	}
}

// Each pairing that is allowed must keep the first of a day's rows when only the
// second is new.
func pairingsLoadOrAreRefused(e *env) {
	const part, whole, named, kept = "can deliver part", "for the whole table", "names its partitions", "would keep their old rows"
	id, day := []string{"id"}, []string{"day"}
	selectors := []watermark.Selector{
		watermark.HighWater{Column: "day"},
		watermark.HighWater{Column: "id"},
		watermark.Intervals{Column: "day", Grain: watermark.Day, Begin: january(1).Time(), Batch: 10},
		watermark.Partitions{Columns: day, Count: true},
		watermark.Partitions{Columns: id},
		watermark.Affected{Changes: e.sql("SELECT * FROM {s}"), Arrival: "id", Group: day},
	}
	byGroup, never := [6]string{1: part, 4: part}, func(why string) [6]string { return [6]string{why, why, why, why, why, why} }
	e.now = january(2).Time()
	for _, pairing := range []struct {
		strategy strategy.Strategy
		refusals [6]string // by selector
	}{
		{strategy.Append{}, [6]string{5: kept}},
		{strategy.Merge{Key: id}, [6]string{}},
		{strategy.Merge{Key: id, DeleteMissing: true}, [6]string{}},
		{strategy.DeleteInsert{Key: id}, [6]string{}},
		{strategy.DeleteInsert{Group: day}, byGroup},
		{strategy.InsertOverwrite{Partition: day}, byGroup},
		{strategy.InsertOverwrite{Partition: day, Grain: watermark.Month}, byGroup},
		{strategy.InsertOverwrite{Partition: day, Values: [][]watermark.Value{{january(1)}}}, never(named)},
		{strategy.TimeInterval{Column: "day"}, byGroup},
		{strategy.TruncateInsert{}, never(whole)},
		{strategy.CreateReplace{}, never(whole)},
		{strategy.SCD2{Key: id}, [6]string{}},
		{strategy.SCD2{Key: id, Time: "day"}, [6]string{}},
		{strategy.SCD2{Key: id, Time: "day", CloseMissing: true}, byGroup},
		{strategy.SCD2{Key: id, CloseMissing: true}, never(whole)},
	} {
		for i, selector := range selectors {
			m := tableModel(e, pairing.strategy)
			if m.Select = selector; pairing.refusals[i] != "" {
				refusedUnseen(e, m, pairing.refusals[i])
			} else if !e.slow() {
				loadsInTwoRuns(e, m)
			}
		}
	}
}

func loadsInTwoRuns(e *env, m incremental.Model) {
	e.Helper()
	e.exec("DROP TABLE IF EXISTS {s}")
	e.create("s", []string{"id int", "day date"}, row{1, january(1)}, row{2, january(2)}, row{3, january(2)})
	m.Target = e.table(fmt.Sprint("t", len(e.tables("t"))))
	e.load(m)
	e.insert("s", row{4, january(2)})
	e.load(m)
	if got := e.rows(m.Target.Name, "id"); strings.Join(got, " ") != "1 2 3 4" {
		e.Errorf("%+v with %+v: got the ids %v, want 1 to 4", m.Strategy, m.Select, got)
	}
}

func windowsThatWouldLoseRowsAreRefused(e *env) {
	id, day := []string{"id"}, []string{"day"}
	named := strategy.InsertOverwrite{Partition: day, Values: [][]watermark.Value{{january(1)}}}
	for _, refusal := range []struct {
		strategy strategy.Strategy
		reason   string
	}{
		{strategy.TruncateInsert{}, "outside the window"},
		{strategy.CreateReplace{}, "outside the window"},
		{strategy.SCD2{Key: id, CloseMissing: true}, "outside the window"},
		{named, "names its partitions"},
		{strategy.DeleteInsert{Key: id}, "no column to bound"},
	} {
		refusedUnseen(e, tableModel(e, refusal.strategy), refusal.reason, januaryDays(1, 2))
	}
	interval := tableModel(e, strategy.TimeInterval{Column: "day"})
	refusedUnseen(e, interval, "Window", januaryDays(2, 1))
	refusedUnseen(e, interval, "full refresh would lose", januaryDays(1, 2), incremental.FullRefresh())
	refusedUnseen(e, tableModel(e, named), "would keep only the partitions", incremental.FullRefresh())
}
