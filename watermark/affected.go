package watermark

import (
	"cmp"
	"slices"
	"strings"

	"github.com/incremental/incremental/internal/fault"
)

// maxGroups is the most groups that one statement names. Past it, reading the
// whole source is the cheaper way to cover them.
const maxGroups = 10_000

// Affected applies the two-timestamp rule: find new information by when it
// arrived, then recompute the whole groups that it belongs to by when it
// happened. A group that has become empty is cleared.
//
// A window bounds Arrival. When more than 10,000 groups are affected, the
// whole source is read.
type Affected struct {
	// Changes is a query that gives one row for each arrival, with the Arrival,
	// Group and Key columns.
	Changes string

	// Arrival is the cursor of Changes. It may not be NULL.
	Arrival string

	// Group names the columns, in both Changes and the source, whose values make
	// a group.
	Group []string

	// Key identifies a row of Changes. With it, each key's group is remembered,
	// so a row that moves refreshes the group that it left as well. Without it,
	// rows must never move.
	Key []string

	// Lookback reads Changes again behind the mark.
	Lookback Lookback
}

// Spec implements [Selector].
func (a Affected) Spec() (Spec, error) {
	var problems fault.List
	problems.If(strings.TrimSpace(a.Changes) == "", "Affected.Changes", "give the query that lists arrivals")
	problems.If(a.Arrival == "", "Affected.Arrival", "name the column that says when a change arrived")
	problems.If(len(a.Group) == 0, "Affected.Group", "name the columns that make a group")
	problems.Names("Affected.Group", a.Group)
	problems.Names("Affected.Key", a.Key)
	problems.Add("Affected.Lookback", a.Lookback.validate())
	return Spec{Name: "Affected", Field: "Group", Columns: slices.Clone(a.Group), Cursor: a.Arrival, Regroups: true}, problems.Err()
}

// Probes implements [Selector].
func (a Affected) Probes(run Run) []Probe {
	arrivals := Range{From: a.Lookback.before(run.Progress.Mark)}
	if run.Window != nil {
		arrivals = *run.Window
	}
	return []Probe{{Query: a.Changes, Group: a.Group, Key: a.Key, Max: a.Arrival, Cursor: true, Range: arrivals, Limit: maxGroups}}
}

// Select implements [Selector].
func (a Affected) Select(run Run, answers [][]Partition) ([]Selection, error) {
	s := Selection{Columns: a.Group, Declared: true}
	groups := slices.Concat(answers...)
	for _, group := range groups {
		s.Partitions = append(s.Partitions, Partition{Values: group.Values})
		if group.Max.Compare(s.Mark) > 0 {
			s.Mark = group.Max
		}
	}
	if len(groups) > maxGroups || run.Window == nil && (run.Fresh || run.Progress.Mark.IsZero()) {
		s.Columns, s.Partitions = nil, nil
	}
	var problems fault.List
	problems.Add("Affected.Lookback", a.Lookback.fits(cmp.Or(s.Mark, run.Progress.Mark).kind))
	return []Selection{s}, problems.Err()
}

// Advance implements [Selector].
func (Affected) Advance(run Run, s Selection, _ Outcome) Progress {
	if run.Window != nil {
		return run.Progress
	}
	return Progress{Mark: later(run.Progress.Mark, s.Mark)}
}
