package incrementalpgx_test

import (
	"context"
	"database/sql"
	"log"
	"os"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementalpgx"
	"github.com/incremental/incremental/strategy"
)

func ExampleBulk() {
	db, err := sql.Open("pgx", os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	runner, err := incremental.New(db, incremental.Config{Dialect: dialect.Postgres(), Bulk: incrementalpgx.Bulk})
	if err != nil {
		log.Fatal(err)
	}
	type loan struct{ ID, Days int64 }
	_, err = runner.Run(context.Background(), incremental.Model{
		Target:   incremental.Table{Name: "loans"},
		Source:   incremental.Slice([]loan{{ID: 1, Days: 14}}),
		Strategy: strategy.Merge{Key: []string{"id"}},
	})
	if err != nil {
		log.Fatal(err)
	}
}
