package conformance

import (
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
)

func scd2CorrectsAStoredTime(e *env) {
	s := observed(e, row{1, "a", january(1)}, row{1, "a", january(2)}, row{1, "b", january(3)})
	s.Tombstone = revision.Tombstone{Column: "op", Value: "D"}
	model := func() incremental.Model {
		m := tableModel(e, s)
		m.Source = incremental.Query(e.sql(`SELECT s.*, CASE WHEN s."value" = 'gone' THEN 'D' ELSE 'U' END AS "op" FROM {s} AS s`))
		m.Omit = []string{"op"}
		return m
	}
	e.load(model())
	e.replace("s", row{1, "x", january(1)})
	e.fails(model(), incremental.ErrData, "SCD2.OnTie")

	s.OnTie = revision.TakeIncoming
	for _, step := range []struct {
		correction row
		counts     counts
		want       []string
	}{
		// The row of the 2nd no longer equals the one before it.
		{row{1, "x", january(1)}, counts{Updated: 1}, []string{"1 x 2025-01-01 2025-01-02", "1 a 2025-01-02 2025-01-03", "1 b 2025-01-03 NULL"}},
		{row{1, "b", january(2)}, counts{Updated: 1, Removed: 1}, []string{"1 x 2025-01-01 2025-01-02", "1 b 2025-01-02 NULL"}},
		{row{1, "gone", january(2)}, counts{Deleted: 1}, []string{"1 x 2025-01-01 2025-01-02", "1 b 2025-01-03 NULL"}},
		{row{1, "x", january(2)}, counts{Updated: 1}, []string{"1 x 2025-01-01 2025-01-03", "1 b 2025-01-03 NULL"}},
	} {
		e.replace("s", step.correction)
		e.loads(model(), step.counts)
		e.want("t", versionColumns, step.want...)
		if !e.slow() {
			e.loads(model(), counts{Unchanged: 1})
		}
	}
}

func scd2KeepsAStoredTime(e *env) {
	s := observed(e, row{1, "a", january(1)}, row{1, "b", january(1)}, row{1, "b", january(2)})
	s.OnTie = revision.KeepStored
	m := tableModel(e, s)
	e.loads(m, counts{Inserted: 1, Superseded: 1, Unchanged: 1})
	e.loads(m, counts{Superseded: 1, Unchanged: 2})
	e.replace("s", row{1, "x", january(1)}, row{1, "y", january(2)}, row{1, "c", january(3)})
	e.loads(m, counts{Stale: 2, Inserted: 1, Closed: 1})
	e.want("t", versionColumns, "1 b 2025-01-01 2025-01-03", "1 c 2025-01-03 NULL")
}

// In a table of dates, two runs of one day are at the same time.
func scd2CorrectsWhatTheClockTimed(e *env) {
	e.create("t", []string{"id int", "value text", "_valid_from date", "_valid_until date"}, row{1, "a", january(1), january(2)}, row{1, "b", january(2), nil})
	e.create("s", []string{"id int", "value text"}, row{1, "c"})
	m := tableModel(e, strategy.SCD2{Key: []string{"id"}, Current: "-", OnTie: revision.TakeIncoming})
	e.now = january(2).Time().Add(15 * time.Hour)
	e.loads(m, counts{Updated: 1})
	e.want("t", versionColumns, "1 a 2025-01-01 2025-01-02", "1 c 2025-01-02 NULL")
}

func scd2FillsAnAdoptedColumn(e *env) {
	for name, compare := range map[string][]string{"Compared": nil, "NotCompared": {"value"}} {
		e.sub(name, func(e *env) {
			e.create("t", []string{"id int", "value text", "tier text", "run int", "day date", "_valid_from date", "_valid_until date"},
				row{1, "a", nil, 1, january(1), january(1), january(2)}, row{1, "b", nil, 1, january(2), january(2), nil})
			e.create("s", []string{"id int", "value text", "tier text", "run int", "day date"}, row{1, "b", "gold", 2, january(2)})
			m := tableModel(e, strategy.SCD2{Key: []string{"id"}, Time: "day", ByTime: true, Compare: compare, Current: "-", OnTie: revision.TakeIncoming})
			m.Audit = []string{"run"}
			e.loads(m, counts{Updated: 1})
			e.replace("s", row{1, "b", "gold", 3, january(2)})
			e.loads(m, counts{Unchanged: 1})
			e.want("t", "value tier run _valid_until", "a NULL 1 2025-01-02", "b gold 2 NULL")
		})
	}
}

// The two versions differ in a column that only the target has.
func scd2CorrectionJoinsNoVersionsThatWereEqual(e *env) {
	e.create("t", []string{"id int", "value text", "tier text", "day date", "_valid_from date", "_valid_until date"},
		row{1, "a", "silver", january(1), january(1), january(2)}, row{1, "a", "gold", january(2), january(2), nil})
	s := observed(e, row{1, "x", january(1)}, row{1, "x", january(2)})
	s.Current, s.OnTie = "-", revision.TakeIncoming
	e.loads(tableModel(e, s), counts{Updated: 2})
	e.want("t", "value tier _valid_until", "x silver 2025-01-02", "x gold NULL")
}
