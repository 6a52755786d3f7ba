package incrementaltest_test

import (
	"database/sql"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"
	_ "modernc.org/sqlite"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementaltest"
	"github.com/incremental/incremental/strategy"
)

var (
	sqlite         = dialect.SQLite()
	source, target = incremental.Table{Name: "source"}, incremental.Table{Name: "target"}
)

func open(t *testing.T, statements ...string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", ":memory:")
	check(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { check(t, db.Close()) })
	for _, statement := range statements {
		_, err := db.Exec(statement)
		check(t, err)
	}
	return db
}

func scalar(t *testing.T, db *sql.DB, query string) (text string) {
	t.Helper()
	check(t, db.QueryRow(query).Scan(&text))
	return text
}

type loan struct {
	ID     int64     `db:"id"`
	Reader *string   `db:"reader"`
	Due    time.Time `db:"due"`
	Fine   float64   `db:"fine"`
	note   string
}

func TestSeedCreatesATableAndAddsToIt(t *testing.T) {
	db := open(t)
	incrementaltest.Seed(t, db, sqlite, source, []loan{})
	incrementaltest.Seed(t, db, sqlite, source, []loan{{ID: 1, Reader: new("o'hara"), Due: march, note: "not a column"}})
	incrementaltest.Seed(t, db, sqlite, source, []*loan{{ID: 2, Due: march.In(time.FixedZone("", 3600)), Fine: 1.5}})
	got := scalar(t, db, `SELECT group_concat(id || ' ' || quote(reader) || ' ' || due || ' ' || fine, '; ') FROM source`)
	if want := "1 'o''hara' 2026-03-01 00:00:00 0.0; 2 NULL 2026-03-01 00:00:00 1.5"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if tables := scalar(t, db, `SELECT group_concat(name) FROM sqlite_master`); tables != "source" {
		t.Errorf("the database holds %s", tables)
	}
}

func TestSeedFailsWholeOnABadRow(t *testing.T) {
	db := open(t, `CREATE TABLE source (id INTEGER PRIMARY KEY, reader TEXT, due TIMESTAMP, fine REAL)`)
	rows := make([]loan, 500)
	for i := range rows {
		rows[i].ID = int64(i % 499)
	}
	fails(t, func(t testing.TB) { incrementaltest.Seed(t, db, sqlite, source, rows) }, "Seed source", "UNIQUE")
	if n := scalar(t, db, `SELECT COUNT(*) FROM source`); n != "0" {
		t.Errorf("%s rows stayed", n)
	}
	fails(t, func(t testing.TB) { incrementaltest.Seed(t, db, sqlite, source, []int{1}) }, "a row is a struct")
	fails(t, func(t testing.TB) { incrementaltest.Seed(t, db, sqlite, source, []struct{ Shelf int }{{1}}) }, "shelf")
	fails(t, func(t testing.TB) { incrementaltest.Seed(t, nil, sqlite, source, rows) }, "give a database")
}

func TestEqualComparesRowsInAnyOrder(t *testing.T) {
	db := open(t, `CREATE TABLE target (ID INTEGER, reader TEXT, due TIMESTAMP, fine REAL, shelf TEXT)`,
		`INSERT INTO target VALUES (1, 'ada', '2026-03-01 00:00:00', 0, 'a'), (2, NULL, '2026-03-01T01:00:00+01:00', 0.3, 'b'), (1, 'ada', '2026-03-01 00:00:00', 0, 'c')`)
	ada, unread := loan{ID: 1, Reader: new("ada"), Due: march}, loan{ID: 2, Due: march, Fine: 0.3}
	equal := func(want ...loan) func(testing.TB) {
		return func(t testing.TB) { incrementaltest.Equal(t, db, sqlite, target, want) }
	}
	equal(unread, ada, ada)(t)

	near := unread
	near.Fine = 0.3001
	incrementaltest.Equal(t, db, sqlite, target, []loan{ada, near, ada}, cmpopts.EquateApprox(0, 0.01))
	if said := fails(t, equal(ada, near, ada), "the rows of target differ (-want +got)", "- Fine: 0.3001", "+ Fine: 0.3"); strings.Contains(said, "ada") {
		t.Errorf("the diff shows rows that match:\n%s", said)
	}
	fails(t, equal(ada, unread), "+", "ada")
	fails(t, equal(ada, ada, ada, unread), "ada")
	fails(t, equal(), "ada")
}

func TestEqualFailsOnWhatIsNotThere(t *testing.T) {
	db := open(t, `CREATE TABLE target (id INTEGER)`)
	incrementaltest.Equal[struct{ ID int }](t, db, sqlite, target, nil)
	fails(t, func(t testing.TB) { incrementaltest.Equal[loan](t, db, sqlite, source, nil) }, "no such table")
	fails(t, func(t testing.TB) { incrementaltest.Equal[loan](t, db, sqlite, target, nil) }, `"reader" does not name`)
	fails(t, func(t testing.TB) { incrementaltest.Equal[loan](t, db, nil, target, nil) }, "its dialect")
}

// lineSpy finds the file that package testing would name in a failure: that of
// the first caller that has not called Helper.
type lineSpy struct {
	testing.TB
	helpers map[string]bool
	file    string
}

func (s *lineSpy) Helper() {
	pc, _, _, _ := runtime.Caller(1)
	s.helpers[runtime.FuncForPC(pc).Name()] = true
}

func (s *lineSpy) Errorf(string, ...any) { s.findCaller() }
func (s *lineSpy) Fatalf(string, ...any) { s.findCaller() }

func (s *lineSpy) findCaller() {
	for depth := 2; ; depth++ {
		if pc, file, _, ok := runtime.Caller(depth); !ok || !s.helpers[runtime.FuncForPC(pc).Name()] {
			s.file = filepath.Base(file)
			return
		}
	}
}

func TestFailuresAreReportedAtTheCallersLine(t *testing.T) {
	db := open(t, `CREATE TABLE target (id INTEGER)`)
	seed, equal := &lineSpy{TB: t, helpers: map[string]bool{}}, &lineSpy{TB: t, helpers: map[string]bool{}}
	incrementaltest.Seed(seed, db, sqlite, target, []int{1})
	incrementaltest.Equal(equal, db, sqlite, target, []struct{ ID int }{{1}})
	if seed.file != "table_test.go" || equal.file != "table_test.go" {
		t.Errorf("Seed failed in %q and Equal in %q, want both in this file", seed.file, equal.file)
	}
}

func TestClockGivesRunsTheirTime(t *testing.T) {
	db, clock := open(t), incrementaltest.NewClock(march)
	runner, err := incremental.New(db, incremental.Config{Dialect: sqlite, Clock: clock.Now})
	check(t, err)
	for _, fine := range []float64{1, 2} {
		_, err := runner.Run(t.Context(), incremental.Model{Target: target, Source: incremental.Slice([]loan{{Fine: fine}}), Strategy: strategy.SCD2{Key: id}})
		check(t, err)
		clock.Advance(time.Hour)
	}
	type version struct {
		Fine float64
		From time.Time `db:"_valid_from"`
	}
	incrementaltest.Equal(t, db, sqlite, target, []version{{1, march}, {2, march.Add(time.Hour)}})
}
