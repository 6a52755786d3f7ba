// Quickstart keeps a table of loans up to date from a log of changes, on
// embedded SQLite. It needs no server and no cgo.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/jmoiron/sqlx"
	_ "modernc.org/sqlite"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

var loans = incremental.Model{
	Target: incremental.Table{Name: "loans"},
	Source: incremental.Query(`SELECT loan_id, status, updated_seq, op FROM loan_changes`),

	// Which rows to read: those at or past the mark, less 5 for late arrivals.
	Select: watermark.HighWater{Column: "updated_seq", Lookback: watermark.Units(5)},

	// How the table changes, and which version of a row wins.
	Strategy: strategy.Merge{
		Key:       []string{"loan_id"},
		Revision:  revision.Greatest("updated_seq"),
		Tombstone: revision.Tombstone{Column: "op", Value: "D"},
	},
	Omit: []string{"op"},
}

// Each step changes the source, and is followed by a run.
var steps = []struct{ title, sql string }{
	{"First load", `
		CREATE TABLE loan_changes (loan_id TEXT, status TEXT, updated_seq INTEGER, op TEXT);
		INSERT INTO loan_changes VALUES
			('L1', 'out',      80, 'I'),
			('L2', 'out',      85, 'I'),
			('L3', 'out',      90, 'I'),
			('L4', 'returned', 100, 'I')`},
	{"An update, a late correction, a stale replay and a delete", `
		DELETE FROM loan_changes;
		INSERT INTO loan_changes VALUES
			('L1', 'returned', 101, 'U'), -- the update
			('L2', 'renewed',   98, 'U'), -- below the mark, and within the lookback
			('L4', 'out',       97, 'U'), -- older than the row that is stored
			('L3', NULL,       102, 'D')`},
	{"A rerun changes nothing", ""},
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	db, err := sqlx.Open("sqlite", ":memory:")
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1) // each connection would have a memory database of its own

	runner, err := incremental.New(db.DB, incremental.Config{Dialect: dialect.SQLite()})
	if err != nil {
		return err
	}
	for _, step := range steps {
		if _, err := db.ExecContext(ctx, step.sql); err != nil {
			return err
		}
		report, err := runner.Run(ctx, loans)
		if err != nil {
			return err
		}
		fmt.Printf("== %s\n%v\n\n", step.title, report)
		if err := printLoans(ctx, db); err != nil {
			return err
		}
	}
	return nil
}

func printLoans(ctx context.Context, db *sqlx.DB) error {
	var rows []struct {
		ID     string `db:"loan_id"`
		Status string `db:"status"`
		Seq    int64  `db:"updated_seq"`
	}
	if err := db.SelectContext(ctx, &rows, `SELECT * FROM loans ORDER BY loan_id`); err != nil {
		return err
	}
	const line = "  %-8v %-9v %v\n"
	fmt.Printf(line, "loan_id", "status", "updated_seq")
	for _, r := range rows {
		fmt.Printf(line, r.ID, r.Status, r.Seq)
	}
	fmt.Println()
	return nil
}
