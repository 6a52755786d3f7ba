// This is a user's program, which .ci/install builds outside the checkout.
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

func main() {
	db, err := sql.Open("sqlite", "loans.db")
	if err != nil {
		log.Fatal(err)
	}
	runner, err := incremental.New(db, incremental.Config{Dialect: dialect.SQLite()})
	if err != nil {
		log.Fatal(err)
	}
	for _, change := range []string{
		"CREATE TABLE changes (id INTEGER, seq INTEGER); INSERT INTO changes VALUES (1, 1), (2, 2)",
		"INSERT INTO changes VALUES (1, 3)",
	} {
		if _, err := db.Exec(change); err != nil {
			log.Fatal(err)
		}
		report, err := runner.Run(context.Background(), incremental.Model{
			Target:   incremental.Table{Name: "loans"},
			Source:   incremental.Query("SELECT id, seq FROM changes"),
			Select:   watermark.HighWater{Column: "seq"},
			Strategy: strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("seq")},
		})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %v\n", report.Mode, report.Counts)
	}
}
