package watermark

import (
	"time"

	"github.com/incremental/incremental/internal/fault"
)

// HighWater selects the rows whose cursor is at or past the greatest value
// loaded so far, less a lookback. The boundary is read again, so rows that tie
// with it are never lost.
type HighWater struct {
	// Column is the cursor: a column that grows as rows arrive or change. It is a number,
	// a time, a date, text, bytes, a UUID or a PostgreSQL pg_lsn.
	Column string

	// Lookback reads again behind the mark. With none, a row that arrives with
	// a cursor below the mark is missed.
	Lookback Lookback

	// Start is the least cursor value read, except by a window. If zero, there
	// is no limit.
	Start Value

	// Nulls says what becomes of rows with a NULL cursor. By default they fail
	// the run.
	Nulls Nulls

	// FromTarget takes the mark from the target's greatest cursor value on every
	// run, and not from stored state.
	FromTarget bool

	// Tolerance is how far past the clock a time may be and still move the
	// mark. Later rows load, are reported, and are read again.
	Tolerance time.Duration

	// CommitSafe holds the mark back until every transaction that was in flight
	// when it was read has ended, so that no row is lost to a slow writer. It
	// needs rows that come from PostgreSQL, and a cursor that the database assigns from
	// an uncached sequence or its own clock.
	CommitSafe bool

	// Batch, if set, commits after about so many rows, in the cursor's order, so that a run
	// which fails keeps what it has loaded. Rows with one cursor value stay together. A source
	// in Go must yield in that order. A window and a full refresh are always one commit.
	Batch int
}

// Next returns the range to read after the given mark, which is the zero Value
// before the first load. It needs no database.
func (h HighWater) Next(mark Value) (Range, error) {
	if err := h.fits(mark.kind); err != nil {
		return Range{}, err
	}
	from := h.Lookback.before(mark)
	if from.Compare(h.Start) < 0 && (from.IsZero() || from.kind != KindText) {
		from = h.Start
	}
	return Range{From: from}, nil
}

func (h HighWater) fits(kind Kind) error {
	var problems fault.List
	problems.Add("HighWater.Lookback", h.Lookback.validate())
	problems.Add("HighWater.Lookback", h.Lookback.fits(kind))
	problems.If(kind != "" && !h.Start.IsZero() && !kind.Comparable(h.Start.kind),
		"HighWater.Start", "is of kind %s, and the cursor of kind %s", h.Start.kind, kind)
	return problems.Err()
}

// Spec implements [Selector].
func (h HighWater) Spec() (Spec, error) {
	var problems fault.List
	problems.If(h.Column == "", "HighWater.Column", "name the cursor column")
	problems.Add("", h.fits(h.Start.kind))
	problems.Add("HighWater.Start", h.Start.Validate())
	problems.Add("HighWater.Nulls", h.Nulls.validate())
	problems.If(h.Tolerance < 0, "HighWater.Tolerance", "cannot be negative")
	problems.If(h.Batch < 0, "HighWater.Batch", "cannot be negative")
	problems.If(h.CommitSafe && h.FromTarget, "HighWater.CommitSafe", "holds back a stored mark, so it cannot be set with FromTarget")
	return Spec{
		Name: "HighWater", Field: "Column", Columns: []string{h.Column},
		Cursor: h.Column, Tolerance: h.Tolerance, Writers: h.CommitSafe, Batch: h.Batch,
	}, problems.Err()
}

// Probes implements [Selector].
func (h HighWater) Probes(run Run) []Probe {
	if run.Adopt || h.FromTarget && !run.Fresh {
		return []Probe{{Target: true, Max: h.Column, Cursor: true}}
	}
	return nil
}

// Select implements [Selector].
func (h HighWater) Select(run Run, answers [][]Partition) ([]Selection, error) {
	if err := h.fits(run.Kind); err != nil {
		return nil, err
	}
	mark := run.Progress.Mark
	if len(answers) > 0 && len(answers[0]) > 0 {
		mark = answers[0][0].Max
	}
	next, err := h.Next(mark)
	selections := []Selection{{Columns: []string{h.Column}, Ranges: Ranges{next}, Nulls: &h.Nulls}}
	if w := run.Window; w != nil {
		if h.FromTarget && w.From.Compare(later(mark, h.Start)) > 0 {
			return nil, fault.New(fault.ErrModel, "Window: %v starts past the target's rows, so under FromTarget those before it would never load; run with no window first", *w)
		}
		selections = run.window(h.Column)
	}
	selections[0].Mark = mark
	return selections, err
}

// Advance implements [Selector].
func (h HighWater) Advance(run Run, s Selection, seen Outcome) Progress {
	switch {
	case run.Window != nil:
		return Progress{Mark: s.Mark, Held: run.Progress.Held}
	case h.CommitSafe:
		return holdBack(run, s.Mark, seen)
	default:
		return Progress{Mark: later(s.Mark, seen.Max)}
	}
}
