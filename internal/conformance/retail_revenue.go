package conformance

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/internal/retail"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func revenueTests() []test {
	return []test{
		{"RetailRevenueMatchesThePublishedTable", retailRevenueMatchesThePublishedTable},
		{"RetailGraphMatchesThePublishedTable", retailGraphMatchesThePublishedTable},
		{"RetailCustomerHistoryInAnyOrder", retailCustomerHistoryInAnyOrder},
		{"RetailSourceWindowsOverlapAndGap", retailSourceWindowsOverlapAndGap},
	}
}

// retailFile reads a file of the retail data set, or skips the test.
func retailFile(e *env, file string) retail.Table {
	e.Helper()
	dir := os.Getenv(retail.DirVariable)
	if dir == "" {
		e.Skipf("set %s to the folder of the retail data set", retail.DirVariable)
	}
	table, err := retail.Read(dir, file)
	e.check(err)
	return table
}

func asRows(values ...[]any) []row {
	rows := make([]row, len(values))
	for i, v := range values {
		rows[i] = v
	}
	return rows
}

// soldWeek is the Monday of the week in which the order s was sold.
func soldWeek(e *env) string {
	sold := e.column("ordered_at time")
	week := e.q.Trunc(e.q.Ref("s", sold), sold, watermark.Week)
	if e.q.Traits.Dynamic {
		return "substr(" + week + ", 1, 10)"
	}
	return "CAST(" + week + " AS DATE)"
}

// weeklyRevenue keeps each week's revenue by category, from the tables "orders",
// "items" and "products". An order's latest delivery with a status counts, unless
// it is cancelled.
func weeklyRevenue(e *env) incremental.Model {
	orders := e.sql(`SELECT s."order_id", s."order_status", s."_loaded_at", `) + soldWeek(e) + e.sql(` AS "iso_week" FROM {orders} AS s`)
	text := strings.Replace(e.sql(`
		SELECT o."iso_week", COALESCE(p."category_name", 'Unknown') AS "category_name",
		  ROUND(SUM(i."quantity" * i."net_price"), 2) AS "revenue", COUNT(*) AS "order_line_count"
		FROM (
		  SELECT o.*, ROW_NUMBER() OVER (PARTITION BY o."order_id" ORDER BY o."_loaded_at" DESC) AS recency
		  FROM (ORDERS) AS o WHERE o."order_status" IS NOT NULL AND FILTER
		) AS o
		JOIN (SELECT DISTINCT * FROM {items}) AS i ON i."order_id" = o."order_id"
		LEFT JOIN {products} AS p ON p."product_id" = i."product_id"
		WHERE o.recency = 1 AND LOWER(TRIM(o."order_status")) <> 'cancelled'
		GROUP BY 1, 2`), "FILTER", fmt.Sprintf("{{ .Filter %q }}", e.sql(`o."iso_week"`)), 1)
	group := []string{"iso_week"}
	return incremental.Model{
		Target:   e.table("t"),
		Source:   incremental.Template(strings.Replace(text, "ORDERS", orders, 1)),
		Select:   watermark.Affected{Changes: orders, Arrival: "_loaded_at", Group: group},
		Strategy: strategy.DeleteInsert{Group: group},
	}
}

// revenueRows returns a weekly table's rows, with the revenue in cents, and its
// size and total.
func revenueRows(e *env, table string) (rows []string, figure string) {
	var total int64
	for _, r := range e.rows(table, "revenue", "iso_week", "category_name", "order_line_count") {
		amount, rest, _ := strings.Cut(r, " ")
		revenue, err := strconv.ParseFloat(amount, 64)
		e.check(err)
		cents := int64(math.Round(100 * revenue))
		rows, total = append(rows, fmt.Sprint(rest, " ", cents)), total+cents
	}
	slices.Sort(rows)
	return rows, fmt.Sprintf("%d rows, %d.%02d", len(rows), total/100, total%100)
}

// retailTables creates the data set's tables, with no orders yet. It returns those, and
// their rows by the day of arrival.
func retailTables(e *env) (orders retail.Table, days [][][]any) {
	for name, file := range map[string]string{"items": retail.Items, "products": retail.Products, "published": retail.Revenue} {
		table := retailFile(e, file)
		e.create(name, table.Definitions(), asRows(table.Rows...)...)
	}
	orders = retailFile(e, retail.Orders)
	e.create("orders", orders.Definitions())
	days, err := orders.Days("_loaded_at")
	e.check(err)
	return orders, days
}

// daysOfABatch returns how many of all the days are delivered at once.
func daysOfABatch(e *env, all int) int {
	switch {
	case e.slow():
		return all
	case full() || e.q.Traits.Dynamic:
		return 1
	}
	return 40
}

func retailRevenueMatchesThePublishedTable(e *env) {
	orders, days := retailTables(e)
	timeOf := func(r row, column string) time.Time {
		t, err := time.Parse("2006-01-02T15:04:05", fmt.Sprint(r[slices.Index(orders.Columns, column)]))
		e.check(err)
		return t
	}

	m := weeklyRevenue(e)
	atYearEnd := map[int]string{2023: "287 rows, 236224.92", 2024: "593 rows, 519669.23", 2025: "869 rows, 733111.07", 2026: "871 rows, 733684.59"}
	var arrived []row
	var mark time.Time
	for year := 2023; year <= 2026; year++ {
		ofYear := slices.DeleteFunc(slices.Clone(days), func(day [][]any) bool { return timeOf(day[0], "_loaded_at").Year() != year })
		for batch := range slices.Chunk(ofYear, daysOfABatch(e, len(days))) {
			rows := asRows(slices.Concat(batch...)...)
			e.insert("orders", rows...)
			// The rows at the mark are read again, and those before it are not.
			arrived = append(slices.DeleteFunc(arrived, func(r row) bool { return timeOf(r, "_loaded_at").Before(mark) }), rows...)
			var weeks []watermark.Partition
			for _, r := range arrived {
				week := watermark.Date(watermark.Week.Floor(timeOf(r, "ordered_at")).Date())
				if !slices.ContainsFunc(weeks, func(p watermark.Partition) bool { return p.Values[0] == week }) {
					weeks = append(weeks, watermark.Partition{Values: []watermark.Value{week}})
				}
			}
			report := e.load(m)
			if !mark.IsZero() {
				wantOnlyWeeks(e, report, weeks)
			}
			mark = report.Mark.Time()
		}
		_, figure := revenueRows(e, "t")
		equal(e, fmt.Sprint("the table at the end of ", year), figure, atYearEnd[year])
	}

	published, _ := revenueRows(e, "published")
	got, _ := revenueRows(e, "t")
	equal(e, "the weekly table", got, published)
	lateArrivals := incremental.Window(watermark.Date(2024, time.October, 1), watermark.Date(2025, time.May, 1))
	for range 2 {
		c := e.load(m, lateArrivals).Counts
		if c.Unchanged == 0 || c.Inserted+c.Removed > 0 {
			e.Errorf("a range that was run again did not find its rows unchanged: %v", c)
		}
		got, _ = revenueRows(e, "t")
		equal(e, "the weekly table after a range was run again", got, published)
	}
}

// wantOnlyWeeks checks that a run read the rows of some weeks and no others.
func wantOnlyWeeks(e *env, report incremental.Report, weeks []watermark.Partition) {
	e.Helper()
	equal(e, "the weeks replaced", report.Partitions, int64(len(weeks)))
	var dates []string
	for _, week := range weeks {
		dates = append(dates, e.literal(week.Values[0], e.column("iso_week date")))
	}
	stored := e.texts(e.sql(`SELECT COUNT(*) FROM {t} WHERE "iso_week" IN (` + strings.Join(dates, ", ") + ")"))
	equal(e, "the rows read", fmt.Sprint(report.Counts.Candidates), stored[0][0])
}

func retailCustomerHistoryInAnyOrder(e *env) {
	customers := retailFile(e, retail.Customers)
	text := []string{"first_name", "last_name", "city", "state", "country", "segment"}
	for _, history := range []struct {
		name     string
		byTime   bool
		versions int
	}{{"ByTime", true, 1080}, {"ByColumn", false, 62}} {
		e.sub(history.name, func(e *env) {
			e.create("s", customers.Definitions())
			s := strategy.SCD2{Key: []string{"customer_id"}, Time: "snapshot_at", ByTime: history.byTime, Compare: text}
			inOrder := asRows(customers.Rows...)
			slices.SortStableFunc(inOrder, func(a, b row) int { return strings.Compare(fmt.Sprint(a[1]), fmt.Sprint(b[1])) })
			backwards, shuffled := slices.Clone(inOrder), slices.Clone(inOrder)
			slices.Reverse(backwards)
			rand.New(rand.NewPCG(1, 0)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
			orders, batch := [][]row{shuffled, inOrder, backwards}, 270
			switch {
			case e.slow():
				orders, batch = orders[:1], 540
			case full():
				batch = 30
			}

			var first []string
			for i, rows := range orders {
				m := tableModel(e, s)
				m.Target.Name = fmt.Sprint("t", i)
				for rows := range slices.Chunk(rows, batch) {
					e.replace("s", rows...)
					e.load(m)
				}
				if i == 0 {
					first = e.rows(m.Target.Name)
				}
				e.want(m.Target.Name, "", first...)
			}
			e.want("t0", "_is_current", slices.Concat(slices.Repeat([]string{"1"}, 30), slices.Repeat([]string{"0"}, history.versions-30))...)
			equal(e, "the flaws", checkValidity(e, incremental.Validity{Table: e.table("t0"), Key: s.Key, Current: "_is_current"}), incremental.ValidityReport{})
		})
	}
}

func retailSourceWindowsOverlapAndGap(e *env) {
	customers := retailFile(e, retail.Customers)
	e.create("s", customers.Definitions(), asRows(customers.Rows...)...)
	report := checkValidity(e, incremental.Validity{Table: e.table("s"), Key: []string{"customer_id"}, From: "valid_from", Until: "valid_until", Limit: 1000})
	got, want := map[string]int{}, map[string]int{}
	for _, flaw := range report.Flaws {
		got[fmt.Sprint(flaw.Kind, " ", flaw.Key)]++
	}
	for id := 1; id <= 5; id++ {
		want[fmt.Sprint("overlap customer_id=", id)], want[fmt.Sprint("gap customer_id=", id+5)] = 35, 35
	}
	equal(e, "the flaws of each customer", got, want)
	report.Flaws = nil
	equal(e, "the counts", report, incremental.ValidityReport{Overlaps: 175, Gaps: 175})
}
