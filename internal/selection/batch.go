package selection

import (
	"cmp"
	"slices"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/names"
	"github.com/incremental/incremental/internal/source"
	"github.com/incremental/incremental/internal/wallclock"
	"github.com/incremental/incremental/watermark"
)

// fromMark settles where a selection of all rows from some cursor on starts, and how much of it
// one commit takes. If the run's last batch was cut, resume is where.
func (s Selector) fromMark(rows watermark.Selection, run watermark.Run, resume watermark.Value, columns dialect.Columns) (watermark.Selection, *source.Batch) {
	c, ok := columns.Find(s.Cursor())
	if !ok || rows.Declared || len(rows.Ranges) != 1 || !rows.Ranges[0].To.IsZero() {
		return rows, nil
	}
	from, counted := rows.Ranges[0].From, cmp.Or(resume, rows.Ranges[0].From)
	held := run.Progress.Held
	if !s.spec.Writers {
		held = nil
	} else if held != nil && !held.Mark.IsZero() && resume.IsZero() {
		counted = held.Mark
	}
	// A held mark is released only by a commit that has read all the rows below it again.
	releases := held != nil && !slices.ContainsFunc(held.Writers, func(w string) bool { return slices.Contains(run.Writers, w) })
	switch {
	case !resume.IsZero() && !releases:
		from = s.stored(resume, c)
	case s.stored(rows.Mark, c) != rows.Mark:
		from = s.stored(from, c)
	}
	rows.Ranges = watermark.Ranges{{From: from}}
	if s.spec.Batch == 0 || run.Atomic {
		return rows, nil
	}
	return rows, &source.Batch{
		Rows: s.spec.Batch, From: counted, Resumes: !resume.IsZero(),
		End: func(v watermark.Value) watermark.Value {
			if whole := s.grainOf(v, c); whole.From.Compare(v) != 0 {
				return whole.To
			}
			return v
		},
		Splits: func(last, next watermark.Value) bool { return s.splits(last, next, c) },
	}
}

// stored returns a value that the column shows for no row with a later cursor than v. It is v,
// unless the column rounds that, or shows it in an hour that its zone repeats.
func (s Selector) stored(v watermark.Value, c dialect.Column) watermark.Value {
	if v.Kind() == watermark.KindTime && s.q.Type(c).Class != dialect.Instant {
		v = watermark.Time(wallclock.BeforeRepeat(v.Time(), cmp.Or(s.q.Location, time.UTC)))
	}
	return s.q.Floor(v, c)
}

// grainOf returns the partition that holds a value of the cursor, or only that value if the
// strategy has no partitions by it.
func (s Selector) grainOf(v watermark.Value, c dialect.Column) watermark.Range {
	if s.strategy.Grain == 0 || !names.Has(s.strategy.Group[:1], c.Name) || !v.Kind().Comparable(watermark.KindTime) {
		return watermark.Range{From: v, To: v}
	}
	return s.q.Grain(v, c, s.strategy.Grain)
}

// splits reports whether rows with two cursors may be in different batches. With no key to tell
// them apart, they must differ even as the column stores them.
func (s Selector) splits(last, next watermark.Value, c dialect.Column) bool {
	if len(s.strategy.Key) == 0 {
		if next = s.grainOf(s.stored(next, c), c).From; last.Kind() == watermark.KindTime {
			last = watermark.Time(last.Time().Round(s.q.TimeUnit(c)))
		}
	}
	return next.Compare(last) > 0
}

// Cut returns the selection of the batch that a source has cut from it.
func (s Selection) Cut(cut source.Cut, columns dialect.Columns) (_ Selection, err error) {
	if cut.Next.IsZero() {
		return s, nil
	}
	s.Rest.resume = cut.Next
	if c, _ := columns.Find(s.Cursor()); cut.Exact && len(s.selector.strategy.Key) == 0 {
		cut.Next = s.selector.grainOf(s.selector.stored(cut.Next, c), c).From
	}
	if s.Rows = cut.Narrow(s.Rows); !cut.Exact {
		s.Filter, err = s.selector.q.Filter(s.Rows, columns)
	}
	return s, fault.InModel(err)
}
