// Tested is a pipeline with unit tests. They are the point: see main_test.go.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	_ "modernc.org/sqlite"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// parcels has the last scan of each parcel. Scanners upload late, so the mark is
// on the order of arrival, and the time of the scan only decides which one wins.
var parcels = incremental.Model{
	Target:   incremental.Table{Name: "parcels"},
	Source:   incremental.Query(`SELECT parcel, depot, scanned_at, arrival FROM scans WHERE depot <> 'test'`),
	Select:   watermark.HighWater{Column: "arrival"},
	Strategy: strategy.Merge{Key: []string{"parcel"}, Revision: revision.Greatest("scanned_at")},
}

// track brings the parcels up to date, and returns a line for the operator.
func track(ctx context.Context, runner *incremental.Runner) (string, error) {
	report, err := runner.Run(ctx, parcels)
	switch {
	case incremental.Retryable(err):
		return "will try again", nil
	case err != nil:
		return "", err
	}
	c := report.Counts
	return fmt.Sprintf("%d new, %d moved, %d late", c.Inserted, c.Updated, c.Stale), nil
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1) // each connection would have a database of its own

	if _, err := db.ExecContext(ctx, `
		CREATE TABLE scans (arrival INTEGER PRIMARY KEY, parcel TEXT, depot TEXT, scanned_at TIMESTAMP);
		INSERT INTO scans VALUES (1, 'P1', 'Leeds', '2025-03-01 09:00:00'), (2, 'P2', 'York', '2025-03-01 10:00:00')`); err != nil {
		return err
	}
	runner, err := incremental.New(db, incremental.Config{Dialect: dialect.SQLite()})
	if err != nil {
		return err
	}
	line, err := track(ctx, runner)
	if err != nil {
		return err
	}
	fmt.Println(line)
	return nil
}
