// Compose builds a small pipeline from watermark, revision, strategy and
// dialect, without the root package. It keeps its own mark and runs the SQL itself.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"slices"

	_ "modernc.org/sqlite"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// The three contracts of a load, and the spelling of its SQL.
var (
	selector = watermark.HighWater{Column: "arrival"}
	policy   = revision.Greatest("version")
	merge    = strategy.Merge{Key: []string{"sku"}, Revision: policy}
	q        = dialect.For(dialect.SQLite())
)

var columns = dialect.Columns{
	{Name: "arrival", Type: "INTEGER"}, {Name: "sku", Type: "TEXT"}, {Name: "version", Type: "INTEGER"}, {Name: "cents", Type: "INTEGER"},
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

	if _, err := db.ExecContext(ctx, `
		CREATE TABLE changes (arrival INTEGER PRIMARY KEY, sku TEXT, version INTEGER, cents INTEGER);
		CREATE TABLE prices (arrival INTEGER, sku TEXT PRIMARY KEY, version INTEGER, cents INTEGER)`); err != nil {
		return err
	}
	var mark watermark.Value
	for _, arrivals := range []string{
		`('tea', 2, 350), ('jam', 1, 420)`,
		`('tea', 1, 300), ('jam', 2, 450), ('oil', 1, 900)`, // tea's first price is late
	} {
		if _, err := db.ExecContext(ctx, `INSERT INTO changes (sku, version, cents) VALUES `+arrivals); err != nil {
			return err
		}
		if mark, err = load(ctx, db, mark); err != nil {
			return err
		}
	}
	return show(ctx, db, "prices:", `SELECT sku || ' ' || cents FROM prices ORDER BY sku`)
}

// load merges the changes from a mark on, and returns the next mark. A merge is
// safe to repeat, so the caller may store the mark afterwards.
func load(ctx context.Context, db *sql.DB, mark watermark.Value) (next watermark.Value, err error) {
	// Which rows to read.
	unread, err := selector.Next(mark)
	if err != nil {
		return mark, err
	}
	selection := watermark.Selection{Columns: []string{selector.Column}, Ranges: watermark.Ranges{unread}}
	selected, err := q.Filter(selection, columns)
	if err != nil {
		return mark, err
	}

	// How the table changes. A strategy only writes SQL.
	batch := strategy.Load{
		SQL:     q,
		Target:  dialect.Target{Table: dialect.Table{Name: "prices"}, Columns: columns, Indexed: true},
		Columns: columns, Stored: columns, Selection: selection,
		Work: q.Work(dialect.Table{}, "work"),
	}
	stage, staged := batch.Stash("stage", "SELECT * FROM changes AS s"+dialect.Where(selected.On("s")))
	batch.Batch = staged
	judged, err := merge.Classify(batch)
	if err != nil {
		return mark, err
	}
	writes, err := merge.Write(batch, strategy.Summary{Verdicts: judged.Verdicts})
	if err != nil {
		return mark, err
	}
	invalid := q.Assert("SELECT 1 FROM "+judged.Verdicts+" AS s WHERE "+strategy.Is(revision.Rejected), "rows are invalid")
	steps := slices.Concat([]strategy.Step{stage}, judged.Steps, strategy.Steps("guard", invalid), writes.Steps)

	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return mark, err
	}
	defer tx.Rollback() //nolint:errcheck // it fails after a commit
	for _, step := range steps {
		if _, err := tx.ExecContext(ctx, step.SQL, step.Args...); err != nil {
			return mark, fmt.Errorf("%s: %w", step.Name, err)
		}
	}
	verdicts := fmt.Sprintf("SELECT sku || ' v' || version || ' ' || %s FROM %s ORDER BY arrival", strategy.VerdictColumn, judged.Verdicts)
	if err := show(ctx, tx, fmt.Sprint("read ", selection, ":"), verdicts); err != nil {
		return mark, err
	}

	// The mark comes from what was staged, never from a second read of the source.
	var greatest sql.NullInt64
	if err := tx.QueryRowContext(ctx, "SELECT MAX(arrival) FROM "+staged).Scan(&greatest); err != nil {
		return mark, err
	}
	if next = mark; greatest.Valid {
		next = watermark.Int(greatest.Int64)
	}
	for _, step := range steps {
		if step.Creates.Name == "" {
			continue
		}
		if _, err := tx.ExecContext(ctx, q.DropWork(step.Creates)); err != nil {
			return mark, err
		}
	}
	return next, tx.Commit()
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// show prints a title, and under it the text that each row of a query holds.
func show(ctx context.Context, db querier, title, query string) error {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	fmt.Println(title)
	for rows.Next() {
		var line string
		if err := rows.Scan(&line); err != nil {
			return err
		}
		fmt.Println(" ", line)
	}
	return rows.Err()
}
