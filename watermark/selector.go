// Package watermark decides which rows a load reads.
//
// A [Selector] turns stored [Progress] into a [Selection], and what the load
// then saw into new Progress. Selectors do no I/O: they ask for facts as
// [Probe] values, and the host fetches them. A host that keeps its own mark
// needs only [HighWater.Next].
//
// All values are exact and all ranges are half-open.
package watermark

import (
	"fmt"
	"strings"
	"time"
)

// Selector chooses the source rows of each run.
type Selector interface {
	// Spec validates the selector and describes it.
	Spec() (Spec, error)

	// Probes returns the facts that Select needs.
	Probes(Run) []Probe

	// Select returns what to load, given one answer for each probe. The host
	// loads and commits the selections one by one.
	Select(run Run, answers [][]Partition) ([]Selection, error)

	// Advance returns the progress to store with a loaded selection.
	Advance(Run, Selection, Outcome) Progress
}

// Spec describes a selector to its host.
type Spec struct {
	Name string // the selector's type, for messages

	// Field names the field that holds Columns, for messages.
	Field string

	// Columns are the source columns that selections bound.
	Columns []string

	// Cursor is the column that the mark is a value of, or "" if there is no mark.
	Cursor string

	// Regroups says that selected rows are recomputed, not only added to.
	Regroups bool

	// Tolerance is how far past the clock a time cursor may move the mark.
	Tolerance time.Duration

	// Writers asks the host to fill Run.Writers and Outcome.Writers.
	Writers bool
}

// Progress is what a selector remembers between runs. The zero Progress is
// that of a model that has never run.
type Progress struct {
	Mark       Value       `json:"mark,omitzero"`        // the greatest cursor value loaded
	Held       *Held       `json:"held,omitempty"`       // a greater mark that is not safe yet
	Done       Ranges      `json:"done,omitempty"`       // the finished intervals
	Partitions []Partition `json:"partitions,omitempty"` // the loaded partitions
}

// Held is a mark that becomes safe once the given transactions have ended.
type Held struct {
	Mark    Value    `json:"mark"`
	Writers []string `json:"writers,omitempty"`
}

// Run is what a selector knows of the run that asks.
type Run struct {
	Progress Progress
	Now      time.Time
	Window   *Range   // the bounds that the caller asked for, or nil
	Kind     Kind     // of the first of Spec.Columns; "" if only its values tell
	Rebuild  bool     // the target starts empty: a first run or a full refresh
	Atomic   bool     // the run must be one selection
	Adopt    bool     // the target has rows, and nothing is known of how they came
	Writers  []string // the other transactions in flight before the source is read
}

// Probe asks for the distinct values of some columns, with a figure for each.
// With no Group, the answer is one Partition for all the rows.
type Probe struct {
	Target bool   // ask the target, not the source
	Query  string // ask this SQL, not the source

	Group []string // the columns to group by
	Max   string   // the column whose greatest value is wanted
	Count bool     // whether the number of rows is wanted

	// Cursor says that Max is a cursor: only rows in Range are read, values in
	// the future are passed over, and NULL is an error.
	Cursor bool
	Range  Range

	// Key makes the host remember each key's group, and answer also with the
	// groups that the keys it reads were last in.
	Key []string

	// Limit is the most partitions that the selector can use. The host may stop
	// one past it, and then answers with the greatest Max values.
	Limit int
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

	// Mark is the mark that a selector found by probing, for its own Advance.
	Mark Value `json:"-"`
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

// window returns the selection that the caller's window makes on a column.
func (r Run) window(column string) []Selection {
	return []Selection{{Columns: []string{column}, Ranges: Ranges{*r.Window}, Declared: true}}
}

// Outcome is what the host saw in the rows that it staged.
type Outcome struct {
	Max     Value    // the greatest cursor value that is not in the future
	Writers []string // the other transactions in flight after the source was read
}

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

// later returns the greater mark. The database orders text, and a run reads
// from the old mark up, so for text the one just seen is the greater.
func later(mark, seen Value) Value {
	if seen.kind == KindText || seen.Compare(mark) > 0 {
		return seen
	}
	return mark
}
