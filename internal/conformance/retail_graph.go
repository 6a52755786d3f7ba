package conformance

import (
	"slices"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// retailGraph returns models that stage the tables of retailTables, join them into "sales",
// and keep each week's revenue by category in "weekly".
func retailGraph(e *env) []incremental.Model {
	staged := func(name, query string, selector watermark.Selector, s strategy.Merge) incremental.Model {
		return incremental.Model{Target: e.table(name), Source: incremental.Query(e.sql(query)), Select: selector, Strategy: s}
	}
	orders := staged("stg_orders", "", watermark.HighWater{Column: "_loaded_at"}, strategy.Merge{Key: []string{"order_id"}, Revision: revision.Greatest("_loaded_at")})
	orders.Source = incremental.Query(e.sql(`SELECT s."order_id", s."order_status", s."_loaded_at", `) + soldWeek(e) +
		e.sql(` AS "iso_week" FROM {orders} AS s WHERE s."order_status" IS NOT NULL`))
	line := strategy.Merge{Key: []string{"order_id", "line_number"}, DeleteMissing: true}
	return []incremental.Model{
		orders,
		staged("stg_items", `SELECT DISTINCT "order_id", "line_number", "product_id", "quantity", "net_price" FROM {items}`, nil, line),
		staged("stg_products", `SELECT "product_id", "category_name" FROM {products}`, nil, strategy.Merge{Key: []string{"product_id"}, DeleteMissing: true}),
		newFollower(e, "sales", `
			SELECT i."order_id", i."line_number", i."product_id", o."iso_week",
			  COALESCE(p."category_name", 'Unknown') AS "category_name", i."quantity" * i."net_price" AS "amount"
			FROM {stg_items} AS i
			JOIN {stg_orders} AS o ON o."order_id" = i."order_id"
			LEFT JOIN {stg_products} AS p ON p."product_id" = i."product_id"
			WHERE LOWER(TRIM(o."order_status")) <> 'cancelled'`,
			line, on(e, "stg_items", line.Key...), on(e, "stg_orders", "order_id"), on(e, "stg_products", "product_id")).Model,
		newFollower(e, "weekly", `
			SELECT "iso_week", "category_name", ROUND(SUM("amount"), 2) AS "revenue", COUNT(*) AS "order_line_count"
			FROM {sales} GROUP BY "iso_week", "category_name"`,
			strategy.Merge{Key: []string{"iso_week", "category_name"}, DeleteMissing: true}, on(e, "sales", "iso_week", "category_name")).Model,
	}
}

func retailGraphMatchesThePublishedTable(e *env) {
	_, days := retailTables(e)
	models := retailGraph(e)
	runAll := func(models ...incremental.Model) incremental.Extent {
		e.Helper()
		reports, err := e.runner.RunAll(e.Context(), models)
		if err != nil {
			e.Fatal(explain(err))
		}
		return reports[len(reports)-1].Following.Recomputed
	}
	changing := models
	for batch := range slices.Chunk(days, daysOfABatch(e, len(days))) {
		e.insert("orders", asRows(slices.Concat(batch...)...)...)
		runAll(changing...)
		changing = slices.Concat(models[:1], models[3:])
	}
	published, _ := revenueRows(e, "published")
	got, figure := revenueRows(e, "weekly")
	equal(e, "the size and total", figure, "871 rows, 733684.59")
	equal(e, "the weekly table", got, published)

	rebuild := weeklyRevenue(e) // which reads the sources, and none of the graph's tables
	rebuild.Refresh = incremental.RefreshAllowed
	for _, change := range []string{
		`UPDATE {products} SET "category_name" = 'Gifts' WHERE "product_id" = 7`,
		`DELETE FROM {items} WHERE "order_id" = 737 AND "line_number" = 1`,
	} {
		before := got
		e.exec(change)
		equal(e, "the extent after "+change, runAll(models...), inSlices)
		e.load(rebuild, incremental.FullRefresh())
		rebuilt, _ := revenueRows(e, "t")
		got, _ = revenueRows(e, "weekly")
		equal(e, "the weekly table after "+change, got, rebuilt)
		equal(e, "whether it is as before "+change, slices.Equal(got, before), false)
	}
}
