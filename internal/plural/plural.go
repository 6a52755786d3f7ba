// Package plural counts things in messages.
package plural

import "fmt"

// Of returns a number with its noun, such as "1 row" or "2 rows".
func Of[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
