// Backfill loads a week of meter readings day by day, on embedded SQLite. It
// shows its progress, fails on a bad row part-way, and resumes from that day.
package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"strings"
	"time"

	_ "modernc.org/sqlite"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

var readings = incremental.Model{
	Target:   incremental.Table{Name: "readings"},
	Source:   incremental.Query(`SELECT read_at, kwh FROM raw_readings`),
	Select:   watermark.Intervals{Column: "read_at", Grain: watermark.Day, Begin: march(1)},
	Strategy: strategy.TimeInterval{Column: "read_at"},
	Checks:   []incremental.Check{incremental.NotNull("kwh")},
}

const seed = `
	CREATE TABLE raw_readings (read_at TIMESTAMP, kwh INTEGER);
	INSERT INTO raw_readings VALUES
		('2026-03-01 08:00:00', 11),
		('2026-03-02 08:00:00', 12),
		('2026-03-03 08:00:00', 13),
		('2026-03-04 08:00:00', NULL), -- the bad row
		('2026-03-05 08:00:00', 15),
		('2026-03-06 08:00:00', 16),
		('2026-03-07 08:00:00', 17)`

func march(day int) time.Time { return time.Date(2026, time.March, day, 0, 0, 0, 0, time.UTC) }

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
	runner, err := incremental.New(db, incremental.Config{
		Dialect:    dialect.SQLite(),
		Clock:      func() time.Time { return march(7).Add(12 * time.Hour) },
		OnProgress: showProgress,
	})
	if err != nil {
		return err
	}

	for _, step := range []struct {
		title, sql string
		options    []incremental.Option
	}{
		{title: "Catch up, until a check fails", sql: seed},
		{title: "Correct the row, and resume", sql: `UPDATE raw_readings SET kwh = 14 WHERE kwh IS NULL`},
		{
			title: "Restate two finished days", sql: `UPDATE raw_readings SET kwh = 10 WHERE kwh = 12`,
			options: []incremental.Option{incremental.Window(watermark.Time(march(2)), watermark.Time(march(4)))},
		},
	} {
		fmt.Printf("\n== %s\n", step.title)
		if _, err := db.ExecContext(ctx, step.sql); err != nil {
			return err
		}
		if err := load(ctx, runner, step.options); err != nil {
			return err
		}
	}
	return nil
}

// showProgress draws a line after each day's commit.
func showProgress(p incremental.Progress) {
	if p.Step == "done" {
		fmt.Printf("[%s%s] %d of %d days\n", strings.Repeat("#", p.Done), strings.Repeat(".", p.Total-p.Done), p.Done, p.Total)
	}
}

// load makes one run, and says what it leaves undone.
func load(ctx context.Context, runner *incremental.Runner, options []incremental.Option) error {
	switch report, err := runner.Run(ctx, readings, options...); {
	case errors.Is(err, incremental.ErrCheck):
		fmt.Println(err)
	case err != nil:
		return err
	default:
		fmt.Println(report)
	}
	status, err := runner.Status(ctx, readings)
	if err == nil {
		fmt.Println("gaps:", status.Gaps)
	}
	return err
}
