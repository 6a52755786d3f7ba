package incremental

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/session"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// cursor returns the source column that the selector keeps a mark on, if any.
func (l *load) cursor() (dialect.Column, bool) {
	if !slices.Contains(l.selector.Columns, l.selector.Cursor) || l.selector.Regroups {
		return dialect.Column{}, false
	}
	return l.source.Find(l.selector.Cursor)
}

// selectRows settles which source rows this commit loads.
func (l *load) selectRows(ctx context.Context) (err error) {
	l.asked = watermark.Run{
		Progress: l.state.Progress, Now: l.now, Window: l.window,
		Fresh: l.fresh, Atomic: l.mode == ModeFullRefresh, Adopt: l.adopt,
	}
	if _, _, selector, _ := l.meaning(); l.fresh && (len(l.state.Columns) > 0 || l.refresh || l.mode == ModeFullRefresh) || selector != l.state.Selector {
		l.asked.Progress = watermark.Progress{}
	}
	if l.paged { // a range that followed the clock would never be the one that was fetched
		l.asked.Now = l.report.Started
	}
	l.pending = l.queue
	if len(l.pending) == 0 || l.fresh { // the target may be dropped between two commits
		if l.pending, err = l.ask(ctx); err != nil {
			return err
		}
		l.total = l.report.Commits + len(l.pending)
	}
	l.selection, l.pending = l.pending[0], l.pending[1:]
	return l.read(l.selection)
}

// ask returns the selections of the whole run. There is at least one.
func (l *load) ask(ctx context.Context) (selections []watermark.Selection, err error) {
	switch {
	case l.model.Select != nil:
	case l.window != nil:
		return []watermark.Selection{{Columns: []string{l.strategy.Column}, Ranges: watermark.Ranges{*l.window}, Declared: true}}, nil
	case l.strategy.Unit == strategy.EachRange && !l.fresh:
		return nil, fault.New(ErrModel, "Select: %s needs a range to replace; give it a Window or a selector, or run a FullRefresh", l.strategy.Name)
	default:
		return []watermark.Selection{l.strategy.Only}, nil
	}
	if len(l.selector.Columns) > 0 {
		c, _ := l.source.Find(l.selector.Columns[0])
		if l.asked.Kind, err = l.kindOf(ctx, c); err != nil {
			return nil, err
		}
	}
	if l.asked.Writers, err = l.writers(ctx); err != nil {
		return nil, err
	}
	var answers [][]watermark.Partition
	for _, p := range l.model.Select.Probes(l.asked) {
		answer, err := l.answer(ctx, p)
		if err != nil {
			return nil, err
		}
		answers = append(answers, answer)
	}
	if selections, err = l.model.Select.Select(l.asked, answers); err == nil && len(selections) == 0 {
		err = fault.New(ErrModel, "Select: %s made no selection", l.selector.Name)
	}
	return selections, asModel(err)
}

// kindOf returns the kind of the selector's column. If only values tell it, one is
// looked at where dates would fall in other intervals than times.
func (l *load) kindOf(ctx context.Context, c dialect.Column) (watermark.Kind, error) {
	kind, _ := l.q.Kind(c)
	source, isSQL := l.model.Source.source.(sqlSource)
	alike := l.selector.Grain != watermark.Hour && l.selector.Location.String() == l.q.Location.String()
	if kind != "" || l.selector.Grain == 0 || alike || !isSQL {
		return kind, nil
	}
	query, args, err := source.query(ctx, l, watermark.Selection{Declared: true})
	if err != nil {
		return "", err
	}
	_, rows, err := l.session.Texts(ctx, "select",
		fmt.Sprintf("SELECT %[1]s FROM %[2]s AS s WHERE %[1]s IS NOT NULL LIMIT 1", l.q.Ref("s", c), dialect.Subquery(query)), args...)
	if len(rows) > 0 && len(rows[0][0].String) == len(time.DateOnly) {
		return watermark.KindDate, nil
	}
	return "", err
}

func (l *load) writers(ctx context.Context) ([]string, error) {
	if !l.selector.Writers || l.session == nil {
		return nil, nil
	}
	ids, err := session.Select[string](ctx, l.session, "select", l.q.Writers())
	if slices.Contains(ids, "") {
		return nil, fault.New(ErrUnsupported, "%s.CommitSafe: the transaction's snapshot may be older than the list of writers; begin it as READ COMMITTED", l.selector.Name)
	}
	return ids, err
}

// read widens a selection to all that the strategy must see, and reports it.
func (l *load) read(s watermark.Selection) (err error) {
	if l.strategy.Absence && !s.Declared && !s.All() {
		s = watermark.Selection{Columns: s.Columns, Ranges: watermark.Ranges{{}}, Nulls: s.Nulls}
		if s.Nulls == nil || *s.Nulls == watermark.SkipNulls {
			s.Nulls = new(watermark.IncludeNulls) // a skipped row would look deleted
		}
	}
	if s, err = l.wholeGrains(s); err != nil {
		return err
	}
	if _, err := l.q.Filter(s, l.source); err != nil {
		field := "Select"
		if l.window != nil {
			field = "Window"
		}
		return fault.New(ErrModel, "%s: %w", field, err)
	}
	l.batch.Selection = s

	if n := len(s.Ranges); n > 0 && l.report.Commits == 0 {
		l.report.Range = watermark.Range{From: s.Ranges[0].From, To: s.Ranges[n-1].To}
	} else if n > 0 {
		l.report.Range.To = s.Ranges[n-1].To
		s.Ranges = watermark.Ranges{l.report.Range}
	}
	if l.report.Selected = s.String(); l.report.Commits > 0 && len(s.Ranges) == 0 {
		l.report.Selected += " in the last of " + plural(int64(l.report.Commits+1), "commit")
	}
	return nil
}

// wholeGrains widens a selection on the strategy's time column to whole
// partitions. A window that splits one is refused, since its author meant less.
func (l *load) wholeGrains(s watermark.Selection) (watermark.Selection, error) {
	grain := l.strategy.Grain
	if grain == 0 || s.All() || !within(l.strategy.Group[:1], s.Columns) {
		return s, nil
	}
	if len(s.Columns) > 1 {
		return s, fault.New(ErrModel, "Select: values of several columns cannot be widened to whole %vs; select on %s alone", grain, l.strategy.Group[0])
	}
	c, _ := l.source.Find(s.Columns[0])
	cell := func(v watermark.Value) watermark.Range {
		if t, err := watermark.Parse(watermark.KindTime, v.String()); err == nil && v.Kind() == watermark.KindText {
			v = t
		}
		if !v.Kind().Comparable(watermark.KindTime) {
			return watermark.Range{From: v, To: v}
		}
		return l.q.Grain(v, c, grain)
	}
	var whole []watermark.Range
	for _, r := range s.Ranges {
		wide := watermark.Range{From: cell(r.From).From, To: r.To}
		if end := cell(r.To); end.From.Compare(r.To) != 0 {
			wide.To = end.To
		}
		if l.window != nil && !l.selector.Regroups && (wide.From.Compare(r.From) != 0 || wide.To.Compare(r.To) != 0) {
			return s, fault.New(ErrModel, "Window: %v splits a %v, and the rest of it would be lost; use %v", r, grain, wide)
		}
		whole = append(whole, wide)
	}
	for _, p := range s.Partitions {
		switch v := p.Values[0]; {
		case v.IsZero():
			s.Nulls = new(watermark.IncludeNulls)
		case !cell(v).From.Kind().Comparable(watermark.KindTime):
			return s, fault.New(ErrModel, "Select: %q is not a time, so it is in no %v", v, grain)
		default:
			whole = append(whole, cell(v))
		}
	}
	s.Ranges, s.Partitions = watermark.Ranges{}.Add(whole...), nil
	return s, nil
}
