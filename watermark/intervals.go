package watermark

import (
	"cmp"
	"time"

	"github.com/incremental/incremental/internal/fault"
)

// maxIntervals is the most commits that one run makes.
const maxIntervals = 100_000

// Intervals keeps a ledger of finished intervals and selects whatever is
// missing from it, up to the clock. Each interval commits alone, so a run that
// fails resumes where it stopped. The interval that holds the clock is loaded
// but not recorded as done.
//
// A window is a backfill: it restates its intervals, finished or not. Adjacent
// intervals are stored as one range, so the ledger grows only with its gaps.
type Intervals struct {
	// Column is the time or date column that places a row in an interval.
	Column string

	// Grain is the length of an interval.
	Grain Grain

	// Begin lies in the first interval.
	Begin time.Time

	// Location is the zone whose calendar cuts the intervals. If nil, it is UTC.
	Location *time.Location

	// Lookback restates finished intervals that precede a missing one.
	Lookback Lookback

	// Batch is the most intervals that commit together. If zero, it is 1. A
	// full refresh is always one commit.
	Batch int

	// Nulls says what becomes of rows whose Column is NULL. By default they fail
	// the run.
	Nulls Nulls
}

// Spec implements [Selector].
func (v Intervals) Spec() (Spec, error) {
	var problems fault.List
	problems.If(v.Column == "", "Intervals.Column", "name the time column")
	problems.If(v.Grain < Hour || v.Grain > Year, "Intervals.Grain", "choose Hour, Day, Week, Month or Year")
	problems.If(v.Begin.IsZero(), "Intervals.Begin", "give the time at which history begins")
	problems.Add("Intervals.Begin", Time(v.Begin).Validate())
	problems.Add("Intervals.Lookback", v.Lookback.validate())
	problems.If(v.Batch < 0, "Intervals.Batch", "cannot be negative")
	problems.Add("Intervals.Nulls", v.Nulls.validate())
	return Spec{Name: "Intervals", Field: "Column", Columns: []string{v.Column}}, problems.Err()
}

// Probes implements [Selector].
func (v Intervals) Probes(run Run) []Probe {
	if run.Adopt {
		return []Probe{{Target: true, Max: v.Column, Cursor: true}}
	}
	return nil
}

// Missing returns the finished intervals, from Begin to now, that progress
// does not record as done.
func (v Intervals) Missing(progress Progress, now time.Time) Ranges {
	return Ranges{}.Add(Range{v.floor(v.Begin), v.floor(now)}).Remove(progress.Done...)
}

// Select implements [Selector].
func (v Intervals) Select(run Run, answers [][]Partition) ([]Selection, error) {
	var problems fault.List
	problems.If(run.Kind != "" && !run.Kind.temporal(), "Intervals.Column", "%q is not a time or a date", v.Column)
	problems.If(run.Kind == KindDate && v.Grain == Hour, "Intervals.Grain", "%q is a date and has no hours", v.Column)
	var adopted Value
	if len(answers) > 0 && len(answers[0]) > 0 && answers[0][0].Max.kind.temporal() {
		adopted = v.floor(v.instant(answers[0][0].Max))
		run.Progress.Done = Ranges{}.Add(Range{v.floor(v.Begin), adopted})
	}
	todo, err := v.todo(run)
	problems.Add("", err)
	if len(problems) > 0 {
		return nil, problems.Err()
	}

	var selections []Selection
	for _, r := range todo {
		for from := r.From; from.Compare(r.To) < 0; {
			if len(selections) == maxIntervals {
				return nil, fault.New(fault.Model, "Intervals: more than %d commits are due; raise Batch, or check Begin and Grain", maxIntervals)
			}
			to := r.To
			if end := v.shift(from, min(cmp.Or(v.Batch, 1), maxIntervals)); !run.Atomic && end.Compare(to) < 0 {
				to = end
			}
			bounds := Range{v.as(run.Kind, from), v.as(run.Kind, to)}
			selections = append(selections, Selection{Columns: []string{v.Column}, Ranges: Ranges{bounds}, Declared: true, Mark: adopted})
			from = to
		}
	}
	switch {
	case len(selections) == 0:
		return []Selection{{Columns: []string{v.Column}, Declared: true, Mark: adopted}}, nil
	case run.Atomic:
		for _, s := range selections[1:] {
			selections[0].Ranges = selections[0].Ranges.Add(s.Ranges...)
		}
		selections = selections[:1]
	}
	if run.Window == nil {
		selections[len(selections)-1].Nulls = &v.Nulls
	}
	return selections, nil
}

// todo returns the instants that a run covers.
func (v Intervals) todo(run Run) (Ranges, error) {
	all := Range{v.floor(v.Begin), v.shift(Time(run.Now), 1)}
	if run.Window != nil {
		window := all
		for given, end := range map[Value]*Value{run.Window.From: &window.From, run.Window.To: &window.To} {
			if given.IsZero() {
				continue
			}
			*end = Time(v.instant(given))
			if !given.kind.temporal() || v.floor(end.time) != *end {
				return nil, fault.New(fault.Model, "Window: %v is not the start of a %v in %v; give whole intervals", *run.Window, v.Grain, v.zone())
			}
		}
		return Ranges{}.Add(window), nil
	}
	var todo []Range
	for _, r := range (Ranges{}).Add(all).Remove(run.Progress.Done...) {
		r.From = v.shift(Time(r.From.time.Add(-v.Lookback.duration)), -int(min(v.Lookback.units, maxIntervals)))
		todo = append(todo, r)
	}
	return Ranges{}.Add(todo...).Remove(Range{To: all.From}), nil
}

// Advance implements [Selector].
func (v Intervals) Advance(run Run, s Selection, _ Outcome) Progress {
	done := run.Progress.Done
	if !s.Mark.IsZero() {
		done = done.Add(Range{v.floor(v.Begin), s.Mark})
	}
	for _, r := range s.Ranges {
		loaded := Ranges{{Time(v.instant(r.From)), Time(v.instant(r.To))}}
		done = done.Add(loaded.Remove(Range{From: v.floor(run.Now)})...)
	}
	return Progress{Done: done}
}

func (v Intervals) zone() *time.Location { return cmp.Or(v.Location, time.UTC) }

func (v Intervals) floor(t time.Time) Value { return v.shift(Time(t), 0) }

func (v Intervals) shift(t Value, n int) Value { return Time(v.Grain.shift(t.time.In(v.zone()), n)) }

// instant returns a time as it is, and a date as its start in the zone.
func (v Intervals) instant(t Value) time.Time {
	if t.kind == KindDate {
		return Earliest(t.time, v.zone())
	}
	return t.time
}

// as undoes instant for a date column.
func (v Intervals) as(kind Kind, t Value) Value {
	if kind == KindDate {
		return Date(t.time.In(v.zone()).Date())
	}
	return t
}
