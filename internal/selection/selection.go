package selection

import (
	"reflect"
	"slices"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/names"
	"github.com/incremental/incremental/internal/probe"
	"github.com/incremental/incremental/internal/source"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// Selection is the source rows of one commit.
type Selection struct {
	Rows   watermark.Selection // all that the strategy must see
	Filter dialect.Filter      // keeps those rows of the source
	Rest   Queue               // for the commits that follow

	Narrowed bool // the source has left out some of Rows by itself

	selector Selector
	run      watermark.Run
	given    watermark.Selection // as the selector gave it
	batch    *source.Batch       // nil unless the rows are to be cut
}

// Next takes the first selection from a queue. The run is that of its commit.
func (s Selector) Next(q Queue, run watermark.Run, source dialect.Columns) (Selection, error) {
	run.Kind, run.Writers = q.asked.Kind, q.asked.Writers
	given, resume := q.selections[0], q.resume
	q.selections, q.resume = q.selections[1:], watermark.Value{}
	rows, batch := s.fromMark(given, run, resume, source)
	rows, err := s.widen(rows, run.Window != nil, source)
	if err != nil {
		return Selection{}, err
	}
	filter, err := s.q.Filter(rows, source)
	if err != nil {
		field := "Select"
		if run.Window != nil {
			field = "Window"
		}
		return Selection{}, fault.New(fault.ErrModel, "%s: %w", field, err)
	}
	return Selection{Rows: rows, Filter: filter, Rest: q, selector: s, run: run, given: given, batch: batch}, nil
}

// widen adds to a selection all that the strategy must see with it.
func (s Selector) widen(rows watermark.Selection, windowed bool, source dialect.Columns) (watermark.Selection, error) {
	if s.strategy.Absence && !rows.Declared && !rows.All() {
		rows = watermark.Selection{Columns: rows.Columns, Ranges: watermark.Ranges{{}}, Nulls: rows.Nulls}
		if rows.Nulls == nil || *rows.Nulls == watermark.SkipNulls {
			rows.Nulls = new(watermark.IncludeNulls) // a skipped row would look deleted
		}
	}
	return s.wholeGrains(rows, windowed, source)
}

// Regrouped returns the filter for the target's rows that a strategy replaces, if they are whole
// groups that have had arrivals. Most of those may come out the same.
func (s Selection) Regrouped(stored dialect.Columns) (dialect.Filter, bool) {
	spec := s.selector.strategy
	replaces := spec.Unit != strategy.EachRow && len(spec.Key) == 0 && names.Within(s.Rows.Columns, spec.Group)
	if !s.selector.onArrivals || !replaces || !s.Rows.Declared || len(s.Rows.Partitions)+len(s.Rows.Ranges) == 0 {
		return nil, false
	}
	filter, err := s.selector.q.Filter(s.Rows, stored)
	return filter, err == nil
}

// Last reports whether this is the run's last commit.
func (s Selection) Last() bool { return s.Rest.Len() == 0 }

// Cursor returns the source column that moves the mark, or "".
func (s Selection) Cursor() string { return s.selector.Cursor() }

// Request returns what to ask of the source, at the time now. A follower must be given all its rows.
func (s Selection) Request(now time.Time, follows bool) source.Request {
	spec := s.selector.strategy
	// With no selector, a template may pick the groups to replace.
	picksGroups := spec.Unit == strategy.EachGroup && s.selector.selector == nil && !follows
	needsAll := spec.Absence || spec.Unit != strategy.EachRow && !picksGroups
	r := source.Request{Selection: s.Rows, Incremental: !s.run.Fresh && !s.Rows.Declared && !needsAll, AsOf: source.Moment{Now: now}, Cursor: s.Cursor(), Batch: s.batch}
	if picksGroups && !spec.WholeGroups {
		r.Groups = source.Groups{Columns: spec.Group, Grain: spec.Grain}
	}
	if s.selector.onArrivals {
		if r.AsOf.Mark = s.given.Mark; !s.Last() {
			r.AsOf.Mark = s.Rest.selections[s.Rest.Len()-1].Mark
		}
	}
	return r
}

// AsOf returns the selection for rows whose read began earlier. They do not answer
// for an interval that has ended since, nor for what has arrived since.
func (s Selection) AsOf(began source.Moment) Selection {
	s.run.Now = began.Now
	switch {
	case !s.selector.onArrivals:
	case s.Last():
		s.given.Mark = began.Mark
	default:
		s.Rest.selections = slices.Clone(s.Rest.selections)
		s.Rest.selections[s.Rest.Len()-1].Mark = began.Mark
	}
	return s
}

// CheckCursor checks the greatest cursor in the batch against the mark and the
// selector. Where only values tell a column's kind, this is the first chance to.
func (s Selection) CheckCursor(seen watermark.Value) error {
	switch mark := s.given.Mark; {
	case seen.IsZero() || s.selector.Cursor() == "":
		return nil
	case !mark.IsZero() && !mark.Kind().Comparable(seen.Kind()):
		return fault.New(fault.ErrData, "the cursor %q has the %s %.80q, and its mark is the %s %v; give times in ISO 8601, or reset the mark",
			s.selector.Cursor(), seen.Kind(), seen, mark.Kind(), mark)
	case s.run.Kind != "":
		return nil
	}
	// The selector is asked again, now with the kind, only for its error.
	run, answers := s.Rest.asked, s.Rest.answers
	before := s.selector.Probes(run)
	run.Kind = seen.Kind()
	if probes := s.selector.Probes(run); !reflect.DeepEqual(probes, before) {
		answers = probe.Empty(probes)
	}
	_, err := s.selector.selector.Select(run, answers)
	return fault.InModel(err)
}

// Advance returns the progress to store once the selection is loaded.
func (s Selection) Advance(seen watermark.Outcome) watermark.Progress {
	if s.selector.selector == nil {
		return watermark.Progress{}
	}
	return s.selector.selector.Advance(s.run, s.given, seen)
}

// Given returns the queue of one selection that a host chose: some partitions, or
// else a range, which is zero for every row.
func (s Selector) Given(r watermark.Range, partitions [][]watermark.Value, run watermark.Run, source dialect.Columns) (Queue, error) {
	rows := watermark.Selection{Columns: s.spec.Columns, Declared: true}
	if s.selector == nil {
		rows.Columns = []string{s.strategy.Column}
	}
	var err error
	switch {
	case len(partitions) > 0:
		for _, values := range partitions {
			rows.Partitions = append(rows.Partitions, watermark.Partition{Values: values})
		}
	case s.Cursor() != "" && r.To.IsZero():
		// An open range is read as after a mark, under the selector's policy for NULL.
		if rows, err = s.Everything(source, run.Now); !r.IsZero() {
			rows.Ranges = watermark.Ranges{r}
		}
	case !r.IsZero():
		rows.Columns, rows.Ranges = rows.Columns[:min(1, len(rows.Columns))], watermark.Ranges{r}
	case s.selector == nil:
		rows, err = s.withoutSelector(run)
	default:
		rows.Columns = nil
	}
	return Queue{selections: []watermark.Selection{rows}, asked: run}, err
}

// ToCompare returns the rows that a reconciliation reports on.
func (s Selector) ToCompare(window *watermark.Range, source dialect.Columns, now time.Time) (watermark.Selection, error) {
	rows, err := s.Everything(source, now)
	if err != nil {
		return rows, err
	}
	if rows.Nulls != nil && *rows.Nulls == watermark.SkipNulls {
		rows.Nulls = nil
	}
	if window != nil {
		rows = watermark.Selection{Columns: []string{s.Column()}, Ranges: watermark.Ranges{*window}}
	}
	return s.wholeGrains(rows, window != nil, source)
}

// Exactly returns a selection of the given rows, which moves no progress.
func (s Selector) Exactly(rows watermark.Selection, source dialect.Columns) (Selection, error) {
	rows.Declared = true
	filter, err := s.q.Filter(rows, source)
	return Selection{Rows: rows, Filter: filter, selector: Selector{q: s.q, strategy: s.strategy}}, fault.InModel(err)
}
