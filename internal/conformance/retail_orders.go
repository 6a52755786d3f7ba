package conformance

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/incremental/incremental/internal/retail"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func retailOrdersEndAtTheirLastDelivery(e *env) {
	dir := os.Getenv(retail.DirVariable)
	if dir == "" {
		e.Skipf("set %s to the folder of the retail data set", retail.DirVariable)
	}
	orders, err := retail.Read(dir, retail.Orders)
	e.check(err)
	days, err := orders.Days("_loaded_at")
	e.check(err)

	// Every day is a run of its own where runs are cheapest.
	daysPerRun := 30
	switch traits := e.q.Traits; {
	case e.slow():
		daysPerRun = len(days)/2 + 1
	case full() || traits.Dynamic || traits.Lateral && traits.Savepoints:
		daysPerRun = 1
	}
	e.create("s", orders.Definitions())
	columns := e.columns("s")
	m := modelOf(e, strategy.Merge{Key: []string{"order_id"}, Revision: revision.Greatest("_loaded_at")})
	m.Select = watermark.HighWater{Column: "_loaded_at"}

	id, arrival := slices.Index(orders.Columns, "order_id"), slices.Index(orders.Columns, "_loaded_at")
	latest := map[any]row{}
	for delivery := range slices.Chunk(days, daysPerRun) {
		var rows []row
		known := len(latest)
		for _, r := range slices.Concat(delivery...) {
			rows = append(rows, r)
			if old := latest[r[id]]; old == nil || fmt.Sprint(old[arrival]) < fmt.Sprint(r[arrival]) {
				latest[r[id]] = r
			}
		}
		e.insertInto("s", columns, rows)
		equal(e, "the new orders", e.load(m).Counts.Inserted, int64(len(latest)-known))
		if again := e.load(m).Counts; again.Unchanged == 0 || again.Unchanged != again.Candidates {
			e.Fatalf("a second run gave %v", again)
		}
	}
	equal(e, "the number of orders", len(latest), 1200)
	e.create("expected", orders.Definitions(), slices.Collect(maps.Values(latest))...)
	e.want("t", "", e.rows("expected")...)
}
