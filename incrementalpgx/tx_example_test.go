package incrementalpgx_test

import (
	"context"
	"database/sql"
	"log"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementalpgx"
	"github.com/incremental/incremental/strategy"
)

func ExampleWithTx() {
	ctx := context.Background()
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	runner, err := incremental.New(stdlib.OpenDBFromPool(pool), incremental.Config{Dialect: dialect.Postgres()})
	if err != nil {
		log.Fatal(err)
	}
	model := incremental.Model{
		Target:   incremental.Table{Name: "loans"},
		Source:   incremental.Query("SELECT * FROM loan_changes"),
		Strategy: strategy.Merge{Key: []string{"id"}},
	}

	// The load and the offset commit together, or not at all.
	err = pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "UPDATE offsets SET position = 42"); err != nil {
			return err
		}
		return incrementalpgx.WithTx(ctx, tx, func(sqlTx *sql.Tx) error {
			_, err := runner.RunTx(ctx, sqlTx, model)
			return err
		})
	})
	if err != nil {
		log.Fatal(err)
	}
}
