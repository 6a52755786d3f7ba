package run

import (
	"context"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/batch"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/outcome"
	"github.com/incremental/incremental/internal/source"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/internal/textorder"
	"github.com/incremental/incremental/watermark"
)

// doubtCursor warns of a cursor in text that has numbers or times. The batch's rows are in a
// relation, and greatest is their greatest cursor.
func doubtCursor(ctx context.Context, c *conn.Conn, m Model, in start, b batch.Batch, relation string, greatest watermark.Value) (_ []outcome.Warning, err error) {
	cursor, ok := in.facts.Source.Find(m.Cursor)
	if !ok {
		return nil, nil
	}
	var samples textorder.Samples
	if staged := b.Cursor(); textorder.IsText(c.SQL, staged) {
		if samples, err = textorder.Read(ctx, c, sqlb.Rows(relation), staged); err != nil {
			return nil, err
		}
	} else if greatest.Kind() == watermark.KindText {
		samples = textorder.Samples{greatest.String()}
	}
	from := in.selection.Rows.Ranges
	if m.Query == nil || !samples.Times(c.SQL) || len(from) != 1 || len(from[0].From.String()) <= len(time.DateOnly) {
		return samples.Warnings(c.SQL, "cursor", cursor.Name, m.Query != nil), nil
	}

	// A time in another spelling may be later than the mark, and sort before it on the same day.
	day := watermark.Range{From: watermark.Text(from[0].From.String()[:len(time.DateOnly)]), To: from[0].From}
	passed := watermark.Selection{Columns: []string{cursor.Name}, Ranges: watermark.Ranges{day}, Declared: true}
	filter, err := c.SQL.Filter(passed, in.facts.Source)
	if err != nil {
		return nil, err
	}
	rows, err := in.source.Read(ctx, source.Request{Selection: passed})
	if err != nil {
		return nil, err
	}
	more, err := textorder.Read(ctx, c, sqlb.Rows(dialect.Subquery(rows.Query), filter.On("s")), cursor, rows.Args...)
	return append(more, samples...).Warnings(c.SQL, "cursor", cursor.Name, true), err
}

// doubtRevision warns of a revision in text that has numbers or times. Its later columns only
// break ties, which any order does.
func doubtRevision(ctx context.Context, c *conn.Conn, in start, v batch.Verdicts) ([]outcome.Warning, error) {
	const storedSamples = 100
	d := in.decision
	if len(d.Spec.Order) == 0 {
		return nil, nil
	}
	revision, _ := d.Load.Stored.Find(d.Spec.Order[0])
	if !textorder.IsText(c.SQL, revision) {
		return nil, nil
	}
	samples, err := textorder.Read(ctx, c, sqlb.Rows(v.Summary.Verdicts), revision)
	if err == nil && len(samples) > 0 && !d.Fresh() {
		some := d.InScope(d.Load.Target.Table, c.SQL.Ref("t", revision))
		some.Limit = storedSamples
		var stored textorder.Samples
		stored, err = textorder.Read(ctx, c, sqlb.Rows(some.Relation(c.SQL.SQL)), revision)
		samples = append(samples, stored...)
	}
	return samples.Warnings(c.SQL, "revision", revision.Name, true), err
}
