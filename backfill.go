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
// has read since.
func (l *load) stillUnfilled(ctx context.Context) (map[string]watermark.Ranges, error) {
	s := l.batch.Selection
	// A strategy that replaces only the groups in its batch fills no others, but
	// the source has nothing for those either.
	if len(l.batch.Unfilled) == 0 || !l.occupied || s.All() && l.strategy.Fills {
		return nil, nil
	}
	history := watermark.Ranges{{}}
	column, stored := l.batch.Stored.Find(cmp.Or(append(slices.Clone(l.selector.Columns), l.strategy.Column)...))
	if stored && len(l.columns.Unfilled) > 0 {
		extent, err := l.extent(ctx, l.q.Table(l.target.Table)+" AS t"+dialect.Where(l.batch.Scope.On("t")), column)
		if err != nil {
			return nil, err
		}
		history[0] = watermark.Range{From: extent.From, To: justAfter(extent.To)}
	}
	unfilled := map[string]watermark.Ranges{}
	for _, c := range l.batch.Unfilled {
		todo, known := l.state.Unfilled[c.Name]
		if !known {
			todo = history
		}
		if l.strategy.Fills {
			todo = todo.Remove(s.Ranges...)
		}
		if len(todo) > 0 {
			unfilled[c.Name] = todo
		}
	}
	return unfilled, nil
}

// justAfter returns an exclusive end for a range whose greatest value is v.
func justAfter(v watermark.Value) watermark.Value {
	next := watermark.Value{}
	switch v.Kind() {
	case watermark.KindTime, watermark.KindDate:
		next = watermark.Time(v.Time().Add(time.Nanosecond))
	case watermark.KindText:
		next = watermark.Text(v.String() + "\x01")
	case watermark.KindInt, watermark.KindDecimal:
		if n, ok := new(big.Rat).SetString(v.String()); ok {
			next, _ = watermark.Decimal(n.Add(n, big.NewRat(1, 1e18)).FloatString(40))
		}
	}
	return next
}
