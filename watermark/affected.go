package watermark

import (
	"cmp"
	"slices"
	"strings"

	"github.com/incremental/incremental/internal/fault"
)

// maxGroups is the most groups that one statement names.
const maxGroups = 10_000

// Affected applies the two-timestamp rule: find new information by when it
// arrived, then recompute the whole groups that it belongs to by when it
// happened. A group that has become empty is cleared.
//
// A first run reads the whole source. A window bounds Arrival. Each 10,000
// groups are a commit, and the mark moves with the last.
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

	// CommitSafe is as in [HighWater], for the transactions that write what Changes reads.
	CommitSafe bool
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
	return Spec{Name: "Affected", Field: "Group", Columns: slices.Clone(a.Group), Cursor: a.Arrival, Regroups: true, Writers: a.CommitSafe}, problems.Err()
}

// Probes implements [Selector].
func (a Affected) Probes(run Run) []Probe {
	arrivals := Range{From: a.Lookback.before(run.Progress.Mark)}
	if run.Window != nil {
		arrivals = *run.Window
	}
	probe := Probe{Query: a.Changes, Group: a.Group, Key: a.Key, Max: a.Arrival, Cursor: true, Range: arrivals}
	if a.readsAll(run) {
		probe.Limit = maxGroups // only the mark is wanted
	}
	return []Probe{probe}
}

// readsAll is true only of an empty target. Any other may hold groups that the
// source has aged out.
func (Affected) readsAll(run Run) bool { return run.Fresh && run.Window == nil }

// Select implements [Selector].
func (a Affected) Select(run Run, answers [][]Partition) ([]Selection, error) {
	var groups []Partition
	var mark Value
	for _, group := range slices.Concat(answers...) {
		groups = append(groups, Partition{Values: group.Values})
		if group.Max.Compare(mark) > 0 {
			mark = group.Max
		}
	}
	selections := []Selection{{Declared: true}}
	if !a.readsAll(run) {
		selections = inBatches(a.Group, groups, maxGroups)
	}
	selections[len(selections)-1].Mark = mark
	var problems fault.List
	problems.Add("Affected.Lookback", a.Lookback.fits(cmp.Or(mark, run.Progress.Mark).kind))
	return selections, problems.Err()
}

// Advance implements [Selector].
func (a Affected) Advance(run Run, s Selection, seen Outcome) Progress {
	switch {
	case run.Window != nil, a.CommitSafe && s.Mark.IsZero():
		return run.Progress
	case a.CommitSafe:
		return holdBack(run, run.Progress.Mark, Outcome{Max: s.Mark, Writers: seen.Writers})
	default:
		return Progress{Mark: later(run.Progress.Mark, s.Mark)}
	}
}
