package watermark

import (
	"fmt"
	"strings"
)

// Selection is a set of source rows. The zero Selection is all of them.
type Selection struct {
	// Columns are the columns that Ranges or Partitions bound. If there are
	// none, every row is selected.
	Columns []string `json:"columns,omitempty"`

	// Ranges selects the rows whose first column lies in any of them.
	Ranges Ranges `json:"ranges,omitempty"`

	// Nulls, with Ranges, selects rows whose first column is NULL and says what
	// becomes of them. If it is nil they are not read.
	Nulls *Nulls `json:"nulls,omitempty"`

	// Partitions selects the rows whose columns have any of these values.
	Partitions []Partition `json:"partitions,omitempty"`

	// Declared says that the selection stands for itself, like a window: what a
	// replacing strategy holds for it is cleared even if it now has no rows.
	Declared bool `json:"declared,omitempty"`

	// Mark, Gone and State pass what Select found to the same selector's Advance: a
	// mark, the loaded partitions that the source no longer has, and anything else.
	Mark  Value       `json:"-"`
	Gone  []Partition `json:"-"`
	State []byte      `json:"-"`
}

// All reports whether s reads every row.
func (s Selection) All() bool {
	return len(s.Columns) == 0 || len(s.Ranges) == 1 && s.Ranges[0].IsZero() && s.Nulls != nil
}

// String describes s in a few words.
func (s Selection) String() string {
	columns := strings.Join(s.Columns, ", ")
	switch n := len(s.Ranges); {
	case s.All():
		return "every row"
	case n == 1:
		return fmt.Sprintf("%s in %v", columns, s.Ranges[0])
	case n > 1:
		return fmt.Sprintf("%s in %d ranges of %v", columns, n, Range{s.Ranges[0].From, s.Ranges[n-1].To})
	case len(s.Partitions) == 0:
		return "no row"
	case len(s.Partitions) == 1:
		return fmt.Sprintf("%s = %v", columns, s.Partitions[0].Values)
	default:
		return fmt.Sprintf("%d values of %s", len(s.Partitions), columns)
	}
}

// Partition is one combination of column values, with figures about its rows.
type Partition struct {
	Values []Value `json:"values"`
	Max    Value   `json:"max,omitzero"`
	Rows   int64   `json:"rows,omitempty"`
}

// key is equal for partitions with equal values.
func (p Partition) key() string {
	var b strings.Builder
	for _, v := range p.Values {
		fmt.Fprintf(&b, "%s%q", v.kind.family(), v)
	}
	return b.String()
}
