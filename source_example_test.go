package incremental_test

import (
	"context"
	"fmt"
	"iter"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/demo"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func ExampleQuery() {
	db := demo.Open(`CREATE TABLE orders (id INTEGER, shop TEXT)`, `INSERT INTO orders VALUES (1, 'north'), (2, 'south'), (3, 'north')`)
	defer db.Close()
	db.Run(incremental.Model{
		Target:   incremental.Table{Name: "north_orders"},
		Source:   incremental.Query(`SELECT id FROM orders WHERE shop = ?`, "north"),
		Strategy: strategy.Merge{Key: []string{"id"}},
	})
	db.Print(`SELECT id FROM north_orders ORDER BY id`)
	// Output:
	// initial: 2 candidates: 2 inserted
	// 1
	// 3
}

func ExampleTemplate() {
	db := demo.Open(`CREATE TABLE sales (week INTEGER, cents INTEGER)`, `INSERT INTO sales VALUES (1, 100), (2, 200)`)
	defer db.Close()
	weekly := incremental.Model{
		Target: incremental.Table{Name: "weekly"},
		// The filter goes inside, so that old weeks are not summed again.
		Source:   incremental.Template(`SELECT s.week, SUM(s.cents) AS cents FROM sales AS s WHERE {{ .Filter "s.week" }} GROUP BY s.week`),
		Select:   watermark.HighWater{Column: "week"},
		Strategy: strategy.Merge{Key: []string{"week"}},
	}
	db.Run(weekly)
	db.Exec(`INSERT INTO sales VALUES (2, 50), (3, 300)`)
	db.Run(weekly)
	db.Print(`SELECT * FROM weekly ORDER BY week`)
	// Output:
	// initial: 2 candidates: 2 inserted
	// incremental: 2 candidates: 1 inserted, 1 updated
	// 1 100
	// 2 250
	// 3 300
}

func ExampleSlice() {
	type book struct {
		ISBN     string   `db:"isbn"`
		Subtitle *string  `db:"subtitle"`
		Tags     []string `db:"tags"` // stored as JSON
	}
	db := demo.Open()
	defer db.Close()
	db.Run(incremental.Model{
		Target:   incremental.Table{Name: "books"},
		Source:   incremental.Slice([]book{{"A1", new("A Life"), []string{"new", "signed"}}, {"B2", nil, nil}}),
		Strategy: strategy.Merge{Key: []string{"isbn"}},
	})
	db.Print(`SELECT * FROM books ORDER BY isbn`)
	// Output:
	// initial: 2 candidates: 2 inserted
	// A1 A Life ["new","signed"]
	// B2 NULL NULL
}

func ExampleRows() {
	type entry struct {
		Line int64  `db:"line"`
		Text string `db:"text"`
	}
	journal := []string{"started", "listening"}
	read := func(_ context.Context, r watermark.Range) iter.Seq2[entry, error] {
		from, _ := r.From.Int() // 0 on the first run
		fmt.Println("reading from line", from)
		return func(yield func(entry, error) bool) {
			for i, text := range journal[from:] {
				if !yield(entry{from + int64(i), text}, nil) {
					return
				}
			}
		}
	}
	db := demo.Open()
	defer db.Close()
	entries := incremental.Model{
		Target:   incremental.Table{Name: "entries"},
		Source:   incremental.Rows(read),
		Select:   watermark.HighWater{Column: "line"},
		Strategy: strategy.Append{Key: []string{"line"}},
	}
	db.Run(entries)
	journal = append(journal, "stopped")
	db.Run(entries)
	// Output:
	// reading from line 0
	// initial: 2 candidates: 2 inserted
	// reading from line 1
	// incremental: 2 candidates: 1 inserted, 1 unchanged
}

func ExamplePages() {
	type user struct {
		Name string `db:"name"`
	}
	fetch := func(_ context.Context, _ watermark.Range, token string) ([]user, string, error) {
		fmt.Printf("fetching page %q\n", token)
		if token == "" {
			return []user{{"ada"}, {"bob"}}, "after-bob", nil
		}
		return []user{{"cyd"}}, "", nil
	}
	db := demo.Open()
	defer db.Close()
	db.Run(incremental.Model{
		Target:   incremental.Table{Name: "users"},
		Source:   incremental.Pages(fetch),
		Strategy: strategy.Merge{Key: []string{"name"}, DeleteMissing: true},
	})
	// Output:
	// fetching page ""
	// fetching page "after-bob"
	// initial: 3 candidates: 3 inserted
}

func ExampleRemote() {
	shop := demo.Open(`CREATE TABLE orders (id INTEGER, item TEXT)`, `INSERT INTO orders VALUES (1, 'tea'), (2, 'jam')`)
	defer shop.Close()
	warehouse := demo.Open()
	defer warehouse.Close()
	orders := incremental.Model{
		Target:   incremental.Table{Name: "orders"},
		Source:   incremental.Remote(shop.DB, dialect.SQLite(), incremental.Query(`SELECT id, item FROM orders`)),
		Select:   watermark.HighWater{Column: "id"},
		Strategy: strategy.Merge{Key: []string{"id"}},
	}
	warehouse.Run(orders)
	shop.Exec(`INSERT INTO orders VALUES (3, 'oil')`)
	warehouse.Run(orders)
	warehouse.Print(`SELECT * FROM orders ORDER BY id`)
	// Output:
	// initial: 2 candidates: 2 inserted
	// incremental: 2 candidates: 1 inserted, 1 unchanged
	// 1 tea
	// 2 jam
	// 3 oil
}

func ExampleCompile() {
	db := demo.Open(`CREATE TABLE orders (id INTEGER, item TEXT)`, `INSERT INTO orders VALUES (1, 'tea'), (2, 'jam'), (3, 'oil')`)
	defer db.Close()
	plan, err := incremental.Compile(dialect.SQLite(), incremental.Model{
		Target:   incremental.Table{Name: "recent"},
		Source:   incremental.Query(`SELECT id, item FROM orders`),
		Select:   watermark.HighWater{Column: "id"},
		Strategy: strategy.Merge{Key: []string{"id"}},
	}, incremental.Inputs{
		Columns: dialect.Columns{{Name: "id", Type: "INTEGER"}, {Name: "item", Type: "TEXT"}},
		Mode:    incremental.ModeInitial,
		Range:   watermark.Range{From: watermark.Int(2)},
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	// Any client will do, if it keeps to one connection.
	db.Exec("BEGIN")
	for _, step := range plan.Steps {
		db.Exec(step.SQL)
	}
	db.Exec("COMMIT")
	db.Print(`SELECT * FROM recent ORDER BY id`)
	// Output:
	// 2 jam
	// 3 oil
}
