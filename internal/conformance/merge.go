package conformance

import (
	"github.com/incremental/incremental"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func mergeTests() []test {
	return []test{
		{"StaleRevisionLoses", staleRevisionLoses},
		{"DeletesFollowRevisionOrder", deletesFollowRevisionOrder},
	}
}

type counts = incremental.Counts

// changes makes the source "s" of (id, rev, value, op), and returns a model
// that merges it into "t".
func changes(e *env, rows ...row) (incremental.Model, strategy.Merge) {
	e.create("s", []string{"id int", "rev int", "value text", "op text"}, rows...)
	merge := strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("rev"), Tombstone: revision.Tombstone{Column: "op", Value: "D"}}
	return incremental.Model{Target: e.table("t"), Source: e.from("s"), Strategy: merge, Omit: []string{"op"}}, merge
}

func staleRevisionLoses(e *env) {
	e.create("t", []string{"loan text", "rev int"}, row{"L1", 2})
	e.create("s", []string{"loan text", "rev int"}, row{"L1", 1}, row{"L2", 3})
	m := incremental.Model{
		Target: e.table("t"), Source: e.from("s"),
		Strategy: strategy.Merge{Key: []string{"loan"}, Revision: revision.Greatest("rev")},
	}
	report := e.loads(m, counts{Stale: 1, Inserted: 1})
	e.want("t", "", "L1 2", "L2 3")
	equal(e, "the stale keys", report.Stale, []incremental.Sample{{Key: "loan=L1"}})
	e.settled(m)
}

func deletesFollowRevisionOrder(e *env) {
	m, _ := changes(e, row{1, 2, "a", nil}, row{1, 3, "b", nil}, row{2, 9, "c", nil})
	m.Select = watermark.HighWater{Column: "rev", Lookback: watermark.Units(100)}
	e.loads(m, counts{Inserted: 2, Superseded: 1})

	e.replace("s", row{1, 6, nil, "D"}, row{2, 5, nil, "D"})
	e.loads(m, counts{Deleted: 1, Stale: 1})
	e.replace("s", row{1, 4, "old", nil})
	e.loads(m, counts{Stale: 1})
	e.want("t", "", "2 9 c")

	e.replace("s", row{1, 7, "back", nil})
	report := e.loads(m, counts{Inserted: 1})
	e.want("t", "", "1 7 back", "2 9 c")
	equal(e, "the mark", report.Mark, watermark.Int(9))
}
