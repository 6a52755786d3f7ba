package incremental

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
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

func (m *measure) groupBy(q hostsql.SQL, columns dialect.Columns) {
	m.group, m.types = q.Refs("s", columns), columns
}

// measurement is what a measure found.
type measurement struct {
	groups        []watermark.Partition
	count         int64 // of groups, whatever the limit
	nulls, future int64 // rows whose max column is so
}

// future returns the condition that a cursor is past the clock, or "" if it
// cannot be a time.
func (l *load) future(c dialect.Column) string {
	ref, now := l.q.Ref("s", c), l.config.Clock().Add(l.selector.Tolerance)
	horizon, isTime := watermark.Time(now), ""
	switch kind, _ := l.q.Kind(c); kind {
	case watermark.KindTime:
	case watermark.KindDate:
		horizon = watermark.Date(now.In(cmp.Or(l.q.Location, time.UTC)).Date())
	case "":
		isTime = "NOT " + l.notTime(ref)
	default:
		return ""
	}
	literal, err := l.q.Literal(horizon, c)
	if err != nil { // the horizon is past the last year that a column can hold
		return ""
	}
	return dialect.And(l.q.Order(ref, c)+" > "+literal, isTime)
}

// notTime is true of a value that is not a readable time, where times are text.
func (l *load) notTime(expr string) string {
	return l.q.Invalid(expr, dialect.Column{Type: "timestamp"})
}

func countIf(condition string) string { return "COUNT(CASE WHEN " + condition + " THEN 1 END)" }

// The counts that follow the values in each row of a measure's query.
const (
	rowCount = iota
	nullCount
	futureCount
	unorderedCount
	groupCount
)

// measure summarises a relation in one pass.
func (l *load) measure(ctx context.Context, m measure) (found measurement, err error) {
	_, rows, err := l.session.Texts(ctx, m.step, l.measureQuery(m), m.args...)
	if err != nil {
		return found, err
	}
	columns := slices.Concat(m.types, m.max)
	for _, row := range rows {
		counts, err := parseCounts(row[len(columns):])
		if err != nil {
			return found, fmt.Errorf("%s: %w", m.step, err)
		}
		if counts[unorderedCount] > 0 {
			return found, l.unordered(ctx, m)
		}
		values, err := parseValues(l.q, row, columns)
		if err = cmp.Or(err, l.checkDates(row, m.types)); err != nil {
			return found, err
		}
		group := watermark.Partition{Values: slices.Clip(values[:len(m.types)]), Rows: counts[rowCount]}
		if len(m.max) > 0 {
			group.Max = values[len(m.types)]
		}
		found.groups, found.count = append(found.groups, group), counts[groupCount]
		found.nulls += counts[nullCount]
		found.future += counts[futureCount]
	}
	return found, nil
}

// measureQuery returns a query with a row for each group: its values, its
// greatest value if one is wanted, and the counts.
func (l *load) measureQuery(m measure) string {
	var groups []string
	for i, expr := range m.group {
		if l.q.Type(m.types[i]).Class.Temporal() {
			expr = l.q.Order(expr, m.types[i])
		}
		groups = append(groups, expr)
	}
	aggregates, where := l.aggregates(m)

	// Values become text in an outer query, so that they are grouped and sorted as they are.
	columns := slices.Concat(m.types, m.max)
	var inner, outer []string
	for i, expr := range slices.Concat(groups, aggregates) {
		alias := fmt.Sprint("v", i)
		inner = append(inner, expr+" AS "+alias)
		if i < len(columns) {
			alias = l.q.Text(alias, columns[i])
		}
		outer = append(outer, alias)
	}
	summary := "SELECT " + strings.Join(inner, ", ") + "\nFROM " + m.from + " AS s" + dialect.Where(m.where, where)
	if len(groups) == 0 {
		return fmt.Sprintf("SELECT %s, 1\nFROM %s AS s", strings.Join(outer, ", "), dialect.Subquery(summary))
	}
	summary += "\nGROUP BY " + strings.Join(groups, ", ")
	query := fmt.Sprintf("SELECT %s, COUNT(*) OVER ()\nFROM %s AS s", strings.Join(outer, ", "), dialect.Subquery(summary))
	if m.limit == 0 {
		return query
	}
	if len(m.max) > 0 {
		query += fmt.Sprintf("\nORDER BY CASE WHEN s.v%[1]d IS NULL THEN 1 ELSE 0 END, s.v%[1]d DESC", len(groups))
	}
	return fmt.Sprint(query, "\nLIMIT ", m.limit+1)
}

// aggregates returns those for a group's greatest value, if one is wanted, and
// for the counts before groupCount. Only rows that meet where need be read.
func (l *load) aggregates(m measure) (aggregates []string, where string) {
	counts := []string{rowCount: "COUNT(*)", nullCount: "0", futureCount: "0", unorderedCount: "0"}
	if len(m.max) == 0 {
		return counts, ""
	}
	c, ref := m.max[0], l.q.Ref("s", m.max[0])
	value, future := l.q.Order(ref, c), ""
	if m.cursor {
		future = l.future(c)
	}
	if m.bare {
		counts[rowCount] = "0"
	} else {
		counts[nullCount], counts[unorderedCount] = countIf(ref+" IS NULL"), l.countUnordered(ref, c)
	}
	switch {
	case future == "":
	case m.bare:
		where = "NOT (" + future + ")"
	default:
		counts[futureCount] = countIf(future)
		value = "CASE WHEN " + future + " THEN NULL ELSE " + value + " END"
	}
	return append([]string{"MAX(" + value + ")"}, counts...), where
}

// parseCounts reads aggregates, of which a NULL is zero.
func parseCounts(texts []sql.NullString) (counts []int64, err error) {
	counts = make([]int64, len(texts))
	for i, text := range texts {
		if counts[i], err = strconv.ParseInt(cmp.Or(text.String, "0"), 10, 64); err != nil {
			return nil, err
		}
	}
	return counts, nil
}

// parseValues reads a value of each column from the start of a row.
func parseValues(q hostsql.SQL, row []sql.NullString, columns dialect.Columns) (values []watermark.Value, err error) {
	values = make([]watermark.Value, len(columns))
	for i, c := range columns {
		if !row[i].Valid {
			continue
		}
		if values[i], err = q.Value(row[i].String, c); err != nil {
			return nil, fault.New(ErrData, "the column %q: %w", c.Name, err)
		}
	}
	return values, nil
}

// checkDates refuses a group that a date would not name, where a column of dates
// can hold a time of day too.
func (l *load) checkDates(row []sql.NullString, groups dialect.Columns) error {
	for i, c := range groups {
		if text := row[i].String; l.q.Traits.Dynamic && l.q.Type(c).Class == dialect.Date && strings.Contains(text, ":") && !strings.Contains(text, " 00:00:00.000000000") {
			return fault.New(ErrData, "the date %q has the value %.80s in UTC, with a time of day; store dates, or declare it as TIMESTAMP", c.Name, text)
		}
	}
	return nil
}

// countUnordered returns an aggregate that is positive if some values of a
// cursor have no place in its order. In a column that may hold anything, those
// include the ones that are not times when others are.
func (l *load) countUnordered(ref string, c dialect.Column) string {
	invalid := l.q.Invalid(ref, c)
	if invalid == "" {
		return "0"
	}
	count := countIf(invalid)
	if kind, _ := l.q.Kind(c); kind != "" {
		return count
	}
	return fmt.Sprintf("%s + %s * (COUNT(%s) - %[2]s)", count, countIf(l.notTime(ref)), ref)
}

// unordered returns the error that names a value which countUnordered found.
func (l *load) unordered(ctx context.Context, m measure) error {
	c, ref := m.max[0], l.q.Ref("s", m.max[0])
	zoneless := l.q
	zoneless.Location = nil
	unreadable := zoneless.Invalid(ref, c)
	if kind, _ := l.q.Kind(c); kind == "" {
		unreadable = zoneless.Invalid(ref, dialect.Column{Type: "timestamp"})
	}
	for _, r := range []struct{ broken, reason string }{
		{unreadable, "cannot be ordered with the others; give times in ISO 8601, such as 2026-01-02T15:04:05Z, and numbers as numbers"},
		{l.q.Invalid(ref, c), "has an offset, though Model.Location says that times have none; remove one or the other"},
	} {
		_, rows, err := l.session.Texts(ctx, m.step,
			"SELECT "+l.q.Text(ref, c)+"\nFROM "+m.from+" AS s"+dialect.Where(m.where, dialect.Or(r.broken))+"\nLIMIT 1", m.args...)
		if err != nil {
			return err
		}
		if len(rows) > 0 {
			return fault.New(ErrData, "the cursor has the value %.80s, which %s", rows[0][0].String, r.reason)
		}
	}
	return fault.New(ErrData, "the cursor had a value that cannot be ordered")
}

func (l *load) noteFuture(found measurement) {
	if found.future > 0 {
		l.report.warn(WarnFuture, "%s dated after the clock did not move the mark, and will be read again; "+
			"if the times are local, set Model.Location", plural(found.future, "row"))
	}
}
