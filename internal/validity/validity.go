// Package validity finds flaws in the validity windows of a table.
package validity

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/catalog"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/measure"
	"github.com/incremental/incremental/watermark"
)

// Windows describes a table's windows. The root package documents the fields.
type Windows struct {
	Key         []string
	From, Until string
	OpenEnd     watermark.Value
	Current     string
	Limit       int
}

// The kinds of flaw.
const (
	Overlap        = "overlap"
	Gap            = "gap"
	Inverted       = "inverted"
	SeveralCurrent = "several current"

	unreadable = "unreadable" // the window has no place in any order, which is an error
)

// Report is the first flaws of each kind.
type Report struct {
	Counts map[string]int64 // by kind, whatever the limit
	Flaws  []Flaw
}

// Flaw is one fault in a key's windows.
type Flaw struct {
	Kind, Key   string
	From, Until watermark.Value
}

// Check looks at the windows of a table, in one query.
func (w Windows) Check(ctx context.Context, c *conn.Conn, table dialect.Table) (Report, error) {
	found, err := catalog.Table(ctx, c, "inspect", table)
	if err != nil {
		return Report{}, err
	}
	t, err := w.resolve(c.SQL, found.Target)
	if err != nil {
		return Report{}, err
	}
	rows, err := c.Values(ctx, "validity", t.query(w.Limit))
	if err != nil {
		return Report{}, err
	}
	report := Report{Counts: map[string]int64{}}
	for _, row := range rows {
		flaw, total, err := t.flaw(row)
		if err != nil {
			return Report{}, err
		}
		report.Counts[flaw.Kind], report.Flaws = total, append(report.Flaws, flaw)
	}
	return report, nil
}

// table is a Windows with its columns found.
type table struct {
	q           hostsql.SQL
	name        dialect.Table
	key         dialect.Columns
	from, until dialect.Column

	open, current string // conditions on a row s
}

func (w Windows) resolve(q hostsql.SQL, found dialect.Target) (t table, err error) {
	if len(found.Columns) == 0 {
		return t, fault.New(fault.ErrModel, "Validity.Table: there is no such table")
	}
	var problems fault.List
	pick := func(field string, names ...string) dialect.Columns {
		columns, err := found.Columns.Pick(names...)
		problems.Add("Validity."+field, err)
		return columns
	}
	key, from, until := pick("Key", w.Key...), pick("From", w.From), pick("Until", w.Until)
	var flag dialect.Columns
	if w.Current != "" {
		flag = pick("Current", w.Current)
	}
	if err := problems.Err(); err != nil {
		return t, err
	}

	t = table{q: q, name: found.Table, key: key, from: from[0], until: until[0]}
	fromKind, fromOrdered := q.Kind(t.from)
	untilKind, untilOrdered := q.Kind(t.until)
	problems.If(!fromOrdered || !untilOrdered || fromKind != "" && untilKind != "" && !fromKind.Comparable(untilKind), "Validity.From",
		"%q, of type %s, and %q, of type %s, must both be times or both be numbers", t.from.Name, t.from.Type, t.until.Name, t.until.Type)
	t.open = q.Ref("s", t.until) + " IS NULL"
	if !w.OpenEnd.IsZero() {
		literal, err := q.Literal(w.OpenEnd, t.until)
		problems.Add("Validity.OpenEnd", err)
		t.open = dialect.Or(t.open, t.ordered(t.until)+" >= "+literal)
	}
	t.current = t.open
	for _, c := range flag {
		class := q.Type(c).Class
		problems.If(class != dialect.Bool && class != dialect.Integer && class != dialect.Any, "Validity.Current", "%q is of type %s, and not a boolean", c.Name, c.Type)
		flagged := q.Ref("s", c)
		if class == dialect.Integer {
			flagged += " <> 0"
		}
		t.current = dialect.Or(t.open, flagged)
	}
	return t, problems.Err()
}

func (t table) ordered(c dialect.Column) string { return t.q.Order(t.q.Ref("s", c), c) }

// flaw reads a row of the query, and the number of flaws of its kind. A NULL is an
// open end.
func (t table) flaw(row []any) (Flaw, int64, error) {
	flaw := Flaw{Kind: measure.Text(row[0]).String, Key: measure.KeyText(t.key, row[5:])}
	from, until, reach := measure.Text(row[2]), measure.Text(row[3]), measure.Text(row[4])
	readable := flaw.Kind != unreadable
	value := func(text sql.NullString, c dialect.Column) (v watermark.Value) {
		if text.Valid {
			var err error
			v, err = t.q.Value(text.String, c)
			readable = readable && err == nil
		}
		return v
	}
	switch flaw.Kind {
	case Inverted:
		flaw.From, flaw.Until = value(from, t.from), value(until, t.until)
	case Gap:
		flaw.From, flaw.Until = value(reach, t.until), value(from, t.from)
	case Overlap:
		flaw.From, flaw.Until = value(from, t.from), value(until, t.until)
		if end := value(reach, t.until); flaw.Until.IsZero() || !end.IsZero() && end.Compare(flaw.Until) < 0 {
			flaw.Until = end
		}
	}
	if !readable {
		return flaw, 0, fault.New(fault.ErrData, "(%s) the window from %.40s until %.40s cannot be ordered; give times in ISO 8601",
			flaw.Key, cmp.Or(from.String, "NULL"), cmp.Or(until.String, "NULL"))
	}
	total, err := measure.Integer(row[1])
	return flaw, total, err
}
