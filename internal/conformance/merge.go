package conformance

import (
	"errors"
	"slices"
	"sync"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func mergeCoreTests() []test {
	return []test{
		{"StaleRevisionLoses", staleRevisionLoses},
		{"ChangedRowsAreUpdatedAndNewOnesInserted", changedRowsAreUpdated},
		{"UnchangedRowsAreNotRewritten", unchangedRowsAreNotRewritten},
		{"NullKeysAreInvalidUnlessNullSafe", nullKeysAreInvalidUnlessNullSafe},
		{"CompositeKeysDoNotCollide", thorough(compositeKeysDoNotCollide)},
		{"DuplicateKeysCollapseInEveryMode", duplicateKeysCollapseInEveryMode},
		{"DifferingDuplicatesAreNamed", thorough(differingDuplicatesAreNamed)},
		{"TiesGoToTheChosenSide", thorough(tiesGoToTheChosenSide)},
		{"LaterRevisionColumnsBreakTies", thorough(laterRevisionColumnsBreakTies)},
		{"NaNRevisionIsInvalid", thorough(nanRevisionIsInvalid)},
		{"FullRefreshStartsAnew", thorough(fullRefreshStartsAnew)},
		{"OverlappingFirstRunsLoadEachKeyOnce", thorough(overlappingFirstRunsLoadEachKeyOnce)},
		{"RandomChangesConverge", randomChangesConverge},
		{"RetailOrdersEndAtTheirLastDelivery", retailOrdersEndAtTheirLastDelivery},
	}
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

func changedRowsAreUpdated(e *env) {
	columns := []string{"id int", "status text"}
	e.create("t", columns, row{1001, "pending"}, row{1002, "pending"})
	e.create("s", columns, row{1001, "completed"}, row{1003, "pending"})
	report := e.loads(modelOf(e, strategy.Merge{Key: []string{"id"}}), counts{Updated: 1, Inserted: 1})
	e.want("t", "", "1001 completed", "1002 pending", "1003 pending")
	equal(e, "the mode", report.Mode, incremental.ModeIncremental)
}

func unchangedRowsAreNotRewritten(e *env) {
	columns := []string{"id int", "value text"}
	e.create("t", columns, row{1, "a"}, row{2, nil}, row{3, nil}, row{4, "d"}, row{5, "e"})
	e.create("s", columns, row{1, "a"}, row{2, nil}, row{3, "c"}, row{4, "D"}, row{5, "e "})
	rewritten := watchRewrites(e)
	e.loads(modelOf(e, strategy.Merge{Key: []string{"id"}}), counts{Updated: 3, Unchanged: 2})
	e.want("t", "", "1 a", "2 NULL", "3 c", "4 D", "5 e ")
	if rewritten == nil {
		e.Log("the engine shows no physical updates, so only the counts were checked")
		return
	}
	equal(e, "the rewritten keys", rewritten(), []string{"3", "4", "5"})
}

// watchRewrites returns a function that lists the ids of the rows of "t" that have
// been physically updated since, or nil if the engine has no way to tell.
func watchRewrites(e *env) func() []string {
	e.create("updates", []string{"id int"})
	if accepts(e, `CREATE TRIGGER {watch} AFTER UPDATE ON {t} FOR EACH ROW BEGIN INSERT INTO updates VALUES (NEW.id); END`) {
		return func() []string { return e.rows("updates") }
	}
	for _, place := range []string{`ctid`, `"$path"`} {
		query := `SELECT "id", CAST(` + place + ` AS VARCHAR) FROM {t} ORDER BY 1`
		if !accepts(e, query) {
			continue
		}
		before := e.texts(e.sql(query))
		return func() (ids []string) {
			for i, r := range e.texts(e.sql(query)) {
				if !slices.Equal(r, before[i]) {
					ids = append(ids, r[0])
				}
			}
			return ids
		}
	}
	return nil
}

func nullKeysAreInvalidUnlessNullSafe(e *env) {
	columns := []string{"shop int", "bin text", "qty int"}
	e.create("t", columns, row{7, nil, 1}, row{7, "", 2})
	e.create("s", columns, row{7, nil, 4}, row{nil, nil, 5}, row{0, nil, 6})
	merge := strategy.Merge{Key: []string{"shop", "bin"}}
	e.fails(modelOf(e, merge), incremental.ErrData, "shop=7, bin=NULL")

	merge.NullSafe = true
	e.loads(modelOf(e, merge), counts{Updated: 1, Inserted: 2})
	e.loads(modelOf(e, merge), counts{Unchanged: 3})
	e.want("t", "", "7 NULL 4", "7  2", "NULL NULL 5", "0 NULL 6")
}

func compositeKeysDoNotCollide(e *env) {
	e.create("s", []string{"a text", "b text", "n int"}, row{"x", "yz", 1}, row{"m-", "n", 2})
	m := modelOf(e, strategy.Merge{Key: []string{"a", "b"}})
	e.load(m)
	e.replace("s", row{"xy", "z", 3}, row{"m", "-n", 4}, row{"x", "yz", 5})
	e.loads(m, counts{Inserted: 2, Updated: 1})
	e.want("t", "", "x yz 5", "m- n 2", "xy z 3", "m -n 4")
}

func duplicateKeysCollapseInEveryMode(e *env) {
	m, _ := changes(e, row{1, 1, "a", nil}, row{1, 2, "b", nil}, row{1, 2, "b", nil})
	first := e.loads(m, counts{Inserted: 1, Superseded: 2})
	e.want("t", "", "1 2 b")
	later := e.loads(m, counts{Unchanged: 1, Superseded: 2})
	e.want("t", "", "1 2 b")
	refresh := e.loads(m, counts{Inserted: 1, Superseded: 2, Removed: 1}, incremental.FullRefresh())
	e.want("t", "", "1 2 b")
	equal(e, "the modes", []incremental.Mode{first.Mode, later.Mode, refresh.Mode},
		[]incremental.Mode{incremental.ModeInitial, incremental.ModeIncremental, incremental.ModeFullRefresh})
}

func differingDuplicatesAreNamed(e *env) {
	m, _ := changes(e, row{1, 1, "a", nil}, row{1, 2, "b", nil}, row{2, 1, "c", nil})
	unordered := m
	unordered.Strategy = strategy.Merge{Key: []string{"id"}}
	e.fails(unordered, incremental.ErrData, "(id=1) the key has different rows and nothing to order them by")

	e.insert("s", row{2, 1, "C", nil})
	const conflict = "(id=2) the key has different rows at the same revision"
	e.fails(m, incremental.ErrData, conflict)
	e.replace("s", row{2, 1, "c", nil})
	e.load(m)
	e.replace("s", row{2, 1, "C", nil})
	e.fails(m, incremental.ErrData, conflict)
	e.insert("s", row{2, 1, "c", nil})
	e.fails(m, incremental.ErrData, conflict, incremental.FullRefresh())
}

func tiesGoToTheChosenSide(e *env) {
	m, merge := changes(e, row{1, 5, "stored", nil})
	e.load(m)
	e.replace("s", row{1, 5, "incoming", nil})

	merge.Revision = merge.Revision.OnTie(revision.KeepStored)
	m.Strategy = merge
	e.loads(m, counts{Stale: 1})
	e.want("t", "", "1 5 stored")

	merge.Revision = merge.Revision.OnTie(revision.TakeIncoming)
	m.Strategy = merge
	e.loads(m, counts{Updated: 1})
	e.want("t", "", "1 5 incoming")
}

func laterRevisionColumnsBreakTies(e *env) {
	const early, late = "2026-01-01 09:00:00", "2026-01-01 09:00:00.000001"
	e.create("s", []string{"id int", "stamp time", "seq int"}, row{1, early, 5}, row{2, early, 5}, row{3, late, 5})
	m := modelOf(e, strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("stamp", "seq")})
	e.load(m)
	e.replace("s", row{1, early, 6}, row{2, late, 1}, row{3, early, 9})
	e.loads(m, counts{Updated: 2, Stale: 1})
	e.want("t", "id seq", "1 6", "2 1", "3 5")
}

func nanRevisionIsInvalid(e *env) {
	e.create("s", []string{"id int", "rev float"}, row{1, 1.5})
	m := modelOf(e, strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("rev")})
	e.load(m)
	if !accepts(e, `INSERT INTO {s} VALUES (1, 'NaN')`, `INSERT INTO {s} VALUES (1, nan())`) {
		e.Skip("the engine cannot store a NaN")
	}
	e.fails(m, incremental.ErrData, `the revision "rev" is not a number`)
}

func overlappingFirstRunsLoadEachKeyOnce(e *env) {
	m, _ := changes(e, row{1, 1, "a", nil}, row{2, 1, "b", nil})
	var runs sync.WaitGroup
	inserted, errs := make([]int64, 3), make([]error, 3)
	for i := range inserted {
		runs.Go(func() {
			report, err := e.runner.Run(e.Context(), m)
			inserted[i], errs[i] = report.Counts.Inserted, err
		})
	}
	runs.Wait()
	e.check(errors.Join(errs...))
	slices.Sort(inserted)
	equal(e, "the rows that each run inserted", inserted, []int64{0, 0, 2})
	e.want("t", "", "1 1 a", "2 1 b")
}

func fullRefreshStartsAnew(e *env) {
	m, _ := changes(e, row{1, 8, "a", nil}, row{2, 9, nil, "D"})
	m.Select = watermark.HighWater{Column: "rev"}
	e.load(m)

	e.replace("s", row{3, 2, "c", nil})
	report := e.loads(m, counts{Inserted: 1, Removed: 1}, incremental.FullRefresh())
	equal(e, "the mark", report.Mark, watermark.Int(2))
	e.insert("s", row{2, 3, "b", nil}) // older than the tombstone that the refresh forgot
	e.loads(m, counts{Inserted: 1, Unchanged: 1})
	e.want("t", "", "2 3 b", "3 2 c")

	e.replace("s")
	e.fails(m, incremental.ErrData, "AllowEmpty", incremental.FullRefresh())
}
