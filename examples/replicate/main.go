// Command replicate keeps a copy of an application's database. Its tables are read from one
// snapshot, a load that is cut short resumes, and deleted rows are found by their keys.
package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"

	_ "modernc.org/sqlite"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// tables has each table before those that refer to it.
var tables = []string{"customers", "orders"}

// copyOf returns the model that copies a table, as a transaction of the application sees it.
func copyOf(snapshot *sql.Tx, name string) incremental.Model {
	table := incremental.Table{Name: name}
	return incremental.Model{
		Target:   table,
		Source:   incremental.RemoteTx(snapshot, dialect.SQLite(), incremental.Query("SELECT * FROM "+name)).TypesOf(table),
		Select:   watermark.HighWater{Column: "version", Batch: 1000},
		Strategy: strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("version")},
	}
}

// replicate brings the runner's database level with the application's.
func replicate(ctx context.Context, app *sql.DB, runner *incremental.Runner) error {
	snapshot, err := app.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer snapshot.Rollback() //nolint:errcheck // it has written nothing

	for _, name := range tables {
		report, err := runner.Run(ctx, copyOf(snapshot, name))
		if err != nil {
			return err
		}
		fmt.Printf("%s: %v\n", name, report.Counts)
	}
	// A deleted row has no version, so only a comparison finds it. Children go first.
	for _, name := range slices.Backward(tables) {
		drift, err := runner.Reconcile(ctx, copyOf(snapshot, name), incremental.KeysOnly(), incremental.Repair())
		if err != nil {
			return err
		}
		if drift.Extra.Count > 0 {
			fmt.Printf("%s: removed %v\n", name, drift.Extra.Keys)
		}
	}
	return nil
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	folder, err := os.MkdirTemp("", "replicate")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	app, err := open(ctx, folder, "shop", shop)
	if err != nil {
		return err
	}
	defer app.Close()
	replica, err := open(ctx, folder, "replica", "")
	if err != nil {
		return err
	}
	defer replica.Close()

	first, interrupt := context.WithCancel(ctx)
	defer interrupt()
	runner, err := incremental.New(replica, incremental.Config{
		Dialect: dialect.SQLite(),
		OnProgress: func(p incremental.Progress) {
			if p.Step == "done" && p.Rows >= 2000 && first.Err() == nil {
				fmt.Printf("%s: interrupted after %d rows\n", p.Target.Name, p.Rows)
				interrupt()
			}
		},
	})
	if err != nil {
		return err
	}
	if err := replicate(first, app, runner); !errors.Is(err, context.Canceled) {
		return errors.Join(errors.New("the first load was not interrupted"), err)
	}

	fmt.Println("-- the next run resumes")
	if err := replicate(ctx, app, runner); err != nil {
		return err
	}

	fmt.Println("-- an order changes, and another is deleted")
	if _, err := app.ExecContext(ctx, changes); err != nil {
		return err
	}
	if err := replicate(ctx, app, runner); err != nil {
		return err
	}
	return errors.Join(describe(ctx, "shop", app), describe(ctx, "replica", replica))
}
