package watermark

import "fmt"

// Nulls says what becomes of a row whose cursor is NULL. No mark ever passes
// such a row, so every run meets it again.
type Nulls int

// The policies for a NULL cursor.
const (
	FailNulls    Nulls = iota // the run fails
	IncludeNulls              // the row is a candidate on every run
	SkipNulls                 // the row is left out, and counted
)

func (n Nulls) validate() error {
	if n < FailNulls || n > SkipNulls {
		return fmt.Errorf("unknown policy %d; use FailNulls, IncludeNulls or SkipNulls", n)
	}
	return nil
}
