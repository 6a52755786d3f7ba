// Selector runs a selector of its own, written with exported names only, on embedded
// SQLite. The runner answers its probes, and commits its state with the rows.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	_ "modernc.org/sqlite"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
)

var readings = incremental.Model{
	Target:   incremental.Table{Name: "readings"},
	Source:   incremental.Query(`SELECT file, meter, kwh FROM inbox`),
	Select:   Settled{Column: "file"},
	Strategy: strategy.DeleteInsert{Group: []string{"file"}},
}

// Each step changes the source, and is followed by a run.
var steps = []string{
	`CREATE TABLE inbox (file TEXT, meter INTEGER, kwh INTEGER); INSERT INTO inbox VALUES ('monday.csv', 1, 12), ('monday.csv', 2, 9)`,
	`INSERT INTO inbox VALUES ('tuesday.csv', 1, 14)`,
	`INSERT INTO inbox VALUES ('tuesday.csv', 2, 8)`,
	`INSERT INTO inbox VALUES ('wednesday.csv', 1, 11)`,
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
	db.SetMaxOpenConns(1) // each connection would have a memory database of its own

	runner, err := incremental.New(db, incremental.Config{Dialect: dialect.SQLite()})
	if err != nil {
		return err
	}
	for _, step := range steps {
		if _, err := db.ExecContext(ctx, step); err != nil {
			return err
		}
		report, err := runner.Run(ctx, readings)
		if err != nil {
			return err
		}
		fmt.Printf("%s: %v\n", report.Selected, report.Counts)
	}
	return nil
}
