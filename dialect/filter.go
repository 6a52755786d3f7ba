package dialect

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/incremental/incremental/watermark"
)

// Filter is a condition on the rows of a table, written for a given alias, or
// with bare column names for "". The nil Filter keeps every row.
type Filter func(alias string) string

// On returns the condition for an alias. For the nil Filter it is TRUE.
func (f Filter) On(alias string) string {
	if f == nil {
		return "TRUE"
	}
	return f(alias)
}

// And returns the Filter that keeps the rows that both keep.
func (f Filter) And(g Filter) Filter {
	switch {
	case f == nil:
		return g
	case g == nil:
		return f
	}
	return func(alias string) string { return And(f(alias), g(alias)) }
}

// Where returns a WHERE clause on a new line, or "" if the conditions are all
// empty or TRUE.
func Where(conditions ...string) string {
	if all := And(conditions...); all != "TRUE" {
		return "\nWHERE " + all
	}
	return ""
}

// Filter returns the filter that keeps a selection's rows, in a table that has
// the given columns. It is nil if the selection is of every row.
func (q SQL) Filter(s watermark.Selection, table Columns) (Filter, error) {
	if s.All() {
		return nil, nil
	}
	columns, err := table.Pick(s.Columns...)
	if err != nil {
		return nil, err
	}
	if _, err := q.Condition(s, columns, q.Refs("", columns)); err != nil {
		return nil, err
	}
	return func(alias string) string {
		condition, _ := q.Condition(s, columns, q.Refs(alias, columns))
		return condition
	}, nil
}

// Condition returns the condition that keeps a selection's rows. The columns
// are the selection's, and exprs has an expression to stand for each.
func (q SQL) Condition(s watermark.Selection, columns Columns, exprs []string) (string, error) {
	switch {
	case s.All():
		return "TRUE", nil
	case len(exprs) != len(s.Columns) || len(columns) != len(s.Columns):
		return "", fmt.Errorf("give one expression for each of the columns %s", strings.Join(s.Columns, ", "))
	}
	var terms []string
	for _, r := range s.Ranges {
		term, err := q.within(exprs[0], columns[0], r)
		if err != nil {
			return "", err
		}
		terms = append(terms, term)
	}
	if s.Nulls != nil {
		terms = append(terms, exprs[0]+" IS NULL")
	}
	tuples := make([][]watermark.Value, len(s.Partitions))
	for i, p := range s.Partitions {
		if tuples[i] = p.Values; len(p.Values) != len(columns) {
			return "", fmt.Errorf("%v does not have one value for each of the columns %s", p.Values, strings.Join(s.Columns, ", "))
		}
	}
	term, err := q.among(exprs, columns, tuples)
	return Or(append(terms, term)...), err
}

// within returns the condition that expr lies in r.
func (q SQL) within(expr string, c Column, r watermark.Range) (string, error) {
	if r.IsZero() {
		return expr + " IS NOT NULL", nil
	}
	from, fromErr := q.Literal(r.From, c)
	to, toErr := q.Literal(r.To, c)
	textTime := q.Traits.Dynamic && (r.From.Kind().Comparable(watermark.KindTime) || r.To.Kind().Comparable(watermark.KindTime))
	ordered := expr
	if textTime {
		ordered = q.Order(expr, c)
	}
	var bounds []string
	if !r.From.IsZero() {
		bounds = append(bounds, ordered+" >= "+from)
	}
	if !r.To.IsZero() {
		bounds = append(bounds, ordered+" < "+to)
	}
	if textTime {
		return q.nearTime(expr, r, And(bounds...)), errors.Join(fromErr, toErr)
	}
	return And(bounds...), errors.Join(fromErr, toErr)
}

// nearTime guards an exact condition on a time kept as text with a rough one
// that an index can serve: every readable spelling starts with a date within a
// day of its instant. Other spellings are kept, so that the run can name them.
// They sort before "2000-", or have no dash for a fifth character.
func (q SQL) nearTime(expr string, r watermark.Range, exact string) string {
	var rough string
	if !r.From.IsZero() {
		day := r.From.Time().AddDate(0, 0, -2).Format(time.DateOnly)
		rough = Or(expr+" >= "+q.String(day), expr+" < '2000-'")
	}
	return And(rough, Or(exact, q.Invalid(expr, Column{Type: "timestamp"})))
}

// among returns the condition that exprs equal one of the tuples. Tuples that
// share a first value are nested under it, and the last column is an IN list.
func (q SQL) among(exprs []string, columns Columns, tuples [][]watermark.Value) (string, error) {
	var firsts []watermark.Value
	rests := map[watermark.Value][][]watermark.Value{}
	for _, tuple := range tuples {
		if rests[tuple[0]] == nil {
			firsts = append(firsts, tuple[0])
		}
		rests[tuple[0]] = append(rests[tuple[0]], tuple[1:])
	}
	var terms []string
	lists := map[bool][]string{} // by whether the value is a time kept as text
	for _, v := range firsts {
		literal, err := q.Literal(v, columns[0])
		if err != nil {
			return "", err
		}
		asTime := q.Traits.Dynamic && (v.Kind().Comparable(watermark.KindTime) || q.Type(columns[0]).Class.Temporal())
		term := exprs[0] + " = " + literal
		switch {
		case v.IsZero():
			term = exprs[0] + " IS NULL"
		case len(exprs) == 1 && len(firsts) > 1:
			lists[asTime] = append(lists[asTime], literal)
			continue
		case asTime:
			term = q.Order(exprs[0], columns[0]) + " = " + literal
		}
		if len(exprs) > 1 {
			rest, err := q.among(exprs[1:], columns[1:], rests[v])
			if err != nil {
				return "", err
			}
			term = And(term, rest)
		}
		terms = append(terms, term)
	}
	if list := lists[false]; list != nil {
		terms = append(terms, exprs[0]+" IN ("+strings.Join(list, ", ")+")")
	}
	if list := lists[true]; list != nil {
		terms = append(terms, q.Order(exprs[0], columns[0])+" IN ("+strings.Join(list, ", ")+")")
	}
	return Or(terms...), nil
}
