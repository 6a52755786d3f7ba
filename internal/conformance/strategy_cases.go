package conformance

import (
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// strategyCase is a strategy and the rows that it should leave after two fixed
// batches. Tests that repeat for every strategy use these, so a new strategy needs
// only a line in strategyCases.
type strategyCase struct {
	name     string
	strategy strategy.Strategy
	selector watermark.Selector
	want     []string // the id and n of each row, after the second batch
}

func strategyCases() []strategyCase {
	id, day := []string{"id"}, []string{"day"}
	rev := revision.Greatest("rev")
	hard, soft := revision.Tombstone{Column: "op", Value: "D"}, revision.Tombstone{Column: "op", Value: "D", Flag: "gone"}
	recent := watermark.HighWater{Column: "rev", Lookback: watermark.Units(1)}
	second := []string{"1 11", "2 20", "3 30", "5 50", "6 60"}
	return []strategyCase{
		{"MergeHardDelete", strategy.Merge{Key: id, Revision: rev, Tombstone: hard}, recent, []string{"1 11", "3 30", "4 40", "5 50", "6 60"}},
		{"MergeSoftDelete", strategy.Merge{Key: id, Revision: rev, Tombstone: soft}, recent, append([]string{"4 40"}, second...)},
		{"MergeDeleteMissing", strategy.Merge{Key: id, DeleteMissing: true}, nil, second},
		{
			"MergeAdditive", strategy.Merge{Key: id, Revision: rev, Set: map[string]string{"n": `t."n" + s."n"`}}, recent,
			[]string{"1 21", "2 40", "3 30", "4 40", "5 50", "6 120"},
		},
		{
			"MergeStream", strategy.Merge{ // the row of the key 5 is a truncate
				Key: id, Revision: rev, Tombstone: hard, Truncate: revision.Tombstone{Column: "n", Value: 50}, Partial: revision.Partial{Columns: day},
			}, recent, []string{"6 60"},
		},
		{"AppendByKey", strategy.Append{Key: id}, recent, []string{"1 10", "2 20", "3 30", "4 40", "5 50", "6 60"}},
		{"AppendNoKey", strategy.Append{}, recent, append([]string{"1 10", "2 20", "4 40", "6 60"}, second...)},
		{"DeleteInsertByKey", strategy.DeleteInsert{Key: id}, recent, append([]string{"4 40"}, second...)},
		{"DeleteInsertByGroup", strategy.DeleteInsert{Group: day}, nil, append([]string{"4 40"}, second...)},
		{"InsertOverwrite", strategy.InsertOverwrite{Partition: day, Grain: watermark.Month}, nil, second},
		{"TimeInterval", strategy.TimeInterval{Column: "day"}, watermark.HighWater{Column: "day"}, append([]string{"4 40"}, second...)},
		{"TruncateInsert", strategy.TruncateInsert{}, nil, second},
		{"CreateReplace", strategy.CreateReplace{}, nil, second},
		{"SCD2", strategy.SCD2{Key: id, Time: "at", Compare: []string{"n"}, Tombstone: hard}, recent, []string{"1 10", "1 11", "2 20", "3 30", "4 40", "5 50", "6 60"}},
	}
}

// eachStrategyCase runs a subtest for each strategy. Unless every test was asked for,
// a slow engine has only the first.
func eachStrategyCase(e *env, test func(*env, strategyCase)) {
	all := strategyCases()
	if e.slow() && !full() {
		all = all[:1]
	}
	for _, d := range all {
		e.sub(d.name, func(e *env) { test(e, d) })
	}
}

// start makes the source, with the first batch in it, and returns the model.
func (d strategyCase) start(e *env) incremental.Model {
	const at = "2026-01-01 09:00:00"
	e.create("s", []string{"id int", "rev int", "n int", "day date", "at time", "op text"},
		row{1, 1, 10, "2026-01-03", at, nil}, row{2, 1, 20, "2026-01-02", at, nil}, row{3, 2, 30, "2026-01-03", at, nil},
		row{4, 0, 40, "2026-01-01", at, nil}, row{6, 0, 60, "2026-01-03", at, "D"})
	if merge, ok := d.strategy.(strategy.Merge); ok && merge.Set != nil {
		merge.Set = map[string]string{"n": e.sql(merge.Set["n"])}
		d.strategy = merge
	}
	return incremental.Model{
		Target: e.table("t"), Source: e.from("s"), Select: d.selector, Strategy: d.strategy,
		Omit: []string{"op"}, Refresh: incremental.RefreshAllowed,
	}
}

// advance puts the second batch in the source: key 1 changes, 2 is deleted, 3 is
// read again, 4 vanishes, 5 is new and 6 comes back.
func (strategyCase) advance(e *env) {
	const at = "2026-01-02 09:00:00"
	e.replace("s",
		row{1, 3, 11, "2026-01-03", at, nil}, row{2, 3, 20, "2026-01-02", at, "D"}, row{3, 2, 30, "2026-01-03", "2026-01-01 09:00:00", nil},
		row{5, 4, 50, "2026-01-04", at, nil}, row{6, 4, 60, "2026-01-03", at, nil})
}

// longLease is so long that no renewal comes between a test's statements.
const longLease = time.Hour
