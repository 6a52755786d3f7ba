package main

import (
	"github.com/incremental/incremental"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// The inputs are ordinary models. Nothing in them says that they are followed.
var (
	lines = incremental.Model{
		Target:   incremental.Table{Name: "lines"},
		Source:   incremental.Query(`SELECT line_id, customer, day, product_id, amount FROM raw_lines`),
		Select:   watermark.HighWater{Column: "day"},
		Strategy: strategy.InsertOverwrite{Partition: []string{"day"}, Grain: watermark.Month},
	}
	products = incremental.Model{
		Target:   incremental.Table{Name: "products"},
		Source:   incremental.Query(`SELECT product_id, category FROM raw_products`),
		Strategy: byKey("product_id"),
	}
)

// byKey keeps a table equal to a query that has one row for each key.
func byKey(key ...string) strategy.Merge {
	return strategy.Merge{Key: key, NullSafe: true, DeleteMissing: true}
}

// sales is a join. Its product_id is the line's, which is there even if the product is not.
var sales = incremental.Model{
	Target: incremental.Table{Name: "sales"},
	Source: incremental.Query(`
		SELECT l.line_id, l.product_id, l.day, p.category, l.amount
		FROM lines AS l LEFT JOIN products AS p ON p.product_id = l.product_id`),
	Follow: []incremental.Input{
		{Table: lines.Target, On: []string{"line_id"}},
		{Table: products.Target, On: []string{"product_id"}},
	},
	Strategy: byKey("line_id"),
}

// daily is a rollup.
var daily = incremental.Model{
	Target:   incremental.Table{Name: "daily"},
	Source:   incremental.Query(`SELECT day, category, SUM(amount) AS amount FROM sales GROUP BY day, category`),
	Follow:   []incremental.Input{{Table: sales.Target, On: []string{"day", "category"}}},
	Strategy: byKey("day", "category"),
}

// running is a running total. A day's total depends on other days, and on no other category.
var running = incremental.Model{
	Target: incremental.Table{Name: "running"},
	Source: incremental.Query(`
		SELECT day, category, SUM(amount) OVER (PARTITION BY category ORDER BY day) AS amount FROM daily`),
	Follow:   []incremental.Input{{Table: daily.Target, On: []string{"category"}}},
	Strategy: byKey("day", "category"),
}

// A rolling week is two models, so that a changed day costs seven rows and not its whole
// category. The first has each day once for each window that it is in.
var (
	spread = incremental.Model{
		Target: incremental.Table{Name: "spread"},
		Source: incremental.Query(`
			SELECT day, category, date(day, '+' || column1 || ' days') AS last_day, amount
			FROM daily CROSS JOIN (VALUES (0), (1), (2), (3), (4), (5), (6))`),
		Follow:   []incremental.Input{{Table: daily.Target, On: []string{"day", "category"}}},
		Strategy: byKey("day", "category", "last_day"),
	}
	rolling = incremental.Model{
		Target:   incremental.Table{Name: "rolling"},
		Source:   incremental.Query(`SELECT last_day, category, SUM(amount) AS amount FROM spread GROUP BY last_day, category`),
		Follow:   []incremental.Input{{Table: spread.Target, On: []string{"last_day", "category"}}},
		Strategy: byKey("last_day", "category"),
	}
)

// sessions are a customer's runs of consecutive days. A late line can join two, so they have
// no lasting key, and a customer's are replaced together.
var sessions = incremental.Model{
	Target: incremental.Table{Name: "sessions"},
	Source: incremental.Template(`
		SELECT customer, MIN(day) AS first_day, MAX(day) AS last_day, SUM(amount) AS amount
		FROM (
		  SELECT *, julianday(day) - DENSE_RANK() OVER (PARTITION BY customer ORDER BY day) AS session
		  FROM lines WHERE {{ .Filter "customer" }}
		)
		GROUP BY customer, session`),
	Follow:   []incremental.Input{{Table: lines.Target, On: []string{"customer"}}},
	Strategy: strategy.DeleteInsert{Group: []string{"customer"}},
}

var followers = []incremental.Model{sales, daily, running, spread, rolling, sessions}
