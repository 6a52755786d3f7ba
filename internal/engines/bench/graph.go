package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// shop is three inputs, their join "sales", and its rollup "daily". Each name has a prefix.
type shop struct {
	*database
	prefix                  string
	lines, orders, products int
	inputs, followers       []incremental.Model
	changes                 int
}

const (
	days       = 730
	categories = 20
)

// name puts the prefix before each name that starts with @.
func (s *shop) name(text string) string { return strings.ReplaceAll(text, "@", s.prefix) }

const (
	salesQuery = `SELECT l.line_id, l.order_id, l.product_id, o.day, p.category, l.amount
FROM @lines AS l JOIN @orders AS o USING (order_id) LEFT JOIN @products AS p USING (product_id)`
	dailyQuery = "SELECT day, category, SUM(amount) AS amount, COUNT(*) AS lines FROM %s GROUP BY day, category"
)

// shop makes and loads a graph whose orders, of four lines each, are in order of their days.
// Only the number of days grows with the scale, so that a change affects as many rows.
func (x *database) shop(prefix string, scale int) *shop {
	s := &shop{database: x, prefix: prefix, lines: 100 * x.unit * scale, orders: 25 * x.unit * scale, products: x.unit}
	table := func(name string) incremental.Table { return incremental.Table{Name: prefix + name} }
	input := func(name, key, columns string, rows int, indexes ...[]string) incremental.Input {
		x.exec("CREATE TABLE %sraw_%s AS SELECT i AS %s, %s, i - %d AS seq FROM %s ORDER BY i", prefix, name, key, columns, rows, series(rows))
		x.exec("CREATE INDEX ON %sraw_%s (seq)", prefix, name)
		s.inputs = append(s.inputs, incremental.Model{
			Target: table(name), Source: incremental.Query(s.name("SELECT * FROM @raw_" + name)), Select: watermark.HighWater{Column: "seq"},
			Strategy: strategy.Merge{Key: []string{key}, Revision: revision.Greatest("seq")}, Layout: dialect.Layout{Indexes: indexes},
		})
		return incremental.Input{Table: table(name), On: []string{key}}
	}
	group := []string{"day", "category"}
	s.followers = []incremental.Model{{
		Target: table("sales"), Source: incremental.Query(s.name(salesQuery)), Strategy: strategy.Merge{Key: []string{"line_id"}, DeleteMissing: true},
		Layout: dialect.Layout{Indexes: [][]string{group}},
		Follow: []incremental.Input{
			input("lines", "line_id", fmt.Sprintf("i / 4 AS order_id, i * 7919 %% %d AS product_id, CAST(i %% 1000 AS NUMERIC(12,2)) AS amount", s.products),
				s.lines, []string{"order_id"}, []string{"product_id"}),
			input("orders", "order_id", fmt.Sprintf("DATE '2024-01-01' + CAST(i * %d / %d AS int) AS day", days*scale, s.orders), s.orders),
			input("products", "product_id", fmt.Sprintf("'category ' || i %% %d AS category", categories), s.products),
		},
	}, {
		Target: table("daily"), Source: incremental.Query(fmt.Sprintf(dailyQuery, prefix+"sales")), Strategy: strategy.Merge{Key: group, DeleteMissing: true},
		Follow: []incremental.Input{{Table: table("sales"), On: group}},
	}}
	for _, m := range slices.Concat(s.inputs, s.followers) {
		x.load(m)()
		x.settle()
	}
	return s
}

// change loads new values for some rows of an input, picked from a share of them that ends
// with the last. The values are those of the row's other columns, in terms of the old ones.
func (s *shop) change(input, rows, changed int, share float64, values string) {
	m := s.inputs[input]
	key := m.Strategy.(strategy.Merge).Key[0]
	s.changes++
	s.exec("SELECT setseed(%g)", 1/float64(s.changes))
	s.exec("INSERT INTO %sraw_%s SELECT %s, %s, %d FROM %s WHERE %[3]s IN (SELECT %[7]d - 1 - CAST(FLOOR(random() * %[8]g) AS bigint) FROM generate_series(1, %[9]d))",
		s.prefix, strings.TrimPrefix(m.Target.Name, s.prefix), key, values, s.changes, m.Target.Name, rows, share*float64(rows), max(1, changed))
	s.load(m)()
}

// changeSales changes lines' amounts, and moves orders back by a day.
func (s *shop) changeSales(lines int, share float64) {
	s.change(0, s.lines, lines, share, "order_id, product_id, amount + 1")
	s.change(1, s.orders, lines/4, share, "day - 1")
}

func (s *shop) changeProducts(products int) {
	s.change(2, s.products, products, 1, fmt.Sprintf("'category ' || (product_id + %d) %% %d", s.changes, categories))
}

func (s *shop) follow() {
	for _, m := range s.followers {
		s.load(m)()
	}
}

func (s *shop) dropRebuilt() { s.exec("DROP TABLE IF EXISTS their_sales, their_daily") }

func (s *shop) rebuild() {
	s.transact("CREATE TABLE their_sales AS "+s.name(salesQuery), "CREATE UNIQUE INDEX ON their_sales (line_id)",
		"CREATE TABLE their_daily AS "+fmt.Sprintf(dailyQuery, "their_sales"), "CREATE UNIQUE INDEX ON their_daily (day, category)")
}

func (s *shop) isRebuilt() {
	s.same(s.prefix+"sales", "their_sales")
	s.same(s.prefix+"daily", "their_daily")
}

func (b *bench) graph() {
	x := b.postgres()
	defer x.close()
	s := x.shop("", 1)
	const lastMonth = 30.0 / days
	scattered := func(oneIn int) {
		s.changeSales(s.lines/oneIn, 1)
		s.changeProducts(s.products / oneIn)
	}
	for _, c := range []struct {
		work   string
		change func()
		target float64
	}{
		{fmt.Sprintf("Follow 0.1%% of %d lines and their orders, in the last 30 days", s.lines), func() { s.changeSales(s.lines/1000, lastMonth) }, 0.1},
		{"0.1% of lines, orders and products, scattered", func() { scattered(1000) }, 0.25},
		{"1%, scattered", func() { scattered(100) }, 1.25},
	} {
		t := b.race(func(int) { c.change(); s.dropRebuilt(); x.settle() }, s.follow, s.rebuild)
		s.isRebuilt()
		report(c.work, "`CREATE TABLE AS` of both, with their keys", t[0], t[1], c.target)
	}

	large := x.shop("large_", 4)
	t := b.race(func(int) {
		s.changeSales(s.lines/1000, lastMonth)
		large.changeSales(s.lines/1000, lastMonth/4)
	}, large.follow, s.follow)
	large.dropRebuilt()
	large.rebuild()
	large.isRebuilt()
	report(fmt.Sprintf("The changes in the last 30 days, among %d lines", large.lines), fmt.Sprint("among ", s.lines), t[0], t[1], 1.5)
}

// followed measures what an input pays for its log, and how large that gets.
func (b *bench) followed() {
	x := b.postgres()
	defer x.close()
	o := x.orders("changes", 200*b.unit, b.unit).create(true)
	o.targets("alone", "by_customer", "by_id")
	sides := []func(){x.load(o.model("alone"))}
	var followers []func()
	for _, column := range []string{"customer", "id"} {
		input, on := o.model("by_"+column), []string{column}
		sides = append(sides, x.load(input))
		followers = append(followers, x.load(incremental.Model{
			Target:   incremental.Table{Name: "totals_by_" + column},
			Source:   incremental.Query(fmt.Sprintf("SELECT %[1]s, SUM(total) AS total FROM by_%[1]s GROUP BY %[1]s", column)),
			Strategy: strategy.Merge{Key: on, DeleteMissing: true},
			Follow:   []incremental.Input{{Table: input.Target, On: on}},
		}))
	}
	for _, load := range sides {
		load()
	}
	var logged []int
	t := b.longer(2).race(func(round int) {
		for _, follow := range followers {
			follow()
		}
		if round > 0 {
			logged = append(logged, x.logRows("by_id"))
		}
		o.next(round)
		x.settle()
	}, sides...)
	x.same("alone", "by_customer", "by_id")
	report("The standard merge into a table that is followed on one column", "into one that is not", t[1], t[0], 1.2)
	report("The same, followed on its key", "the same", t[2], t[0], 1.2)
	first, last := logged[0], logged[len(logged)-1]
	row(fmt.Sprintf("Rows in that log after %d runs", len(logged)), "after one", fmt.Sprint(last), fmt.Sprint(first), float64(last)/float64(first), 1)
}

func (x *database) logRows(table string) int {
	var name string
	must(x.db.QueryRowContext(x.ctx, "SELECT tablename FROM pg_tables WHERE schemaname = 'bench' AND starts_with(tablename, $1)", "_incremental_log_"+table).Scan(&name))
	return x.count("SELECT COUNT(*) FROM %s", name)
}
