// Strategy runs a strategy of its own, written with exported names only, on
// embedded SQLite. The runner gives it selection, locking, quarantine and reports.
package main

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/jmoiron/sqlx"
	_ "modernc.org/sqlite"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/watermark"
)

var records = incremental.Model{
	Target:     incremental.Table{Name: "records"},
	Source:     incremental.Query(`SELECT seq, game, player, points FROM results`),
	Select:     watermark.HighWater{Column: "seq"},
	Strategy:   Records{Key: []string{"game"}, Score: "points"},
	Quarantine: incremental.Table{Name: "bad_results"},
}

// Each step changes the source, and is followed by a run.
var steps = []string{
	`CREATE TABLE results (seq INTEGER, game TEXT, player TEXT, points INTEGER);
	 INSERT INTO results VALUES (1, 'darts', 'Ana', 120), (2, 'darts', 'Bo', 140), (3, 'pinball', 'Cy', 900), (4, 'quoits', 'Ana', 21)`,
	`INSERT INTO results VALUES (5, 'darts', 'Cy', 180), (6, 'pinball', 'Bo', 700), (7, 'bowls', 'Bo', NULL)`,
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
		if _, err := db.ExecContext(ctx, step); err != nil {
			return err
		}
		report, err := runner.Run(ctx, records)
		if err != nil {
			return err
		}
		var best []string
		if err := db.SelectContext(ctx, &best, `SELECT game || ': ' || player || ' ' || points FROM records ORDER BY game`); err != nil {
			return err
		}
		fmt.Printf("%v\n%s\n\n", report, strings.Join(best, ", "))
	}
	return nil
}
