// Package retail reads the retail data set: three years of synthetic orders from
// Bruin's SQL course (Apache 2.0), with late arrivals and resent rows. The files
// are not part of this module.
package retail

import (
	"encoding/csv"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// DirVariable is the environment variable that names the data set's folder.
const DirVariable = "INCREMENTAL_RETAIL_DIR"

// The files of the data set.
const (
	Orders    = "orders.csv"
	Items     = "order_items.csv"
	Products  = "products.csv"
	Customers = "customer_snapshots.csv"
	Revenue   = "expected_weekly_category_revenue.csv"
)

// Table is the content of one file.
type Table struct {
	Columns []string
	Rows    [][]any // each value is a string as the file spells it, or nil for NULL
}

// Read reads one file of the data set in dir.
func Read(dir, file string) (Table, error) {
	f, err := os.Open(filepath.Join(dir, file))
	if err != nil {
		return Table{}, err
	}
	defer f.Close()
	records, err := csv.NewReader(f).ReadAll()
	if err != nil {
		return Table{}, fmt.Errorf("%s: %w", file, err)
	}
	if len(records) == 0 {
		return Table{}, fmt.Errorf("%s has no header", file)
	}
	t := Table{Columns: records[0]}
	for _, record := range records[1:] {
		row := make([]any, len(record))
		for i, field := range record {
			if field != "" {
				row[i] = field
			}
		}
		t.Rows = append(t.Rows, row)
	}
	return t, nil
}

// Kind returns the type of a column of any of the files: int, money, date, time
// (with no zone), instant or text.
func Kind(column string) string {
	switch column {
	case "line_number", "quantity", "order_line_count":
		return "int"
	case "order_total", "unit_price", "net_price", "list_price", "unit_cost", "revenue":
		return "money"
	case "promised_delivery_date", "snapshot_at", "valid_from", "valid_until", "iso_week":
		return "date"
	case "ordered_at", "_loaded_at":
		return "time"
	case "ordered_at_utc":
		return "instant"
	}
	if strings.HasSuffix(column, "_id") {
		return "int"
	}
	return "text"
}

// Definitions returns each column's name and [Kind], with a space between.
func (t Table) Definitions() []string {
	definitions := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		definitions[i] = column + " " + Kind(column)
	}
	return definitions
}

// Days cuts the rows by the day of a date or time column, earliest first. Days
// with no rows are left out.
func (t Table) Days(column string) ([][][]any, error) {
	at := slices.Index(t.Columns, column)
	if at < 0 {
		return nil, fmt.Errorf("there is no column %q", column)
	}
	byDay := map[string][][]any{}
	for _, row := range t.Rows {
		text, _ := row[at].(string)
		day, _, _ := strings.Cut(text, "T")
		if _, err := time.Parse(time.DateOnly, day); err != nil {
			return nil, fmt.Errorf("%s: %w", column, err)
		}
		byDay[day] = append(byDay[day], row)
	}
	var days [][][]any
	for _, day := range slices.Sorted(maps.Keys(byDay)) {
		days = append(days, byDay[day])
	}
	return days, nil
}
