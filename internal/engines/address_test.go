package engines

import (
	"database/sql"
	"testing"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
)

// Deleting the boss rewrites the clerk's row before the clerk's own update.
func TestPostgresUpdatesARowThatAnEarlierWriteMoved(t *testing.T) {
	place := postgres(t, "pgx", "INCREMENTAL_POSTGRES_DSN", "")(t)
	db, err := sql.Open(place.Driver, withOptions(place.DSN, "search_path="+place.Schema))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(`CREATE TABLE staff (id int PRIMARY KEY, title text, boss int REFERENCES staff ON DELETE SET NULL);
		INSERT INTO staff VALUES (1, 'boss', NULL), (2, 'clerk', 1)`); err != nil {
		t.Fatal(err)
	}
	runner, err := incremental.New(db, incremental.Config{Dialect: dialect.Postgres()})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := runner.Run(t.Context(), incremental.Model{
		Target:   incremental.Table{Name: "staff"},
		Source:   incremental.Query(`SELECT * FROM (VALUES (1, NULL, TRUE), (2, 'promoted', FALSE)) AS s (id, title, gone)`),
		Strategy: strategy.Merge{Key: []string{"id"}, Tombstone: revision.Tombstone{Column: "gone"}},
	}); err != nil {
		t.Fatal(err)
	}
	var titles string
	if err := db.QueryRow(`SELECT string_agg(title, ', ') FROM staff`).Scan(&titles); err != nil || titles != "promoted" {
		t.Errorf("the titles are %q, with the error %v; want promoted", titles, err)
	}
}
