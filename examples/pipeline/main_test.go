package main

import (
	"database/sql"
	"testing"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementaltest"
)

func TestFollowersEqualTheirRebuilds(t *testing.T) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	db.SetMaxOpenConns(1)

	type line struct {
		ID       int    `db:"line_id"`
		Customer int    `db:"customer"`
		Day      string `db:"day"`
		Product  int    `db:"product_id"`
		Amount   int    `db:"amount"`
	}
	type product struct {
		ID       int    `db:"product_id"`
		Category string `db:"category"`
	}
	incrementaltest.Follows(t, db, incremental.Config{Dialect: dialect.SQLite()}, followers,
		incrementaltest.InputOf(lines.Target, []line{
			{1, 1, "2026-01-01", 1, 10},
			{2, 1, "2026-01-02", 1, 20},
			{2, 2, "2026-01-04", 2, 20},
			{3, 1, "2026-01-03", 2, 30},
		}, "line_id"),
		incrementaltest.InputOf(products.Target, []product{{1, "toys"}, {2, "toys"}, {2, "books"}}, "product_id"),
	)
}

func Example() {
	main()
	// Output:
	// == First load
	// sales     everything  90 candidates: 90 inserted
	// daily     everything  90 candidates: 90 inserted
	// running   everything  90 candidates: 90 inserted
	// spread    everything  630 candidates: 630 inserted
	// rolling   everything  460 candidates: 460 inserted
	// sessions  everything  45 candidates: 45 inserted
	//
	// == A new line
	// sales     slices      1 candidate: 1 inserted
	// daily     slices      1 candidate: 1 inserted
	// running   slices      19 candidates: 1 inserted, 18 unchanged
	// spread    slices      7 candidates: 7 inserted
	// rolling   slices      7 candidates: 4 inserted, 3 updated
	// sessions  slices      5 candidates: 5 inserted; 5 removed
	//
	// == A product moves to a new category
	// sales     slices      9 candidates: 9 updated
	// daily     slices      9 candidates: 9 inserted; 9 removed
	// running   slices      18 candidates: 9 inserted, 9 updated; 9 removed
	// spread    slices      63 candidates: 63 inserted; 63 removed
	// rolling   slices      97 candidates: 63 inserted, 34 updated; 29 removed
	// sessions  nothing     0 candidates
	//
	// == January is restated, with one line less
	// sales     slices      0 candidates; 1 removed
	// daily     slices      0 candidates; 1 removed
	// running   slices      17 candidates: 17 updated; 1 removed
	// spread    slices      0 candidates; 7 removed
	// rolling   slices      2 candidates: 2 updated; 5 removed
	// sessions  slices      5 candidates: 5 inserted; 5 removed
	//
	// flowchart LR
	//   m0["lines<br/>1 candidate: 1 inserted; 1 removed"]
	//   m1["products<br/>10 candidates: 10 unchanged"]
	//   m2["sales<br/>0 candidates; 1 removed"]
	//   m3["daily<br/>0 candidates; 1 removed"]
	//   m4["running<br/>17 candidates: 17 updated; 1 removed"]
	//   m5["spread<br/>0 candidates; 7 removed"]
	//   m6["rolling<br/>2 candidates: 2 updated; 5 removed"]
	//   m7["sessions<br/>5 candidates: 5 inserted; 5 removed"]
	//   m0 -->|"line_id"| m2
	//   m1 -->|"product_id"| m2
	//   m2 -->|"day, category"| m3
	//   m3 -->|"category"| m4
	//   m3 -->|"day, category"| m5
	//   m5 -->|"last_day, category"| m6
	//   m0 -->|"customer"| m7
}
