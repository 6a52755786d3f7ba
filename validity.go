package incremental

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/catalog"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/watermark"
)

// Validity describes a table whose rows are valid from one value up to, but not
// including, another. Table and Key are required.
type Validity struct {
	Table Table

	// Key names the columns that identify what has versions. NULL equals NULL.
	Key []string

	// From and Until name the columns of a window, in which NULL is an open end.
	// If empty, they are _valid_from and _valid_until.
	From, Until string

	// OpenEnd, if not zero, makes an Until at or past it an open end too.
	OpenEnd watermark.Value

	// Current names a boolean column. If set, a row that it flags is current, as
	// well as one with an open end.
	Current string

	// Limit is the most flaws of each kind to list. If zero, it is 100.
	Limit int

	// Location is the zone of times that have none. If nil, it is UTC.
	Location *time.Location
}

// ValidityReport says what is amiss in a table's windows. The counts are of the
// whole table, whatever the limit.
type ValidityReport struct {
	Overlaps       int64 `json:"overlaps"`        // windows that start before an earlier one has ended
	Gaps           int64 `json:"gaps"`            // windows that start after every earlier one has ended
	Inverted       int64 `json:"inverted"`        // windows that end before they start
	SeveralCurrent int64 `json:"several_current"` // keys with more than one current row

	// Flaws are the first of each kind, by kind, key and start.
	Flaws []Flaw `json:"flaws,omitempty"`
}

// Flaw is one fault in a key's windows.
type Flaw struct {
	Kind FlawKind `json:"kind"`
	Key  string   `json:"key"` // such as "shop=7, bin=NULL"

	// From and Until bound what is covered twice or not at all, or are those of
	// the inverted window. A zero Value is an open end. Both are zero for
	// FlawSeveralCurrent.
	From  watermark.Value `json:"from,omitzero"`
	Until watermark.Value `json:"until,omitzero"`
}

// FlawKind tells flaws apart.
type FlawKind string

// The kinds of flaw. See [ValidityReport] for each.
const (
	FlawOverlap        FlawKind = "overlap"
	FlawGap            FlawKind = "gap"
	FlawInverted       FlawKind = "inverted"
	FlawSeveralCurrent FlawKind = "several current"
)

// CheckValidity looks for flaws in the validity windows of any table, in one
// query, and writes nothing. Flaws are reported and are not errors: a key that
// was deleted and came back rightly has a gap. A window that is inverted or
// empty covers nothing, so it neither overlaps another nor fills a gap.
func (r *Runner) CheckValidity(ctx context.Context, v Validity) (report ValidityReport, err error) {
	if r == nil || r.config.Dialect == nil {
		return report, fmt.Errorf("%w: a Runner must come from New", ErrModel)
	}
	j := &job{Runner: r, model: Model{Target: v.Table}, q: hostsql.For(r.config.Dialect), started: time.Now()}
	j.q.Location = v.Location

	var problems fault.List
	j.checkTable(&problems, "Validity.Table", v.Table)
	problems.If(len(v.Key) == 0, "Validity.Key", "name the columns that identify what has versions")
	problems.Names("Validity.Key", v.Key)
	problems.Add("Validity.OpenEnd", v.OpenEnd.Validate())
	problems.If(v.Limit < 0, "Validity.Limit", "cannot be negative")
	if err = problems.Err(); err == nil {
		err = j.attempt(ctx, false, func(l *load, ctx context.Context) (err error) {
			report, err = l.checkValidity(ctx, v)
			return err
		})
	}
	if err != nil {
		return ValidityReport{}, fmt.Errorf("validity of %v: %w", v.Table, err)
	}
	return report, nil
}

func (l *load) checkValidity(ctx context.Context, v Validity) (report ValidityReport, err error) {
	table, err := catalog.Table(ctx, l.session, "inspect", l.target.Table)
	if err != nil {
		return report, err
	}
	w, err := v.resolve(l.q, table)
	if err != nil {
		return report, err
	}
	counts := map[FlawKind]*int64{
		FlawOverlap: &report.Overlaps, FlawGap: &report.Gaps,
		FlawInverted: &report.Inverted, FlawSeveralCurrent: &report.SeveralCurrent,
	}
	var flaws []flawRow
	err = l.session.Query(ctx, "validity", w.query(cmp.Or(v.Limit, 100)), func(rows *sql.Rows) error {
		for rows.Next() {
			f := flawRow{key: make([]any, len(w.key))}
			into := []any{&f.kind, &f.total, &f.from, &f.until, &f.reach}
			for i := range f.key {
				into = append(into, &f.key[i])
			}
			if err := rows.Scan(into...); err != nil {
				return err
			}
			flaws = append(flaws, f)
		}
		return nil
	})
	if err != nil {
		return report, err
	}
	for _, f := range flaws {
		flaw, err := w.flaw(f)
		if err != nil {
			return report, err
		}
		*counts[flaw.Kind], report.Flaws = f.total, append(report.Flaws, flaw)
	}
	return report, nil
}

// windows is a Validity with its columns found.
type windows struct {
	q           hostsql.SQL
	table       Table
	key         dialect.Columns
	from, until dialect.Column

	open, current string // conditions on a row s
}

func (v Validity) resolve(q hostsql.SQL, table dialect.Target) (w windows, err error) {
	if len(table.Columns) == 0 {
		return w, fault.New(ErrModel, "Validity.Table: there is no such table")
	}
	var problems fault.List
	pick := func(field string, names ...string) dialect.Columns {
		columns, err := table.Columns.Pick(names...)
		problems.Add("Validity."+field, err)
		return columns
	}
	key, from, until := pick("Key", v.Key...), pick("From", cmp.Or(v.From, "_valid_from")), pick("Until", cmp.Or(v.Until, "_valid_until"))
	var flag dialect.Columns
	if v.Current != "" {
		flag = pick("Current", v.Current)
	}
	if err := problems.Err(); err != nil {
		return w, err
	}

	w = windows{q: q, table: table.Table, key: key, from: from[0], until: until[0]}
	fromKind, fromOrdered := q.Kind(w.from)
	untilKind, untilOrdered := q.Kind(w.until)
	problems.If(!fromOrdered || !untilOrdered || fromKind != "" && untilKind != "" && !fromKind.Comparable(untilKind), "Validity.From",
		"%q, of type %s, and %q, of type %s, must both be times or both be numbers", w.from.Name, w.from.Type, w.until.Name, w.until.Type)
	w.open = q.Ref("s", w.until) + " IS NULL"
	if !v.OpenEnd.IsZero() {
		literal, err := q.Literal(v.OpenEnd, w.until)
		problems.Add("Validity.OpenEnd", err)
		w.open = dialect.Or(w.open, w.ordered(w.until)+" >= "+literal)
	}
	w.current = w.open
	for _, c := range flag {
		class := q.Type(c).Class
		problems.If(class != dialect.Bool && class != dialect.Integer && class != dialect.Any, "Validity.Current", "%q is of type %s, and not a boolean", c.Name, c.Type)
		flagged := q.Ref("s", c)
		if class == dialect.Integer {
			flagged += " <> 0"
		}
		w.current = dialect.Or(w.open, flagged)
	}
	return w, problems.Err()
}

func (w windows) ordered(c dialect.Column) string { return w.q.Order(w.q.Ref("s", c), c) }

// unreadable is the kind of a row whose window has no place in any order.
const unreadable = "unreadable"

// query returns the first flaws of each kind. A window is compared with the
// furthest reach of all the earlier ones, since one long window may span many.
func (w windows) query(limit int) string {
	q := w.q
	key := strings.Join(q.Keys("s", w.key), ", ")
	layer := func(inner string, items ...string) string {
		return "SELECT s.*,\n  " + strings.Join(items, ",\n  ") + "\nFROM " + dialect.Subquery(inner) + " AS s"
	}
	bit := func(condition string) string { return "CASE WHEN " + condition + " THEN 1 ELSE 0 END" }
	byStart := bit("s._inc_from IS NOT NULL") + ", s._inc_from, s._inc_open, s._inc_until"
	earlier := fmt.Sprintf("OVER (PARTITION BY %s, s._inc_void ORDER BY %s ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)", key, byStart)

	rows := fmt.Sprintf("SELECT %s, %s AS _inc_from, CASE WHEN NOT (%s) THEN %s END AS _inc_until,\n  %s AS _inc_open, %s AS _inc_current, %s AS _inc_bad\nFROM %s AS s",
		q.List("s", w.key), w.ordered(w.from), w.open, w.ordered(w.until), bit(w.open), bit(w.current),
		bit(dialect.Or(q.Invalid(q.Ref("s", w.from), w.from), q.Invalid(q.Ref("s", w.until), w.until))), q.Table(w.table))
	rows = layer(rows, bit("s._inc_until <= s._inc_from")+" AS _inc_void")
	rows = layer(rows,
		"MAX(s._inc_until) "+earlier+" AS _inc_reach",
		"MAX(s._inc_open) "+earlier+" AS _inc_after_open",
		"SUM(s._inc_current) OVER (PARTITION BY "+key+") AS _inc_currents",
		"ROW_NUMBER() OVER (PARTITION BY "+key+" ORDER BY "+byStart+") AS _inc_place")
	// Each row is looked at twice: for its window, and for its key.
	rows = fmt.Sprintf(`SELECT s.*, CASE
    WHEN pass.n = 2 THEN CASE WHEN s._inc_place = 1 AND s._inc_currents > 1 THEN '%s' END
    WHEN s._inc_bad = 1 THEN '%s'
    WHEN s._inc_until < s._inc_from THEN '%s'
    WHEN s._inc_void = 1 OR s._inc_after_open IS NULL THEN NULL
    WHEN s._inc_after_open = 1 OR s._inc_from IS NULL OR s._inc_reach > s._inc_from THEN '%s'
    WHEN s._inc_reach < s._inc_from THEN '%s'
  END AS _inc_kind
FROM %s AS s
CROSS JOIN (SELECT 1 AS n UNION ALL SELECT 2) AS pass`,
		FlawSeveralCurrent, unreadable, FlawInverted, FlawOverlap, FlawGap, dialect.Subquery(rows))
	rows = layer("SELECT * FROM "+dialect.Subquery(rows)+" AS s WHERE s._inc_kind IS NOT NULL",
		"COUNT(*) OVER (PARTITION BY s._inc_kind) AS _inc_total",
		"ROW_NUMBER() OVER (PARTITION BY s._inc_kind ORDER BY "+key+", s._inc_place) AS _inc_number")

	names := q.Refs("s", w.key)
	for i, c := range w.key {
		if !q.Traits.Dynamic && q.Type(c).Class != dialect.Nested {
			names[i] = q.Text(names[i], c)
		}
	}
	items := slices.Concat([]string{
		"s._inc_kind", "s._inc_total", q.Text("s._inc_from", w.from), q.Text("s._inc_until", w.until),
		"CASE WHEN s._inc_after_open = 0 THEN " + q.Text("s._inc_reach", w.until) + " END",
	}, names)
	return fmt.Sprintf("SELECT %s\nFROM %s AS s\nWHERE s._inc_number <= %d\nORDER BY s._inc_kind, s._inc_number",
		strings.Join(items, ", "), dialect.Subquery(rows), limit)
}

// flawRow is a row of the query. A NULL is an open end.
type flawRow struct {
	kind               FlawKind
	total              int64
	key                []any
	from, until, reach sql.NullString
}

func (w windows) flaw(f flawRow) (Flaw, error) {
	found := Flaw{Kind: f.kind, Key: keyText(w.key, f.key)}
	readable := f.kind != unreadable
	value := func(text sql.NullString, c dialect.Column) (v watermark.Value) {
		if text.Valid {
			var err error
			v, err = w.q.Value(text.String, c)
			readable = readable && err == nil
		}
		return v
	}
	switch f.kind {
	case FlawInverted:
		found.From, found.Until = value(f.from, w.from), value(f.until, w.until)
	case FlawGap:
		found.From, found.Until = value(f.reach, w.until), value(f.from, w.from)
	case FlawOverlap:
		found.From, found.Until = value(f.from, w.from), value(f.until, w.until)
		if reach := value(f.reach, w.until); found.Until.IsZero() || !reach.IsZero() && reach.Compare(found.Until) < 0 {
			found.Until = reach
		}
	case FlawSeveralCurrent:
	}
	if !readable {
		return found, fault.New(ErrData, "(%s) the window from %.40s until %.40s cannot be ordered; give times in ISO 8601",
			found.Key, cmp.Or(f.from.String, "NULL"), cmp.Or(f.until.String, "NULL"))
	}
	return found, nil
}
