package selection

import (
	"context"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/decide"
	"github.com/incremental/incremental/internal/measure"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// Unfilled returns, for each column that was added later, the windows that no run
// has read since, this one included. A column with no windows lacks only rows whose
// cursor is NULL.
func (s Selection) Unfilled(ctx context.Context, c *conn.Conn, f decide.Facts, d decide.Decision) (map[string]watermark.Ranges, error) {
	if len(d.Load.Unfilled) == 0 || !d.Occupied {
		return nil, nil
	}
	var stored watermark.Ranges
	var err error
	if len(d.Columns.Unfilled) > 0 { // this load adds a column
		if stored, err = s.selector.storedWindows(ctx, c, f.Source, d.Load); err != nil {
			return nil, err
		}
	}
	unfilled := map[string]watermark.Ranges{}
	for _, column := range d.Load.Unfilled {
		todo, known := f.State.Unfilled[column.Name]
		if !known {
			todo = stored
		}
		if d.Spec.Fills && !d.Storage.Current.Ignored.Has(column.Name) {
			todo = todo.Remove(s.windowsRead()...)
		}
		pending := len(todo) > 0
		if !pending {
			if pending, err = s.missesNulls(ctx, c, d, column); err != nil {
				return nil, err
			}
		}
		if pending {
			unfilled[column.Name] = todo
		}
	}
	return unfilled, nil
}

// windowsRead returns the windows that the commit has read. A strategy that replaces
// only the groups in its batch fills no others, but the source has nothing for those.
func (s Selection) windowsRead() watermark.Ranges {
	switch {
	case s.Rows.All() && s.Narrowed:
		return nil
	case s.Rows.All():
		return watermark.Ranges{{}}
	case s.selector.onArrivals && s.run.Window != nil && s.Last():
		return watermark.Ranges{*s.run.Window}
	default:
		return s.Rows.Ranges
	}
}

// storedWindows returns the windows that would cover the target's rows.
func (s Selector) storedWindows(ctx context.Context, c *conn.Conn, source dialect.Columns, load strategy.Load) (watermark.Ranges, error) {
	if s.onArrivals { // the target does not say when its rows arrived
		return watermark.Ranges{{}}, nil
	}
	if column, stored := load.Stored.Find(s.Column()); stored {
		extent, err := measure.Extent(ctx, c, s.q, s.q.Table(load.Target.Table), load.Scope, column)
		if err != nil || !extent.IsZero() {
			return watermark.Ranges{{From: s.leastWindow(extent.From, column).From, To: s.leastWindow(extent.To, column).To}}, err
		}
	}
	all, err := s.Everything(source, load.Now)
	if len(all.Ranges) == 0 {
		all.Ranges = watermark.Ranges{{}}
	}
	return all.Ranges, err
}

// missesNulls reports whether the commit passes over stored rows that have neither
// a cursor nor a value in the added column.
func (s Selection) missesNulls(ctx context.Context, c *conn.Conn, d decide.Decision, added dialect.Column) (bool, error) {
	q := c.SQL
	cursor, stored := d.Load.Stored.Find(s.selector.Column())
	if !stored || len(s.Rows.Columns) == 0 || s.Rows.Nulls != nil && *s.Rows.Nulls != watermark.SkipNulls {
		return false, nil
	}
	missed := d.InScope(d.Load.Target.Table, "1")
	missed.Where = append(missed.Where, q.Ref("t", cursor)+" IS NULL", q.Ref("t", added)+" IS NULL")
	return c.Exists(ctx, "measure", missed.SQL(q.SQL))
}
