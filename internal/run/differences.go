package run

import (
	"context"
	"fmt"

	"github.com/incremental/incremental/internal/batch"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/differ"
	"github.com/incremental/incremental/internal/outcome"
	"github.com/incremental/incremental/strategy"
)

const useAudit = "list in Model.Audit a column that should not count"

func rowsOf(in start, v batch.Verdicts) differ.Rows {
	return differ.Rows{Load: v.Batch.Load, Current: in.decision.Storage.Current, Verdicts: v.Summary}
}

// explainTies returns the sentence, if any, that says where rejected rows differ from their rivals.
func explainTies(ctx context.Context, c *conn.Conn, in start, v batch.Verdicts) (string, error) {
	if v.Counts.Rejected == 0 {
		return "", nil
	}
	columns, err := rowsOf(in, v).InTies(ctx, c, in.decision.Spec)
	if columns == "" {
		return "", err
	}
	return fmt.Sprintf(". Rows that tie differ in %s; %s", columns, useAudit), nil
}

// doubtCopies warns if a load with no key may have added a row again, because it came back changed.
// A source in Go is left alone, since one that gives each row only once is common.
func doubtCopies(ctx context.Context, c *conn.Conn, m Model, in start, v batch.Verdicts) ([]outcome.Warning, error) {
	d, load := in.decision, v.Batch.Load
	keyless := d.Spec.AddsOnly && len(d.Spec.Key) == 0 && d.Spec.Unit == strategy.EachRow
	if !keyless || m.Transient || load.Fresh || !load.Rereads || v.Counts.Inserted == 0 || len(load.Selection.Columns) == 0 {
		return nil, nil
	}
	at := load.Selection.Columns[0]
	columns, err := rowsOf(in, v).InCopies(ctx, c, at, v.Counts.Unchanged)
	if columns == "" {
		return nil, err
	}
	return outcome.Warn(outcome.WarnAmbiguous,
		"the source no longer gives a stored row, and gives another with its %q that differs in %s, so a row may have been added twice; %s, or set Append.Key",
		at, columns, useAudit), nil
}
