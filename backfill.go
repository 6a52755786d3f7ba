package incremental

import (
	"cmp"
	"context"
	"math/big"
	"slices"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/watermark"
)

// stillUnfilled returns, for each column added later, the history that no run
// has read since. A column with no ranges lacks only rows whose cursor is NULL.
func (l *load) stillUnfilled(ctx context.Context) (map[string]watermark.Ranges, error) {
	if len(l.batch.Unfilled) == 0 || !l.occupied {
		return nil, nil
	}
	history, err := l.storedHistory(ctx)
	if err != nil {
		return nil, err
	}
	// A strategy that replaces only the groups in its batch fills no others, but
	// the source has nothing for those either.
	read := l.batch.Selection.Ranges
	switch {
	case l.batch.Selection.All():
		read = watermark.Ranges{{}}
	case l.selector.Regroups && l.window != nil && len(l.pending) == 0:
		read = watermark.Ranges{*l.window}
	}
	unfilled := map[string]watermark.Ranges{}
	for _, c := range l.batch.Unfilled {
		todo, known := l.state.Unfilled[c.Name]
		if !known {
			todo = history
		}
		if l.strategy.Fills && !l.storage.Current.Ignored.Has(c.Name) {
			todo = todo.Remove(read...)
		}
		owed := len(todo) > 0
		if !owed {
			if owed, err = l.missesNulls(ctx, c); err != nil {
				return nil, err
			}
		}
		if owed {
			unfilled[c.Name] = todo
		}
	}
	return unfilled, nil
}

// bounded returns the column that windows bound, if the target stores it.
func (l *load) bounded() (dialect.Column, bool) {
	return l.batch.Stored.Find(cmp.Or(append(slices.Clone(l.selector.Columns), l.strategy.Column)...))
}

// storedHistory returns the windows that would cover the target's rows, if this
// load adds a column.
func (l *load) storedHistory(ctx context.Context) (watermark.Ranges, error) {
	if len(l.columns.Unfilled) == 0 {
		return nil, nil
	}
	if l.selector.Regroups { // a window bounds arrivals, of which the target says nothing
		return watermark.Ranges{{}}, nil
	}
	if c, stored := l.bounded(); stored {
		extent, err := l.extent(ctx, l.q.Table(l.target.Table)+" AS t"+dialect.Where(l.batch.Scope.On("t")), c)
		if err != nil || !extent.IsZero() {
			return watermark.Ranges{{From: l.cell(extent.From, c).From, To: l.cell(extent.To, c).To}}, err
		}
	}
	all, err := l.everything()
	if len(all.Ranges) == 0 {
		all.Ranges = watermark.Ranges{{}}
	}
	return all.Ranges, err
}

// missesNulls reports whether this load passes over stored rows that have neither
// a cursor nor a value in the new column.
func (l *load) missesNulls(ctx context.Context, added dialect.Column) (bool, error) {
	s := l.batch.Selection
	cursor, stored := l.bounded()
	if !stored || len(s.Columns) == 0 || s.Nulls != nil && !l.skipsNulls() {
		return false, nil
	}
	return l.session.Exists(ctx, "measure", "SELECT 1\nFROM "+l.q.Table(l.target.Table)+" AS t"+
		dialect.Where(l.batch.Scope.On("t"), l.q.Ref("t", cursor)+" IS NULL", l.q.Ref("t", added)+" IS NULL"))
}

// cell returns the least window that holds v and that the model accepts.
func (l *load) cell(v watermark.Value, c dialect.Column) watermark.Range {
	grain := l.selector.Grain
	if grain == 0 && l.strategy.Grain != 0 && within(l.strategy.Group[:1], []string{c.Name}) {
		grain = l.strategy.Grain
	}
	cell := watermark.Range{From: v}
	switch kind := v.Kind(); {
	case kind == watermark.KindDate:
		cell = l.q.Grain(v, c, max(grain, watermark.Day))
	case kind == watermark.KindTime && l.selector.Grain != 0:
		t := v.Time().In(cmp.Or(l.selector.Location, time.UTC))
		cell = watermark.Range{From: watermark.Time(grain.Floor(t)), To: watermark.Time(grain.Next(t))}
	case kind == watermark.KindTime && grain != 0:
		cell = l.q.Grain(v, c, grain)
	case kind == watermark.KindTime:
		cell.To = watermark.Time(v.Time().Add(time.Nanosecond))
	case kind == watermark.KindText:
		cell.To = watermark.Text(v.String() + "\x01")
	default:
		// One more in the last digit that v has. If that fails, the end stays open.
		if n, ok := new(big.Rat).SetString(v.String()); ok {
			digits, _ := n.FloatPrec()
			step := new(big.Rat).SetFrac(big.NewInt(1), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(digits)), nil))
			cell.To, _ = watermark.Parse(kind, n.Add(n, step).FloatString(digits))
		}
	}
	return cell
}
