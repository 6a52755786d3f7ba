package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/incremental/incremental/internal/retail"
)

func Example() {
	if err := run(context.Background(), os.Stdout, nil); err != nil {
		fmt.Println(err)
	}
	// Output:
	// Replayed 30 days of arrivals.
	//
	// loaded by                     rows       revenue    net loss  wrong rows
	// one rebuild                     12      7,109.25        0.00           0
	// Affected on _loaded_at          12      7,109.25        0.00           0
	// ordered_at > the mark           12      4,825.50    2,283.75          11
	// ordered_at, lookback 0 days     12      4,825.50    2,283.75          11
	// ordered_at, lookback 3 days     12      6,296.20      813.05           8
	// ordered_at, lookback 7 days     12      6,629.70      479.55           3
}

// wantLines checks the start of some lines of a run's output, whatever their spacing.
func wantLines(t *testing.T, output string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), line) {
			t.Errorf("the output lacks %q:\n%s", line, output)
		}
	}
}

func TestRetailDataGivesThePublishedFigure(t *testing.T) {
	dir := os.Getenv(retail.DirVariable)
	if dir == "" || os.Getenv("INCREMENTAL_FULL") != "1" {
		t.Skipf("set INCREMENTAL_FULL=1, and %s to the folder of the retail data set", retail.DirVariable)
	}
	var out strings.Builder
	if err := run(t.Context(), &out, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	wantLines(t, out.String(),
		"Affected on _loaded_at 871 733,684.59 0.00 0",
		"ordered_at > the mark 845 634,607.52 99,077.07",
		"lookback 0 days 843 620,490.74 113,193.85",
		"lookback 3 days 869 707,964.85 25,719.74",
		"lookback 7 days 869 713,753.69 19,930.90")
}

func TestFilesAreReadRightOrRefused(t *testing.T) {
	const right = "Affected on _loaded_at 1 1,225.00 0.00 0"
	for _, test := range []struct{ name, old, new, want string }{
		{"as they are", "", "", right},
		{"Windows line ends", "\n", "\r\n", right},
		{"old Mac line ends", "\n", "\r", right},
		{"byte order mark", "order_id,o", "\ufefforder_id,o", right},
		{"padding and capitals", "order_status", " Order_Status ", right},
		{"empty rows", "\n2,2025", "\n,,,\n \n2,2025", right},
		{"a repeated line", "1,1,7,2,612.5\n", "1,1,7,2,612.5\n1,1,7,2,612.50\n", right},
		{"semicolons", ",", ";", "orders.csv: there is no column order_id"},
		{"a title", "order_id,o", "Orders\norder_id,o", "the first line must name the columns"},
		{"another encoding", "Books", "B\xfccher", "products.csv is not UTF-8"},
		{"a local date", "2025-03-03T09", "03/03/2025 09", `line 2: ordered_at is "03/03/2025 09:00:00"`},
		{"a decimal comma", "612.5", `"612,5"`, `order_items.csv: line 2: net_price is "612,5"`},
		{"a thousands point", "612.5", "1.250", "at most two decimals"},
		{"NULL spelled out", ",\n", ",NULL\n", `line 3: order_status is "NULL"`},
		{"a short row", ",\n", "\n", "line 3: wrong number of fields"},
		{"a product twice", "7,Books\n", "7,Books\n7,Toys\n", "line 3: an earlier row has the same product_id"},
		{"no rows", "7,Books\n", "", "products.csv: there are no rows"},
	} {
		t.Run(test.name, func(t *testing.T) {
			folder := fstest.MapFS{}
			for name, content := range map[string]string{
				"orders.csv": "order_id,ordered_at,_loaded_at,order_status\n" +
					"1,2025-03-03T09:00:00,2025-03-04T09:00:00,shipped\n2,2025-03-03 10:00,2025-03-05 10:00,\n",
				"order_items.csv": "order_id,line_number,product_id,quantity,net_price\n1,1,7,2,612.5\n2,1,7,1,3\n",
				"products.csv":    "product_id,category_name\n7,Books\n",
			} {
				folder[name] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(content, test.old, test.new))}
			}
			var out strings.Builder
			if err := run(t.Context(), &out, folder); err != nil {
				out.WriteString(err.Error())
			}
			wantLines(t, out.String(), test.want)
		})
	}
}
