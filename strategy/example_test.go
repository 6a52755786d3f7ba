package strategy_test

import (
	"time"

	_ "modernc.org/sqlite"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/internal/demo"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func ExampleMerge() {
	db := demo.Open(`CREATE TABLE changes (loan TEXT, seq INTEGER, status TEXT, op TEXT)`)
	defer db.Close()
	loans := incremental.Model{
		Target: incremental.Table{Name: "loans"},
		Source: incremental.Query(`SELECT * FROM changes`),
		Omit:   []string{"op"},
		Strategy: strategy.Merge{
			Key:       []string{"loan"},
			Revision:  revision.Greatest("seq"),
			Tombstone: revision.Tombstone{Column: "op", Value: "D"},
		},
	}
	db.Exec(`INSERT INTO changes VALUES ('L1', 2, 'returned', 'U'), ('L2', 3, 'out', 'I'), ('L3', 4, 'out', 'I')`)
	db.Run(loans)

	// A late change, an update and a delete.
	db.Exec(`DELETE FROM changes`)
	db.Exec(`INSERT INTO changes VALUES ('L1', 1, 'out', 'I'), ('L2', 5, 'returned', 'U'), ('L3', 6, NULL, 'D')`)
	db.Run(loans)
	db.Print(`SELECT * FROM loans ORDER BY loan`)
	// Output:
	// initial: 3 candidates: 3 inserted
	// incremental: 3 candidates: 1 updated, 1 deleted, 1 stale
	// L1 2 returned
	// L2 5 returned
}

func ExampleAppend() {
	db := demo.Open(`CREATE TABLE clicks (second INTEGER, page TEXT)`)
	defer db.Close()
	log := incremental.Model{
		Target:   incremental.Table{Name: "click_log"},
		Source:   incremental.Query(`SELECT * FROM clicks`),
		Select:   watermark.HighWater{Column: "second"},
		Strategy: strategy.Append{},
	}
	db.Exec(`INSERT INTO clicks VALUES (1, 'home'), (2, 'cart')`)
	db.Run(log)

	// Second 2 is read again. Its new click is added, and its old one is not.
	db.Exec(`INSERT INTO clicks VALUES (2, 'cart'), (3, 'pay')`)
	db.Run(log)
	db.Print(`SELECT * FROM click_log ORDER BY second`)
	// Output:
	// initial: 2 candidates: 2 inserted
	// incremental: 3 candidates: 2 inserted, 1 unchanged
	// 1 home
	// 2 cart
	// 2 cart
	// 3 pay
}

func ExampleDeleteInsert() {
	db := demo.Open(`CREATE TABLE restated (order_id INTEGER, item TEXT)`)
	defer db.Close()
	lines := incremental.Model{
		Target:   incremental.Table{Name: "order_lines"},
		Source:   incremental.Query(`SELECT * FROM restated`),
		Strategy: strategy.DeleteInsert{Group: []string{"order_id"}},
	}
	db.Exec(`INSERT INTO restated VALUES (1, 'tea'), (1, 'jam'), (2, 'oil')`)
	db.Run(lines)

	// Order 1 now has one line. Order 2 is not in the batch, so it stays.
	db.Exec(`DELETE FROM restated`)
	db.Exec(`INSERT INTO restated VALUES (1, 'rye')`)
	db.Run(lines)
	db.Print(`SELECT * FROM order_lines ORDER BY order_id`)
	// Output:
	// initial: 3 candidates: 3 inserted
	// incremental: 1 candidate: 1 inserted; 2 removed
	// 1 rye
	// 2 oil
}

func ExampleInsertOverwrite() {
	db := demo.Open(`CREATE TABLE export (day DATE, cents INTEGER)`)
	defer db.Close()
	sales := incremental.Model{
		Target:   incremental.Table{Name: "sales"},
		Source:   incremental.Query(`SELECT * FROM export`),
		Strategy: strategy.InsertOverwrite{Partition: []string{"day"}, Grain: watermark.Month},
	}
	db.Exec(`INSERT INTO export VALUES ('2025-01-10', 100), ('2025-02-03', 200), ('2025-02-20', 300)`)
	db.Run(sales)

	// The export has a row of February, so all of February is replaced.
	db.Exec(`DELETE FROM export`)
	db.Exec(`INSERT INTO export VALUES ('2025-02-14', 550)`)
	db.Run(sales)
	db.Print(`SELECT date(day), cents FROM sales ORDER BY day`)
	// Output:
	// initial: 3 candidates: 3 inserted
	// incremental: 1 candidate: 1 inserted; 2 removed
	// 2025-01-10 100
	// 2025-02-14 550
}

func ExampleTimeInterval() {
	db := demo.Open(`CREATE TABLE readings (day DATE, kwh INTEGER)`)
	defer db.Close()
	usage := incremental.Model{
		Target:   incremental.Table{Name: "usage"},
		Source:   incremental.Query(`SELECT * FROM readings`),
		Strategy: strategy.TimeInterval{Column: "day"},
	}
	db.Exec(`INSERT INTO readings VALUES ('2025-03-01', 5), ('2025-03-02', 6), ('2025-03-03', 7)`)
	db.Run(usage)

	// Only the window is replaced, and a day in it with no rows is cleared.
	db.Exec(`UPDATE readings SET kwh = kwh * 10`)
	db.Exec(`DELETE FROM readings WHERE day = '2025-03-03'`)
	db.Run(usage, incremental.Window(watermark.Date(2025, time.March, 2), watermark.Date(2025, time.March, 4)))
	db.Print(`SELECT date(day), kwh FROM usage ORDER BY day`)
	// Output:
	// initial: 3 candidates: 3 inserted
	// incremental: 1 candidate: 1 inserted; 2 removed
	// 2025-03-01 5
	// 2025-03-02 60
}

func ExampleTruncateInsert() {
	db := demo.Open(`CREATE TABLE feed (currency TEXT, rate REAL)`)
	defer db.Close()
	rates := incremental.Model{
		Target:   incremental.Table{Name: "rates"},
		Source:   incremental.Query(`SELECT * FROM feed`),
		Strategy: strategy.TruncateInsert{},
	}
	db.Exec(`INSERT INTO feed VALUES ('EUR', 1.1), ('GBP', 1.3)`)
	db.Run(rates)

	db.Exec(`DELETE FROM feed WHERE currency = 'GBP'`)
	db.Run(rates)
	db.Print(`SELECT * FROM rates`)
	// Output:
	// initial: 2 candidates: 2 inserted
	// incremental: 1 candidate: 1 inserted; 2 removed
	// EUR 1.1
}

func ExampleCreateReplace() {
	db := demo.Open(`CREATE TABLE feed (currency TEXT, rate REAL)`)
	defer db.Close()
	rates := incremental.Model{
		Target:   incremental.Table{Name: "rates"},
		Source:   incremental.Query(`SELECT * FROM feed`),
		Strategy: strategy.CreateReplace{},
	}
	db.Exec(`INSERT INTO feed VALUES ('EUR', 1.1)`)
	db.Run(rates)

	// The new table takes on the source's new column.
	db.Exec(`ALTER TABLE feed ADD COLUMN base TEXT DEFAULT 'USD'`)
	db.Run(rates)
	db.Print(`SELECT * FROM rates`)
	// Output:
	// initial: 1 candidate: 1 inserted
	// incremental: 1 candidate: 1 inserted; 1 removed
	// EUR 1.1 USD
}

func ExampleSCD2() {
	db := demo.Open(`CREATE TABLE moves (customer TEXT, city TEXT, since DATE)`)
	defer db.Close()
	homes := incremental.Model{
		Target:   incremental.Table{Name: "homes"},
		Source:   incremental.Query(`SELECT * FROM moves`),
		Strategy: strategy.SCD2{Key: []string{"customer"}, Time: "since"},
	}
	db.Exec(`INSERT INTO moves VALUES ('ada', 'Leeds', '2025-01-01'), ('ada', 'York', '2025-09-01')`)
	db.Run(homes)

	// A move that is reported late takes its place in history.
	db.Exec(`INSERT INTO moves VALUES ('ada', 'Hull', '2025-05-01')`)
	db.Run(homes)
	db.Print(`SELECT city, date(_valid_from), date(_valid_until), _is_current FROM homes ORDER BY _valid_from`)
	// Output:
	// initial: 2 candidates: 2 inserted
	// incremental: 3 candidates: 1 inserted, 2 unchanged
	// Leeds 2025-01-01 2025-05-01 0
	// Hull 2025-05-01 2025-09-01 0
	// York 2025-09-01 NULL 1
}
