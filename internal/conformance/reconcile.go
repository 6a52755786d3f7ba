package conformance

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/retail"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func reconcileTests() []test {
	return []test{
		{"ReconcileFindsWhatTheMarkMissed", reconcileFindsWhatTheMarkMissed},
		{"ReconcileFindsBadKeysInTheTarget", reconcileFindsBadKeysInTheTarget},
		{"ReconcileComparesPartitions", reconcileComparesPartitions},
		{"ReconcileRespectsDeletes", reconcileRespectsDeletes},
		{"ReconcileComparesCurrentVersions", reconcileComparesCurrentVersions},
		{"ReconcileComparesWholeHistories", reconcileComparesWholeHistories},
		{"RepairCorrectsAHistoryIfItMay", repairCorrectsAHistoryIfItMay},
		{"ReconcileNeedsNoSideTables", reconcileNeedsNoSideTables},
		{"ReconcileComparesIntervals", reconcileComparesIntervals},
		{"RepairStaysInItsScope", repairStaysInItsScope},
		{"ReconcileRepairsWhatALookbackLosesOfRetailOrders", reconcileRepairsRetailOrders},
		{"RepairRemembersADelete", repairRemembersADelete},
		{"RepairPassesTheChecks", repairPassesTheChecks},
		{"RepairAppliesUpdateExpressions", repairAppliesUpdateExpressions},
		{"ReconcileKnowsWhatEndsAHistory", reconcileKnowsWhatEndsAHistory},
		{"AnotherScopesRowHidesNoDelete", anotherScopesRowHidesNoDelete},
	}
}

// drifts reconciles a model and checks the findings, each as its kind and key.
func drifts(e *env, m incremental.Model, want []string, options ...incremental.Option) {
	e.Helper()
	d, err := e.runner.Reconcile(e.Context(), m, options...)
	if err != nil {
		e.Fatal(explain(err))
	}
	var got []string
	for kind, f := range map[string]incremental.Finding{
		"missing": d.Missing, "extra": d.Extra, "differing": d.Differing, "duplicate": d.Duplicate, "null": d.NullKeys,
	} {
		equal(e, "the count of "+kind, f.Count, int64(len(f.Keys)))
		for _, key := range f.Keys {
			got = append(got, kind+" "+key)
		}
	}
	equal(e, "the drift", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

func reconcileFindsWhatTheMarkMissed(e *env) {
	m := sequenced(e, row{1, 90, "old"}, row{2, 100, "b"}, row{3, 10, "deleted"})
	e.load(m)
	e.replace("s", row{1, 98, "new"}, row{2, 100, "b"}, row{4, 50, "late"})
	e.loads(m, counts{Unchanged: 1})
	leavesAlone(e, func() { drifts(e, m, []string{"differing id=1", "extra id=3", "missing id=4"}) })

	drifts(e, m, []string{"differing id=1"}, incremental.Window(watermark.Int(95), watermark.Int(101)), incremental.Repair())
	e.want("t", "value", "new", "b", "deleted")
	drifts(e, m, []string{"extra id=3", "missing id=4"}, incremental.Repair())
	equal(e, "the repaired rows", e.rows("t"), e.rows("s"))
	equal(e, "the mark", statusOf(e, m).Mark, watermark.Int(100))
}

func reconcileFindsBadKeysInTheTarget(e *env) {
	m := sequenced(e, row{1, 1, "a"}, row{2, 2, "b"})
	e.create("t", []string{"id int", "seq int", "value text"}, row{1, 1, "a"}, row{1, 1, "a"}, row{2, 2, "b"}, row{nil, 3, "c"})
	drifts(e, m, []string{"duplicate id=1", "null id=NULL"}, incremental.Repair())
	equal(e, "the repaired rows", e.rows("t"), e.rows("s"))
	wantMode(e, e.load(m), incremental.ModeIncremental, "adopted")
}

func reconcileComparesPartitions(e *env) {
	e.create("s", []string{"batch int", "value text"}, row{1, "a"}, row{1, "a"}, row{2, "b"}, row{3, "c"})
	batch := []string{"batch"}
	m := incremental.Model{Target: e.table("t"), Source: e.from("s"), Select: watermark.Partitions{Columns: batch}, Strategy: strategy.InsertOverwrite{Partition: batch}}
	e.load(m)
	e.replace("s", row{1, "a"}, row{2, "b"}, row{4, "d"})
	drifts(e, m, []string{"differing batch=1", "extra batch=3", "missing batch=4"}, incremental.Repair())
	equal(e, "the repaired rows", e.rows("t"), e.rows("s"))
	drifts(e, m, nil)
}

func reconcileRespectsDeletes(e *env) {
	m, merge := changes(e, row{1, 1, "a", nil}, row{2, 2, "b", nil}, row{2, 3, nil, "D"}, row{3, 9, "c", nil})
	merge.Tombstone.Flag = "gone"
	m.Select, m.Strategy = watermark.HighWater{Column: "rev"}, merge
	e.load(m)
	drifts(e, m, nil)

	e.insert("s", row{1, 4, nil, "D"}, row{2, 5, "back", nil})
	drifts(e, m, []string{"extra id=1", "missing id=2"}, incremental.Repair())
	drifts(e, m, nil)
	e.want("t", "id value gone", "1 a 1", "2 back 0", "3 c 0")
	e.check(e.runner.ResetMark(e.Context(), m))
	e.load(m)
	e.want("t", "id value gone", "1 a 1", "2 back 0", "3 c 0")
}

func reconcileComparesCurrentVersions(e *env) {
	e.create("s", []string{"id int", "ts time", "value text"}, row{1, inMarch(1, 0), "a"}, row{2, inMarch(5, 0), "b"})
	m := incremental.Model{Target: e.table("t"), Source: e.from("s"), Select: watermark.HighWater{Column: "ts"}, Strategy: strategy.SCD2{Key: []string{"id"}, Time: "ts"}}
	e.now = march(9, 0)
	e.load(m)
	e.insert("s", row{1, inMarch(2, 0), "late"}, row{2, inMarch(6, 0), "b"})
	drifts(e, m, []string{"differing id=1"}, incremental.Repair())
	drifts(e, m, nil)
	e.want("t", "id value _is_current", "1 a 0", "1 late 1", "2 b 1")
}

func reconcileComparesIntervals(e *env) {
	m, _ := dailyIntervals(e, row{0, "2026-02-01 00:00:00"}, row{1, inMarch(1, 9)}, row{2, inMarch(2, 9)})
	e.now = march(3, 12)
	e.load(m)
	drifts(e, m, nil)

	e.insert("s", row{3, inMarch(1, 10)}, row{4, inMarch(2, 9)})
	d, err := e.runner.Reconcile(e.Context(), m, windowOf(marchDays(2, 3)), incremental.Repair())
	e.check(err)
	equal(e, "the times missing and differing", []int64{d.Missing.Count, d.Differing.Count}, []int64{0, 1})
	e.want("t", "id", "1", "2", "4")
}

func repairStaysInItsScope(e *env) {
	columns := []string{"shop int", "id int"}
	e.create("t", columns, row{1, 1}, row{2, 1}, row{2, 2})
	e.create("s", columns)
	m := mergeByID(e)
	m.Scope = map[string]watermark.Value{"shop": watermark.Int(1)}
	if _, err := e.runner.Reconcile(e.Context(), m, incremental.Repair()); !errors.Is(err, incremental.ErrData) {
		e.Fatalf("a repair from an empty source gave the error %v", err)
	}
	e.insert("s", row{1, 2})
	drifts(e, m, []string{"extra id=1", "missing id=2"}, incremental.Repair())
	e.want("t", "", "1 2", "2 1", "2 2")
}

func reconcileRepairsRetailOrders(e *env) {
	dir := os.Getenv(retail.DirVariable)
	if dir == "" {
		e.Skipf("set %s to the folder of the retail data set", retail.DirVariable)
	}
	orders, err := retail.Read(dir, retail.Orders)
	e.check(err)
	const lookback = 3 * 24 * time.Hour
	e.create("s", orders.Definitions())
	m := incremental.Model{
		Target: e.table("t"), Source: e.from("s"),
		Select:   watermark.HighWater{Column: "ordered_at", Lookback: watermark.Duration(lookback)},
		Strategy: strategy.Merge{Key: []string{"order_id"}, Revision: revision.Greatest("_loaded_at")},
	}
	batches, late := retailArrivals(e, orders, lookback)
	for _, batch := range batches {
		e.insert("s", batch...)
		e.load(m)
	}
	equal(e, "the orders loaded", len(e.rows("t", "order_id")), 1200-36)

	var want []string
	for _, r := range late {
		kind := "differing"
		if id := fmt.Sprint(r[0]); len(id) == 3 && id >= "801" && id <= "836" {
			kind = "missing"
		}
		want = append(want, fmt.Sprint(kind, " order_id=", r[0]))
	}
	equal(e, "the orders missed or stale", len(want), 36+2)
	drifts(e, m, want)
	drifts(e, m, want, incremental.Repair())
	drifts(e, m, nil)

	rebuilt := m
	rebuilt.Target = e.table("rebuilt")
	e.loads(rebuilt, counts{Inserted: 1200, Superseded: 12})
	equal(e, "the repaired orders", e.rows("t"), e.rows("rebuilt"))
}

// retailArrivals returns the orders in the batches in which they are loaded, and
// those that arrive on a day when they are beyond the lookback.
//
// In full, there is a batch for each day. Otherwise only a day with a late order
// starts one, which loses the same orders; on a slow engine those all come last.
func retailArrivals(e *env, orders retail.Table, lookback time.Duration) (batches [][]row, late []row) {
	days, err := orders.Days("_loaded_at")
	e.check(err)
	soldAt := slices.Index(orders.Columns, "ordered_at")
	var mark time.Time
	var timely []row
	for _, day := range days {
		var rows []row
		from, lateBefore := mark.Add(-lookback), len(late)
		for _, r := range day {
			sold, err := time.Parse("2006-01-02T15:04:05", fmt.Sprint(r[soldAt]))
			e.check(err)
			if rows = append(rows, r); sold.Before(from) {
				late = append(late, r)
			} else {
				timely = append(timely, r)
			}
			if sold.After(mark) {
				mark = sold
			}
		}
		if full() || len(batches) == 0 || len(late) > lateBefore {
			batches = append(batches, nil)
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], rows...)
	}
	if e.slow() {
		batches = [][]row{timely, late}
	}
	return batches, late
}

// repairFails checks that a repair gives a kind of error, and changes no row.
func repairFails(e *env, m incremental.Model, kind error, options ...incremental.Option) {
	e.Helper()
	before := e.rows(m.Target.Name)
	if _, err := e.runner.Reconcile(e.Context(), m, append(options, incremental.Repair())...); !errors.Is(err, kind) {
		e.Fatalf("a repair gave the error %s, want %v", explain(err), kind)
	}
	equal(e, "the rows after a failed repair", e.rows(m.Target.Name), before)
}

func repairRemembersADelete(e *env) {
	for name, flag := range map[string]string{"Hard": "", "Soft": "gone"} {
		e.sub(name, func(e *env) {
			m, merge := changes(e, row{1, 1, "a", nil}, row{2, 10, "b", nil})
			merge.Tombstone.Flag = flag
			m.Select, m.Strategy = watermark.HighWater{Column: "rev"}, merge
			e.load(m)
			e.insert("s", row{1, 5, nil, "D"})
			drifts(e, m, []string{"extra id=1"}, incremental.Repair())
			e.loads(m, counts{Stale: 1}, incremental.Window(watermark.Int(0), watermark.Int(3)))
			drifts(e, m, nil)
		})
	}
}

func repairPassesTheChecks(e *env) {
	m := sequenced(e, row{1, 1, "a"}, row{2, 2, "b"}, row{3, 3, "c"})
	e.load(m)
	e.replace("s", row{1, 1, nil})
	onTarget := incremental.ErrCheck
	if e.q.Traits.Commit != dialect.InTransaction {
		onTarget = incremental.ErrUnsupported
	}
	for _, c := range []struct {
		check incremental.Check
		kind  error
	}{{incremental.MaxRemoved(0.5), incremental.ErrCheck}, {incremental.NotNull("value"), incremental.ErrCheck}, {incremental.RowCount(2, 0).OnTarget(), onTarget}} {
		m.Checks = []incremental.Check{c.check}
		repairFails(e, m, c.kind)
	}
	e.replace("t")
	repairFails(e, m, incremental.ErrModel, incremental.Window(watermark.Int(1), watermark.Int(2)))
}

func repairAppliesUpdateExpressions(e *env) {
	e.create("s", []string{"id int", "seq int", "n int"}, row{1, 1, 10})
	m := tableModel(e, strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("seq"), Set: map[string]string{"n": e.sql(`t."n" + s."n"`)}})
	e.load(m)
	e.replace("s", row{1, 2, 5})
	drifts(e, m, []string{"differing id=1"}, incremental.Repair())
	e.want("t", "", "1 2 15")
}

func reconcileKnowsWhatEndsAHistory(e *env) {
	e.create("s", []string{"id int", "snapshot int"}, row{1, 1}, row{2, 1}, row{1, 2})
	s := strategy.SCD2{Key: []string{"id"}, Time: "snapshot", CloseMissing: true}
	e.load(tableModel(e, s))
	drifts(e, tableModel(e, s), nil)

	s.CloseMissing = false
	e.replace("s", row{3, 3})
	d, err := e.runner.Reconcile(e.Context(), tableModel(e, s), incremental.Repair())
	e.check(err)
	equal(e, "the extra keys, which stay", d.Extra.Keys, []string{"id=1"})
	equal(e, "whether all was repaired", d.Repaired, false)
}

func anotherScopesRowHidesNoDelete(e *env) {
	e.create("s", []string{"shop int", "id int"}, row{1, 1}, row{1, 2})
	m := tableModel(e, strategy.Merge{Key: []string{"id"}, DeleteMissing: true})
	m.Scope, m.Quarantine = map[string]watermark.Value{"shop": watermark.Int(1)}, e.table("bad")
	e.load(m)
	e.replace("s", row{2, 1}, row{1, 2})
	drifts(e, m, []string{"extra id=1"})
	e.loads(m, counts{Unchanged: 1, Rejected: 1, Removed: 1})
}
