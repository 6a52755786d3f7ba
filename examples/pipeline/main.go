// Pipeline keeps a join, a rollup, a running total, a rolling window and sessions equal to
// their queries while their inputs change, on embedded SQLite.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"time"

	_ "modernc.org/sqlite"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/watermark"
)

// sources has a line a day for 90 days, of 10 products in 5 categories.
const sources = `
	CREATE TABLE raw_lines (line_id INTEGER, customer INTEGER, day DATE, product_id INTEGER, amount INTEGER);
	CREATE TABLE raw_products (product_id INTEGER, category TEXT);
	WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n < 89)
	INSERT INTO raw_lines SELECT n, n / 2 % 9, date('2026-01-01', '+' || n || ' days'), n % 10, 100 FROM numbers;
	INSERT INTO raw_products SELECT DISTINCT product_id, 'category ' || (product_id % 5) FROM raw_lines`

// Each step changes the sources, and is followed by a run of the graph.
var steps = []struct {
	title, sql string
	restate    time.Month
}{
	{title: "First load", sql: sources},
	{title: "A new line", sql: `INSERT INTO raw_lines VALUES (90, 8, '2026-04-01', 1, 250)`},
	{title: "A product moves to a new category", sql: `UPDATE raw_products SET category = 'gifts' WHERE product_id = 3`},
	{title: "January is restated, with one line less", sql: `DELETE FROM raw_lines WHERE line_id = 4`, restate: time.January},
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
	models := append([]incremental.Model{lines, products}, followers...)
	for _, step := range steps {
		if _, err := db.ExecContext(ctx, step.sql); err != nil {
			return err
		}
		if step.restate != 0 {
			month := incremental.Window(watermark.Date(2026, step.restate, 1), watermark.Date(2026, step.restate+1, 1))
			if _, err := runner.Run(ctx, lines, month); err != nil {
				return err
			}
		}
		reports, err := runner.RunAll(ctx, models)
		if err != nil {
			return err
		}
		fmt.Println("==", step.title)
		for _, report := range reports {
			if report.Following != nil {
				fmt.Printf("%-9v %-11s %v\n", report.Target, report.Following.Recomputed, report.Counts)
			}
		}
		fmt.Println()
	}

	drawing, err := runner.Mermaid(ctx, models)
	fmt.Print(drawing)
	return err
}
