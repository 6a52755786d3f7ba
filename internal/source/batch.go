package source

import (
	"context"

	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/measure"
	"github.com/incremental/incremental/watermark"
)

// Batch asks for about so many rows from the start of a range, in the order of their cursors.
type Batch struct {
	Rows    int
	From    watermark.Value // the selected rows below it come too, and are not counted
	Resumes bool            // it starts where the call's last commit was cut

	// End returns the first value from v on at which a batch may end.
	End func(v watermark.Value) watermark.Value

	// Splits reports whether a batch may end between two rows that cannot be read again.
	Splits func(last, next watermark.Value) bool
}

// Cut is where a batch ended. The zero Cut is that of the last.
type Cut struct {
	Next  watermark.Value // where the next batch starts
	Exact bool            // the rows have none from there on, and need no filter for that
}

// Narrow returns the part of a selection that is before the cut. Rows with no cursor wait
// for the last batch.
func (c Cut) Narrow(s watermark.Selection) watermark.Selection {
	if !c.Next.IsZero() {
		s.Ranges, s.Nulls = watermark.Ranges{{From: s.Ranges[0].From, To: c.Next}}, nil
	}
	return s
}

// cut finds the end of the batch in a database.
func (b Batch) cut(ctx context.Context, c *conn.Conn, rows measure.Ranking) (Cut, error) {
	last, err := rows.Nth(ctx, c, watermark.Range{From: b.From}, b.Rows)
	if err != nil || last.IsZero() {
		return Cut{}, err
	}
	next, err := rows.After(ctx, c, last)
	if err != nil || next.IsZero() {
		return Cut{}, err
	}
	return Cut{Next: b.End(next)}, nil
}
