package selection

import (
	"cmp"
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/source"
	"github.com/incremental/incremental/watermark"
)

// ProbesSource reports whether the selector must see all the source's rows before it chooses.
func (s Selector) ProbesSource(run watermark.Run) bool {
	return slices.ContainsFunc(s.Probes(run), func(p watermark.Probe) bool { return !p.Target && p.Query == "" })
}

// Ahead returns the request for a queue's first selection, before all the source's columns are
// known. The guesses are of the types of the columns that the selection is on.
func (s Selector) Ahead(q Queue, run watermark.Run, known dialect.Columns) (_ source.Request, guesses map[string]dialect.Class, err error) {
	given := q.selections[0]
	guesses = s.Guesses(given)
	for name, class := range guesses {
		if _, ok := known.Find(name); !ok {
			known = known.With(s.q.Column(name, dialect.Type{Class: class}))
		}
	}
	run.Kind, run.Writers = q.asked.Kind, q.asked.Writers
	rows, batch := s.fromMark(given, run, q.resume, known)
	if rows, err = s.widen(rows, run.Window != nil, known); err != nil {
		return source.Request{}, nil, err
	}
	q.selections = q.selections[1:]
	return Selection{Rows: rows, Rest: q, selector: s, run: run, given: given, batch: batch}.Request(run.Now, false), guesses, nil
}

// Guesses returns, for each column that rows are selected by, a class of type that a selection's
// values can be compared with.
func (s Selector) Guesses(rows watermark.Selection) map[string]dialect.Class {
	guesses := map[string]dialect.Class{}
	for _, name := range slices.Concat(s.spec.Columns, rows.Columns) {
		if guesses[name] = dialect.Text; s.spec.Grain != 0 || s.strategy.Grain != 0 {
			guesses[name] = dialect.Instant
		}
	}
	for i, name := range rows.Columns {
		var kind watermark.Kind
		for _, r := range rows.Ranges {
			kind = cmp.Or(kind, r.From.Kind(), r.To.Kind())
		}
		for _, p := range rows.Partitions {
			kind = cmp.Or(kind, p.Values[i].Kind())
		}
		switch kind {
		case watermark.KindInt, watermark.KindDecimal:
			guesses[name] = dialect.Decimal
		case watermark.KindTime, watermark.KindDate:
			guesses[name] = dialect.Instant
		case watermark.KindText:
			guesses[name] = dialect.Text
		}
	}
	return guesses
}
