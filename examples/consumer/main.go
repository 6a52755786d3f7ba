// Consumer applies a change stream to a table. Its offset commits in the same
// transaction as the rows, so a crash can neither skip a message nor lose its place.
package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"

	_ "modernc.org/sqlite"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
)

type change struct {
	Account string `db:"account"`
	Version int64  `db:"version"`
	Plan    string `db:"plan"`
	Deleted bool   `db:"deleted"`
}

// topic stands in for one partition of a broker. An offset is an index.
var topic = []change{
	{Account: "ada", Version: 1, Plan: "free"},
	{Account: "bob", Version: 1, Plan: "free"},
	{Account: "ada", Version: 3, Plan: "team"},

	{Account: "ada", Version: 2, Plan: "pro"}, // out of order
	{Account: "bob", Version: 2, Deleted: true},
	{Account: "cyd", Version: 1, Plan: "pro"},

	{Account: "bob", Version: 1, Plan: "free"}, // sent twice, and after its delete
}

const batchSize = 3

func accounts(batch []change) incremental.Model {
	return incremental.Model{
		Target: incremental.Table{Name: "accounts"},
		Source: incremental.Slice(batch),
		Omit:   []string{"deleted"},
		Strategy: strategy.Merge{
			Key:       []string{"account"},
			Revision:  revision.Greatest("version"),
			Tombstone: revision.Tombstone{Column: "deleted"},
		},
	}
}

var errCrash = errors.New("crashed before the commit")

// consume applies the batch at the stored offset, and reports whether more is waiting.
func consume(ctx context.Context, db *sql.DB, runner *incremental.Runner, crash bool) (more bool, err error) {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return false, err
	}
	defer tx.Rollback() //nolint:errcheck // it fails after a commit

	var from int
	if err := tx.QueryRowContext(ctx, `SELECT next FROM offsets`).Scan(&from); err != nil {
		return false, err
	}
	to := min(from+batchSize, len(topic))
	report, err := runner.RunTx(ctx, tx, accounts(topic[from:to]))
	if err != nil {
		return false, err
	}
	if _, err := tx.ExecContext(ctx, `UPDATE offsets SET next = ?`, to); err != nil {
		return false, err
	}
	fmt.Printf("offsets [%d, %d): %v\n", from, to, report.Counts)
	if crash {
		return true, errCrash
	}
	return to < len(topic), tx.Commit()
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

	if _, err := db.ExecContext(ctx, `CREATE TABLE offsets AS SELECT 0 AS next`); err != nil {
		return err
	}
	runner, err := incremental.New(db, incremental.Config{Dialect: dialect.SQLite()})
	if err != nil {
		return err
	}
	for poll, more := 1, true; more; poll++ {
		if more, err = consume(ctx, db, runner, poll == 2); errors.Is(err, errCrash) {
			fmt.Println(err)
		} else if err != nil {
			return err
		}
	}

	var plans string
	if err := db.QueryRowContext(ctx, `SELECT group_concat(account || ' ' || plan, ', ' ORDER BY account) FROM accounts`).Scan(&plans); err != nil {
		return err
	}
	fmt.Println("accounts:", plans)
	return nil
}
