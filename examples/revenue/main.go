// Revenue keeps a table of weekly revenue right while orders arrive late and are
// sent again, and shows what a watermark on the time of sale would have lost.
// It replays the orders day by day, on embedded SQLite.
//
// Usage:
//
//	go run ./examples/revenue [folder]
//
// The folder holds three CSV files in UTF-8, each with a header row. Other
// columns are ignored, and an empty order_status or product_id is NULL.
//
//	orders.csv       order_id, ordered_at, _loaded_at, order_status
//	order_items.csv  order_id, line_number, product_id, quantity, net_price
//	products.csv     product_id, category_name
//
// With no folder, it makes a little data of its own.
package main

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"time"

	"github.com/jmoiron/sqlx"
	_ "modernc.org/sqlite"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// weekly returns the query for revenue by week and category, from a relation of
// orders. An order's latest delivery with a status counts, unless it is cancelled.
func weekly(orders string) string {
	return `
		SELECT o.iso_week, COALESCE(p.category_name, 'Unknown') AS category_name,
		  SUM(i.quantity * i.net_price) AS cents, COUNT(*) AS order_line_count
		FROM (
		  SELECT *, ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY _loaded_at DESC) AS recency
		  FROM ` + orders + ` WHERE order_status IS NOT NULL
		) AS o
		JOIN order_items AS i USING (order_id)
		LEFT JOIN products AS p USING (product_id)
		WHERE o.recency = 1 AND lower(o.order_status) <> 'cancelled'
		GROUP BY 1, 2`
}

// revenue finds new orders by when they arrived, and recomputes the weeks in
// which they were sold.
var revenue = incremental.Model{
	Target:   incremental.Table{Name: "weekly_category_revenue"},
	Source:   incremental.Template(weekly(`(SELECT * FROM arrived WHERE {{ .Filter "iso_week" }})`)),
	Select:   watermark.Affected{Changes: `SELECT _loaded_at, iso_week FROM arrived`, Arrival: "_loaded_at", Group: []string{"iso_week"}},
	Strategy: strategy.DeleteInsert{Group: []string{"iso_week"}},

	AllowEmpty: true, // the only orders so far may all be cancelled
}

// A rival keeps a copy of the orders by a watermark on when they were sold.
type rival struct {
	title string
	model incremental.Model
}

func rivals() []rival {
	copyOrders := func(table string, source incremental.Source, selector watermark.Selector) incremental.Model {
		return incremental.Model{
			Target: incremental.Table{Name: table}, Source: source, Select: selector,
			Strategy: strategy.Merge{Key: []string{"order_id"}, Revision: revision.Greatest("_loaded_at")},
		}
	}
	// HighWater reads the mark itself again. Hand-written filters often do not.
	all := []rival{{"ordered_at > the mark", copyOrders("orders_strict", incremental.Template(
		`SELECT * FROM arrived {{ if .Incremental }} WHERE ordered_at > (SELECT MAX(ordered_at) FROM {{ .This }}) {{ end }}`), nil)}}
	for _, days := range []int{0, 3, 7} {
		selector := watermark.HighWater{Column: "ordered_at", Lookback: watermark.Duration(time.Duration(days) * 24 * time.Hour)}
		all = append(all, rival{
			fmt.Sprintf("ordered_at, lookback %d days", days),
			copyOrders(fmt.Sprint("orders_", days), incremental.Query(`SELECT * FROM arrived`), selector),
		})
	}
	return all
}

func main() {
	log.SetFlags(0)
	var folder fs.FS
	switch len(os.Args) {
	case 1:
	case 2:
		folder = os.DirFS(os.Args[1])
	default:
		log.Fatal("usage: revenue [folder]")
	}
	if err := run(context.Background(), os.Stdout, folder); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, folder fs.FS) error {
	db, err := sqlx.Open("sqlite", ":memory:")
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1) // each connection would have a memory database of its own

	if err := fill(ctx, db, folder); err != nil {
		return err
	}
	days, err := replay(ctx, db)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Replayed %d days of arrivals.\n\n", days)
	return compare(ctx, out, db)
}

// replay delivers each day's orders, and then runs every model.
func replay(ctx context.Context, db *sqlx.DB) (int, error) {
	var days []string
	if err := db.SelectContext(ctx, &days, `SELECT DISTINCT date(_loaded_at) FROM orders ORDER BY 1`); err != nil {
		return 0, err
	}
	runner, err := incremental.New(db.DB, incremental.Config{Dialect: dialect.SQLite()})
	if err != nil {
		return 0, err
	}
	models := []incremental.Model{revenue}
	for _, r := range rivals() {
		models = append(models, r.model)
	}
	for _, day := range days {
		if _, err := db.ExecContext(ctx, `
			INSERT INTO arrived
			SELECT *, date(ordered_at, '-6 days', 'weekday 1') FROM orders WHERE date(_loaded_at) = ?`, day); err != nil {
			return 0, err
		}
		for _, m := range models {
			if _, err := runner.Run(ctx, m); err != nil {
				return 0, fmt.Errorf("%s: %w", day, err)
			}
		}
	}
	return len(days), nil
}

// compare prints each way of loading beside one rebuild from all the orders.
func compare(ctx context.Context, out io.Writer, db *sqlx.DB) error {
	right := weekly("arrived")
	tables := [][2]string{{"one rebuild", right}, {"Affected on _loaded_at", "SELECT * FROM " + revenue.Target.Name}}
	for _, r := range rivals() {
		tables = append(tables, [2]string{r.title, weekly(r.model.Target.Name)})
	}
	const line = "%-28v %5v %13v %11v %11v\n"
	fmt.Fprintf(out, line, "loaded by", "rows", "revenue", "net loss", "wrong rows")
	for _, table := range tables {
		var rows, cents, loss, wrong int64
		err := db.QueryRowContext(ctx, `
			SELECT COUNT(got.cents), COALESCE(SUM(got.cents), 0), COALESCE(SUM(want.cents), 0) - COALESCE(SUM(got.cents), 0),
			  COUNT(*) FILTER (WHERE (got.cents, got.order_line_count) IS NOT (want.cents, want.order_line_count))
			FROM (`+table[1]+`) AS got FULL JOIN (`+right+`) AS want USING (iso_week, category_name)`).Scan(&rows, &cents, &loss, &wrong)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, line, table[0], rows, money(cents), money(loss), wrong)
	}
	return nil
}

// money writes cents as 1,234.50.
func money(cents int64) string {
	if cents < 0 {
		return "-" + money(-cents)
	}
	text := fmt.Sprintf("%d.%02d", cents/100, cents%100)
	for i := len(text) - len("000.00"); i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}
