package main

import (
	"database/sql"
	"testing"
	"time"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementaltest"
)

type scan struct {
	Parcel    string    `db:"parcel"`
	Depot     string    `db:"depot"`
	ScannedAt time.Time `db:"scanned_at"`
	Arrival   int       `db:"arrival"`
}

var (
	scans  = incremental.Table{Name: "scans"}
	sqlite = dialect.SQLite()
	config = incremental.Config{Dialect: sqlite, Clock: incrementaltest.NewClock(at(23)).Now}
)

func at(hour int) time.Time { return time.Date(2025, time.March, 1, hour, 0, 0, 0, time.UTC) }

func TestALateScanDoesNotMoveAParcelBack(t *testing.T) {
	db := open(t)
	incrementaltest.Seed(t, db, sqlite, scans, []scan{{"P1", "York", at(12), 1}, {"P2", "Hull", at(9), 2}})
	tracks(t, db, config, "2 new, 0 moved, 0 late")

	incrementaltest.Seed(t, db, sqlite, scans, []scan{{"P1", "Leeds", at(8), 3}, {"P2", "York", at(10), 4}, {"P3", "test", at(11), 5}})
	tracks(t, db, config, "0 new, 1 moved, 1 late")

	type location struct{ Parcel, Depot string }
	incrementaltest.Equal(t, db, sqlite, parcels.Target, []location{{"P1", "York"}, {"P2", "York"}})
}

// This fails if the model's mark is put on scanned_at.
func TestScansMayArriveInAnyOrder(t *testing.T) {
	incrementaltest.Converges(t, open(t), config, parcels, incrementaltest.Sample[scan]{
		Table: scans,
		Rows: []scan{
			{Parcel: "P1", Depot: "Leeds", ScannedAt: at(8)},
			{Parcel: "P1", Depot: "York", ScannedAt: at(12)},
			{Parcel: "P2", Depot: "Hull", ScannedAt: at(9)},
		},
		Stamp: func(s *scan, n int) { s.Arrival = n },
	})
}

// What the caller makes of an outcome needs no database, nor any of the library's SQL.
func TestTheOperatorIsToldTheOutcome(t *testing.T) {
	db, mock, err := sqlmock.New()
	if err != nil {
		t.Fatal(err)
	}
	call := incrementaltest.Call{
		Config: incremental.Config{Dialect: dialect.Postgres()},
		Model:  parcels,
		Columns: dialect.Columns{
			{Name: "parcel", Type: "text"}, {Name: "depot", Type: "text"}, {Name: "scanned_at", Type: "timestamptz"}, {Name: "arrival", Type: "bigint"},
		},
	}
	incrementaltest.ExpectFailure(t, mock, call, incremental.ErrUnknownCommit)
	incrementaltest.ExpectRun(t, mock, call, incremental.Counts{Inserted: 5, Updated: 3, Stale: 1})

	tracks(t, db, call.Config, "will try again")
	tracks(t, db, call.Config, "5 new, 3 moved, 1 late")
	if err := mock.ExpectationsWereMet(); err != nil {
		t.Error(err)
	}
}

func Example() {
	main()
	// Output: 2 new, 0 moved, 0 late
}

func open(t *testing.T) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { db.Close() })
	return db
}

func tracks(t *testing.T, db *sql.DB, config incremental.Config, want string) {
	t.Helper()
	runner, err := incremental.New(db, config)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := track(t.Context(), runner); err != nil || got != want {
		t.Fatalf("got %q and the error %v, want %q", got, err, want)
	}
}
