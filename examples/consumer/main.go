// Consumer applies JSON change events to their tables. Its offset commits in the same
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
)

const batchSize = 4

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
	fmt.Printf("offsets [%d, %d)\n", from, to)
	if err := apply(ctx, runner, tx, topic[from:to]); err != nil {
		return false, err
	}
	if _, err := tx.ExecContext(ctx, `UPDATE offsets SET next = ?`, to); err != nil {
		return false, err
	}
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

	var notes, tags string
	if err := db.QueryRowContext(ctx, `SELECT
		(SELECT group_concat(title || ': ' || body) FROM notes), (SELECT group_concat(name || ': ' || colour) FROM tags)`).Scan(&notes, &tags); err != nil {
		return err
	}
	fmt.Printf("notes: [%s], tags: [%s]\n", notes, tags)
	return nil
}
