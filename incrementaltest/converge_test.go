package incrementaltest_test

import (
	"strings"
	"testing"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/incrementaltest"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

type event struct {
	ID       int       `db:"id"`
	Happened time.Time `db:"happened"`
	Status   string    `db:"status"`
	Arrival  int       `db:"arrival"`
}

type sample = incrementaltest.Sample[event]

var (
	config = incremental.Config{Dialect: sqlite, Clock: incrementaltest.NewClock(march.AddDate(0, 1, 0)).Now}
	latest = strategy.Merge{Key: id, Revision: revision.Greatest("happened"), Tombstone: revision.Tombstone{Column: "status", Value: "lost"}}
)

func events() sample {
	s := sample{Table: source, Stamp: func(e *event, n int) { e.Arrival = n }}
	for i, status := range []string{"out", "out", "out", "renewed", "lost", "returned"} {
		s.Rows = append(s.Rows, event{ID: i%3 + 1, Happened: march.AddDate(0, 0, i), Status: status})
	}
	return s
}

func markedOn(column string, s strategy.Strategy) incremental.Model {
	return incremental.Model{Target: target, Source: incremental.Query(`SELECT * FROM source`), Select: watermark.HighWater{Column: column}, Strategy: s}
}

func converges(t *testing.T, m incremental.Model, s sample) func(testing.TB) {
	db := open(t)
	return func(t testing.TB) { incrementaltest.Converges(t, db, config, m, s) }
}

func TestConvergesPassesSoundModels(t *testing.T) {
	s := events()
	s.Orders = 8
	db := open(t)
	incrementaltest.Converges(t, db, config, markedOn("arrival", latest), s)
	if n := scalar(t, db, `SELECT (SELECT COUNT(*) FROM source) + (SELECT COUNT(*) FROM target)`); n != "0" {
		t.Errorf("%s rows were left", n)
	}
	converges(t, markedOn("arrival", strategy.Append{}), s)(t)
	converges(t, markedOn("arrival", strategy.SCD2{Key: id, Time: "happened", Compare: []string{"status"}}), s)(t)

	s.Table = incremental.Table{}
	converges(t, incremental.Model{Target: target, Strategy: latest}, s)(t)
}

func TestConvergesCatchesAMarkOnEventTime(t *testing.T) {
	said := fails(t, converges(t, markedOn("happened", latest), events()), "target differs from a rebuild", "(-rebuilt +loaded)")
	// The least that shows it is one row that arrives after a later one.
	var batches []string
	for line := range strings.Lines(said) {
		if strings.HasPrefix(line, "  batch ") {
			batches = append(batches, line)
		}
	}
	happened := func(line string) string { return strings.Fields(line)[3] }
	if len(batches) != 2 || !strings.Contains(batches[1], "batch 2:") || happened(batches[0]) <= happened(batches[1]) {
		t.Errorf("the order is not the smallest:\n%s", said)
	}
}

func TestConvergesCatchesALookbackThatIsTooShort(t *testing.T) {
	m, s := markedOn("happened", latest), events()
	s.Orders = 8
	m.Select = watermark.HighWater{Column: "happened", Lookback: watermark.Duration(5 * 24 * time.Hour)}
	converges(t, m, s)(t)
	m.Select = watermark.HighWater{Column: "happened", Lookback: watermark.Duration(4 * 24 * time.Hour)}
	s.Rows = []event{s.Rows[0], s.Rows[1], s.Rows[5]}
	fails(t, converges(t, m, s), "batch 1: id=3 happened=2026-03-06T00:00:00Z status='returned' arrival=1 batch 2: id=1 happened=2026-03-01T00:00:00Z")
}

func TestConvergesCatchesARerunThatAddsRows(t *testing.T) {
	m := markedOn("", strategy.Append{})
	m.Select = nil
	if said := fails(t, converges(t, m, events()), "not safe to rerun", "after batch 1"); strings.Count(said, "  batch ") != 1 {
		t.Errorf("one row would show it:\n%s", said)
	}
}

func TestConvergesCatchesARunThatFails(t *testing.T) {
	said := fails(t, converges(t, markedOn("arrival", strategy.Merge{Key: id}), events()), "fails to load", "invalid rows")
	if strings.Count(said, "  batch 1") != 2 || strings.Contains(said, "batch 2") {
		t.Errorf("two rows of a key in one batch would show it:\n%s", said)
	}
}

func TestConvergesIgnoresColumnsOnRequest(t *testing.T) {
	keepsFirst := latest
	keepsFirst.Preserve = []string{"arrival"}
	m, s := markedOn("arrival", keepsFirst), events()
	s.Orders = 4
	fails(t, converges(t, m, s), "differs from a rebuild")
	s.Ignore = []string{"arrival"}
	converges(t, m, s)(t)
	s.Ignore = []string{"absent"}
	fails(t, converges(t, m, s), "Sample.Ignore")
	s.Ignore = []string{"id", "happened", "status", "arrival"}
	fails(t, converges(t, m, s), "no column is left")
}

func TestConvergesRefusesToLoseRows(t *testing.T) {
	for _, table := range []incremental.Table{source, target} {
		db, kept := open(t), events().Rows
		incrementaltest.Seed(t, db, sqlite, table, kept)
		fails(t, func(t testing.TB) { incrementaltest.Converges(t, db, config, markedOn("arrival", latest), events()) }, table.Name+" has rows")
		incrementaltest.Equal(t, db, sqlite, table, kept)
	}
}

func TestConvergesRefusesToCheckNothing(t *testing.T) {
	m, s := markedOn("arrival", latest), events()
	fails(t, converges(t, m, sample{Table: source}), "Sample.Rows")
	s.Orders = -1
	fails(t, converges(t, m, s), "Sample.Orders")

	m.Source, s.Orders = incremental.Query(`SELECT * FROM source WHERE id < 0`), 1
	fails(t, converges(t, m, s), "no order left a row")
}
