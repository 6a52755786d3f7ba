package engines

import (
	"database/sql"
	"testing"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementaltest"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func TestPostgresTestKit(t *testing.T) {
	testKit(t, dialect.Postgres(), postgres(t, "pgx", "INCREMENTAL_POSTGRES_DSN", ""))
}

func TestMySQLTestKit(t *testing.T) {
	testKit(t, dialect.MySQL(), mysql(t, "INCREMENTAL_MYSQL_DSN", "parseTime=true"))
}

// testKit uses, on a server, the helpers whose own tests run on SQLite.
func testKit(t *testing.T, d dialect.Dialect, open opener) {
	where := open(t)
	db, err := sql.Open(where.Driver, where.DSN)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()

	type event struct {
		ID       int64     `db:"id"`
		Happened time.Time `db:"happened"`
		Note     *string   `db:"note"`
		Arrival  int       `db:"arrival"`
	}
	first := time.Date(2025, time.March, 1, 9, 0, 0, 123456000, time.FixedZone("", 3600))
	rows := []event{{ID: 1, Happened: first}, {ID: 1, Happened: first.Add(time.Hour), Note: new("it's")}, {ID: 2, Happened: first}}
	events := incremental.Table{Schema: where.Schema, Name: "events"}
	incrementaltest.Converges(t, db, incremental.Config{Dialect: d}, incremental.Model{
		Target:   events.Named("latest"),
		Source:   incremental.Query("SELECT * FROM " + dialect.For(d).Table(events)),
		Select:   watermark.HighWater{Column: "arrival"},
		Strategy: strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("happened")},
	}, incrementaltest.Sample[event]{Table: events, Rows: rows, Stamp: func(e *event, n int) { e.Arrival = n }, Orders: 3})

	incrementaltest.Seed(t, db, d, events, rows)
	incrementaltest.Equal(t, db, d, events, rows)
}
