// Package differ finds the columns in which rows that ought to be equal are not, so that a
// message can name them. It compares a few rows, as text.
package differ

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/measure"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/internal/workcol"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
)

// sampled is the most rows that are read from each side.
const sampled = 200

// Rows are a load's classified rows beside the stored ones.
type Rows struct {
	Load     strategy.Load
	Current  strategy.Current
	Verdicts strategy.Summary
}

// sample holds rows by the text of the columns that make them rivals.
type sample map[string][][]sql.NullString

// read returns some rows s of a query with no items.
func read(ctx context.Context, c *conn.Conn, rows sqlb.Select, by, compared dialect.Columns) (sample, error) {
	rows.Items, rows.Limit = measure.KeyItems(c.SQL, slices.Concat(by, compared)), sampled
	for _, column := range by {
		rows.OrderBy = append(rows.OrderBy, c.SQL.Exact(c.SQL.Ref("s", column), column))
	}
	values, err := c.Values(ctx, "sample", rows.SQL(c.SQL.SQL)+" -- "+conn.NewToken()) // or a driver may reuse it for other types
	found := sample{}
	for _, row := range values {
		texts := make([]sql.NullString, len(row))
		for i, value := range row {
			texts[i] = measure.Text(value)
		}
		rivals := fmt.Sprintf("%#v", texts[:len(by)])
		found[rivals] = append(found[rivals], texts[len(by):])
	}
	return found, err
}

// differing returns the places at which two rows differ.
func differing(a, b []sql.NullString) (places []int) {
	for i := range a {
		if a[i] != b[i] {
			places = append(places, i)
		}
	}
	return places
}

// list names the columns at some places, or is "" if there are none.
func list(columns dialect.Columns, places []int) string {
	const most = 10
	slices.Sort(places)
	var names []string
	for _, i := range slices.Compact(places) {
		names = append(names, strconv.Quote(columns[i].Name))
	}
	if len(names) > most {
		names = append(names[:most], "others")
	}
	return strings.Join(names, ", ")
}

// stored returns a query, with no items, on the target's rows s that meet a filter.
func (r Rows) stored(within dialect.Filter) sqlb.Select {
	return sqlb.Select{From: r.Load.SQL.Table(r.Load.Target.Table) + " AS s", Where: []string{r.Load.Scope.And(r.Current.Rows).And(within).On("s")}}
}

// InTies lists the columns in which rejected rows differ from each other, or from the stored row,
// at one key and revision.
func (r Rows) InTies(ctx context.Context, c *conn.Conn, spec strategy.Spec) (string, error) {
	l, q := r.Load, r.Load.SQL
	by, _ := l.Columns.Pick(slices.Concat(spec.Key, spec.Order)...)
	compared := l.Stored.Without(by, l.Audit, r.Current.Ignored)
	if len(spec.Key) == 0 || len(by) == 0 || len(compared) == 0 {
		return "", nil
	}
	rejected := r.Verdicts.Rows(revision.Rejected)
	valid := q.Match("s", "s", by, false)
	if refusal, ok := l.Columns.Find(workcol.Refusal.String()); ok {
		valid = dialect.And(valid, q.Ref("s", refusal)+" IS NULL")
	}
	rivals, err := read(ctx, c, sqlb.Select{From: rejected + " AS s", Where: []string{valid}}, by, compared)
	if err != nil {
		return "", err
	}
	if !l.Fresh && len(rivals) > 0 && len(spec.Order) > 0 && len(by.Without(l.Stored)) == 0 {
		keys := sqlb.Select{Distinct: true, Items: q.Refs("s", by), From: rejected + " AS s", Where: []string{valid}}
		rows := r.stored(nil)
		rows.Joins = []string{"JOIN " + keys.Relation(q) + " AS r ON " + q.Match("s", "r", by, false)}
		stored, err := read(ctx, c, rows, by, compared)
		if err != nil {
			return "", err
		}
		for key, rows := range stored {
			rivals[key] = append(rivals[key], rows...)
		}
	}
	var places []int
	for _, rows := range rivals {
		for _, row := range rows[1:] {
			places = append(places, differing(rows[0], row)...)
		}
	}
	return list(compared, places), nil
}

// InCopies is for a load with no key, which takes a row for a stored one only if they are equal.
// It looks for a stored row that was selected and not given again, and lists the columns in which
// the most similar new row at its cursor differs. So many rows were found unchanged.
func (r Rows) InCopies(ctx context.Context, c *conn.Conn, cursor string, unchanged int64) (string, error) {
	l := r.Load
	by, _ := l.Stored.Pick(cursor)
	selected, err := l.SQL.Filter(l.Selection, l.Stored)
	if err != nil || len(by) == 0 {
		return "", err
	}
	count := r.stored(selected)
	count.Items = []string{"COUNT(*)"}
	if n, err := c.Count(ctx, "count", count.SQL(l.SQL)); err != nil || n <= unchanged {
		return "", err
	}

	compared := l.Stored.Without(by, l.Audit, l.Unfilled)
	var stored, again, added sample
	for into, rows := range map[*sample]sqlb.Select{
		&stored: r.stored(selected),
		&again:  {From: r.Verdicts.Rows(revision.Unchanged) + " AS s"},
		&added:  {From: r.Verdicts.Rows(revision.Inserted) + " AS s"},
	} {
		if *into, err = read(ctx, c, rows, by, compared); err != nil {
			return "", err
		}
	}
	var nearest []int
	for at, rows := range stored {
		for _, row := range rows {
			if slices.ContainsFunc(again[at], func(other []sql.NullString) bool { return slices.Equal(row, other) }) {
				continue
			}
			for _, other := range added[at] {
				if places := differing(row, other); len(places) > 0 && (nearest == nil || len(places) < len(nearest)) {
					nearest = places
				}
			}
		}
	}
	return list(compared, nearest), nil
}
