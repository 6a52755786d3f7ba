package conformance

import (
	"errors"
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/watermark"
)

// repairs repairs a model, which must then be level.
func repairs(e *env, m incremental.Model) {
	e.Helper()
	d, err := e.runner.Reconcile(e.Context(), m, incremental.Repair())
	if err != nil {
		e.Fatal(explain(err))
	}
	equal(e, "whether all was repaired", d.Repaired, true)
}

func reconcileComparesWholeHistories(e *env) {
	s := observed(e, row{1, "a", january(1)}, row{1, "c", january(5)}, row{2, "a", january(1)}, row{2, "gone", january(5)},
		row{3, "a", january(1)}, row{3, "b", january(2)}, row{3, "c", january(5)})
	s.Tombstone, s.Compare = revision.Tombstone{Column: "value", Value: "gone"}, []string{"value"}
	m := tableModel(e, s)
	m.Select = watermark.HighWater{Column: "day"}
	e.load(m)

	// The source forgets the first and the last version of key 3, and gains rows below the mark.
	e.replace("s", row{1, "a", january(1)}, row{1, "c", january(5)}, row{2, "gone", january(5)}, row{3, "b", january(2)})
	drifts(e, m, nil)
	e.insert("s", row{1, "b", january(2)}, row{2, "b", january(3)})
	e.settled(m)
	leavesAlone(e, func() { drifts(e, m, []string{"differing id=1", "differing id=2"}) })

	drifts(e, m, []string{"differing id=2"}, incremental.Window(january(3), january(4)), incremental.Repair())
	drifts(e, m, []string{"differing id=1"})
	repairs(e, m)
	e.want("t", versionColumns, "1 a 2025-01-01 2025-01-02", "1 b 2025-01-02 2025-01-05", "1 c 2025-01-05 NULL",
		"2 a 2025-01-01 2025-01-03", "2 b 2025-01-03 2025-01-05",
		"3 a 2025-01-01 2025-01-02", "3 b 2025-01-02 2025-01-05", "3 c 2025-01-05 NULL")
	equal(e, "the mark", statusOf(e, m).Mark, january(5))
}

func repairCorrectsAHistoryIfItMay(e *env) {
	s := observed(e, row{1, "a", january(1)}, row{1, "b", january(3)}, row{2, "a", january(1)}, row{2, "a", january(2)})
	m := tableModel(e, s)
	m.Select = watermark.HighWater{Column: "day"}
	e.load(m)
	before := e.rows("t")

	// One correction is of a version, and the other of a row that started none.
	e.replace("s", row{1, "x", january(1)}, row{1, "b", january(3)}, row{2, "a", january(1)}, row{2, "y", january(2)})
	for _, s.OnTie = range []revision.Tie{revision.Reject, revision.KeepStored} {
		m.Strategy = s
		drifts(e, m, []string{"differing id=1", "differing id=2"})
		d, err := e.runner.Reconcile(e.Context(), m, incremental.Repair())
		if !errors.Is(err, incremental.ErrData) || !strings.Contains(err.Error(), "OnTie") || d.Repaired {
			e.Fatalf("a repair gave %v and the error %s", d, explain(err))
		}
		equal(e, "the rows", e.rows("t"), before)
	}
	s.OnTie = revision.TakeIncoming
	m.Strategy = s
	repairs(e, m)
	e.want("t", versionColumns, "1 x 2025-01-01 2025-01-03", "1 b 2025-01-03 NULL", "2 a 2025-01-01 2025-01-02", "2 y 2025-01-02 NULL")
}

// A table that no run has loaded has no side tables, and one that was loaded under
// another Compare has them with other columns.
func reconcileNeedsNoSideTables(e *env) {
	e.create("t", []string{"id int", "value text", "note int", "day date", "_valid_from date", "_valid_until date"},
		row{1, "a", 0, january(1), january(1), january(3)}, row{1, "c", 0, january(3), january(3), nil})
	s := observed(e)
	e.recreate("s", []string{"id int", "value text", "note int", "day date"}, row{1, "b", 0, january(2)}, row{1, "c", 0, january(3)})
	s.Current, s.CloseMissing = "-", true
	leavesAlone(e, func() { drifts(e, tableModel(e, s), []string{"differing id=1"}) })
	repairs(e, tableModel(e, s))
	s.Compare = []string{"value"}
	drifts(e, tableModel(e, s), nil)
}
