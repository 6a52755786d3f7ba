package incremental

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/watermark"
)

// measure describes a summary of a relation, by the alias s.
type measure struct {
	step  string
	from  string
	args  []any
	where string

	group []string        // expressions
	types dialect.Columns // a column of the type of each
	limit int             // of groups; 0 for none

	max    dialect.Columns // one column, or none
	cursor bool            // times in the future do not count towards max
	bare   bool            // only max is wanted, so that an index can give it
}

func (m *measure) groupBy(q dialect.SQL, columns dialect.Columns) {
	m.group, m.types = q.Refs("s", columns), columns
}

// measurement is what a measure found.
type measurement struct {
	groups        []watermark.Partition
	count         int64 // of groups, whatever the limit
	nulls, future int64 // rows whose max column is so
}

// future returns the condition that a cursor is past the clock, or "FALSE".
func (l *load) future(c dialect.Column) string {
	kind, _ := l.q.Kind(c)
	horizon := l.config.Clock().Add(l.selector.Tolerance)
	v := watermark.Time(horizon)
	switch ref := l.q.Ref("s", c); {
	case kind == watermark.KindDate:
		v = watermark.Date(horizon.In(cmp.Or(l.q.Location, time.UTC)).Date())
		fallthrough
	case kind == watermark.KindTime:
		if literal, err := l.q.Literal(v, c); err == nil {
			return l.q.Order(ref, c) + " > " + literal
		}
	case kind == "":
		if literal, err := l.q.Literal(v, c); err == nil {
			return dialect.And(l.q.Order(ref, c)+" > "+literal, "NOT "+l.notTime(ref))
		}
	}
	return "FALSE"
}

// notTime is true of a value that is not a readable time, where times are text.
func (l *load) notTime(expr string) string {
	return l.q.Invalid(expr, dialect.Column{Type: "timestamp"})
}

func countIf(condition string) string { return "COUNT(CASE WHEN " + condition + " THEN 1 END)" }

func (l *load) measure(ctx context.Context, m measure) (found measurement, err error) {
	q := l.q
	var inner, outer, groups []string
	add := func(expr string, c dialect.Column) {
		alias := fmt.Sprint("v", len(inner))
		inner = append(inner, expr+" AS "+alias)
		if c.Name != "" {
			alias = q.Text(alias, c)
		}
		outer = append(outer, alias)
	}
	for i, expr := range m.group {
		if q.Type(m.types[i]).Class.Temporal() {
			expr = q.Order(expr, m.types[i])
		}
		groups = append(groups, expr)
		add(expr, m.types[i])
	}
	where, order := m.where, ""
	var greatest, rows, nulls, future, invalid = "0", "COUNT(*)", "0", "0", "0"
	var c dialect.Column
	if len(m.max) > 0 {
		c = m.max[0]
		ref, ahead := q.Ref("s", c), "FALSE"
		if m.cursor {
			ahead = l.future(c)
		}
		greatest = "MAX(" + q.Order(ref, c) + ")"
		switch {
		case m.bare:
			rows, where = "0", dialect.And(where, "NOT ("+ahead+")")
		case ahead != "FALSE":
			greatest = fmt.Sprintf("MAX(CASE WHEN %s THEN NULL ELSE %s END)", ahead, q.Order(ref, c))
			future = countIf(ahead)
			fallthrough
		default:
			nulls = countIf(ref + " IS NULL")
			invalid = l.countUnordered(ref, c)
		}
		order = fmt.Sprintf("\nORDER BY CASE WHEN v%[1]d IS NULL THEN 1 ELSE 0 END, v%[1]d DESC", len(inner))
	}
	add(greatest, c)
	for _, expr := range []string{rows, nulls, future, invalid} {
		add(expr, dialect.Column{})
	}
	query := "SELECT " + strings.Join(inner, ", ") + "\nFROM " + m.from + " AS s" + dialect.Where(where)
	total, tail := "1", ""
	if len(groups) > 0 {
		query += "\nGROUP BY " + strings.Join(groups, ", ")
		total = "COUNT(*) OVER ()"
	}
	if len(groups) > 0 && m.limit > 0 {
		tail = fmt.Sprint(order, "\nLIMIT ", m.limit+1)
	}
	_, texts, err := l.session.Texts(ctx, m.step,
		"SELECT "+strings.Join(outer, ", ")+", "+total+"\nFROM "+dialect.Subquery(query)+" AS s"+tail, m.args...)
	if err != nil {
		return found, err
	}

	for _, row := range texts {
		n := func(i int) int64 {
			n, _ := strconv.ParseInt(row[len(groups)+i].String, 10, 64)
			return n
		}
		if n(4) > 0 {
			return found, l.unordered(ctx, m)
		}
		values := make([]watermark.Value, len(groups)+1)
		for i, c := range slices.Concat(m.types, m.max) {
			if !row[i].Valid {
				continue
			}
			if values[i], err = q.Value(row[i].String, c); err != nil {
				return found, fault.New(ErrData, "the column %q: %w", c.Name, err)
			}
		}
		found.groups = append(found.groups, watermark.Partition{Values: values[:len(groups):len(groups)], Max: values[len(groups)], Rows: n(1)})
		found.nulls, found.future, found.count = found.nulls+n(2), found.future+n(3), n(5)
	}
	return found, nil
}

// countUnordered returns an aggregate that is positive if some values of a
// cursor have no place in its order. In a column that may hold anything, those
// are the ones that are not times when others are.
func (l *load) countUnordered(ref string, c dialect.Column) string {
	invalid := l.q.Invalid(ref, c)
	switch kind, _ := l.q.Kind(c); {
	case invalid == "":
		return "0"
	case kind != "":
		return countIf(invalid)
	}
	return fmt.Sprintf("%s + %s * (COUNT(%s) - %[2]s)", countIf(invalid), countIf(l.notTime(ref)), ref)
}

// unordered returns the error that names a value which countUnordered found.
func (l *load) unordered(ctx context.Context, m measure) error {
	c := m.max[0]
	ref := l.q.Ref("s", c)
	offends := l.q.Invalid(ref, c)
	if kind, _ := l.q.Kind(c); kind == "" {
		offends = l.notTime(ref)
	}
	_, rows, err := l.session.Texts(ctx, m.step,
		"SELECT "+l.q.Text(ref, c)+"\nFROM "+m.from+" AS s"+dialect.Where(m.where, offends)+"\nLIMIT 1", m.args...)
	if err != nil || len(rows) == 0 {
		return cmp.Or(err, fault.New(ErrData, "the cursor has a value that cannot be ordered"))
	}
	return fault.New(ErrData, "the cursor has the value %.80s, which cannot be ordered with the others; "+
		"give times in ISO 8601, such as 2026-01-02T15:04:05Z, and numbers as numbers", rows[0][0].String)
}

func (l *load) noteFuture(found measurement) {
	if found.future > 0 {
		l.report.warn(WarnFuture, "%s dated after the clock did not move the mark, and will be read again; "+
			"if the times are local, set Model.Location", plural(found.future, "row"))
	}
}
