package incremental

import (
	"context"
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/drift"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// Repair makes [Runner.Reconcile] bring the target level with the source, which
// is taken to be right: extra rows are deleted, or flagged if deletes are soft.
// Progress is left alone, and the model's checks apply, but for RowCount of a batch.
//
// Where copying a row would be wrong, as for SCD2 and for a Merge with Set, the
// whole source is loaded again instead, which removes nothing.
func Repair() Option { return Option{func(o *options) { o.repair = true }} }

// rereading makes a selector read every row, and leave its progress alone.
type rereading struct{ watermark.Selector }

func (rereading) Probes(watermark.Run) []watermark.Probe { return nil }

func (r rereading) Select(run watermark.Run, _ [][]watermark.Partition) ([]watermark.Selection, error) {
	return r.Selector.Select(watermark.Run{Now: run.Now, Kind: run.Kind, Fresh: true, Atomic: true}, nil)
}

func (rereading) Advance(run watermark.Run, _ watermark.Selection, _ watermark.Outcome) watermark.Progress {
	return run.Progress
}

// repairDrift writes what a table of drift calls for.
func (l *load) repairDrift(ctx context.Context, c drift.Comparison, table string) error {
	if err := l.checkRepair(ctx, c); err != nil {
		return err
	}
	nulls, err := l.session.Exists(ctx, "count", "SELECT 1 FROM "+table+" AS s WHERE "+drift.HasNull)
	if err != nil {
		return err
	}
	judge, bury, err := c.Bury(table, nulls)
	if err != nil {
		return asModel(err)
	}
	keep, writes := c.Repair(table, nulls)
	if err := l.do(ctx, l.ensureSides, l.retrack); err != nil {
		return err
	}
	if err := l.session.Run(ctx, append(judge, keep)...); err != nil {
		return err
	}
	if err := l.checkRepairs(ctx, table, keep.Creates); err != nil {
		return err
	}

	l.state.HasRows, l.state.Paging = false, nil // pages from before would undo it
	commit, err := l.stateCommit(ctx, slices.Concat(bury, writes, l.besides))
	if err != nil {
		return err
	}
	commit.After, commit.Check = []strategy.Step{l.store.NoteRows(l.scoped("1", l.target.Table))}, l.checkAfter
	return l.session.Commit(ctx, commit)
}

// checkRepair refuses a repair that could lose rows.
func (l *load) checkRepair(ctx context.Context, c drift.Comparison) error {
	shared, err := l.store.Shared(ctx)
	if err != nil {
		return err
	}
	hasRows, err := l.session.Exists(ctx, "count", "SELECT 1 FROM "+c.Expected.Rows(revision.Inserted, revision.Unchanged)+" AS s")
	switch {
	case err != nil:
		return err
	case shared && l.model.Refresh != RefreshAllowed:
		return fault.New(ErrProtected, "another model has rows in the target, which a repair would delete; set Refresh to RefreshAllowed if you mean it")
	case !hasRows && l.window == nil && !l.model.AllowEmpty:
		return fault.New(ErrData, "%s, so a repair would clear the target; %s", emptySource, allowEmpty)
	case l.fresh && l.window != nil:
		return fault.New(ErrModel, "Window: the target is empty, and would then look loaded; run the model first")
	}
	return nil
}

// retrack has a selector that remembers each key's group learn where repairs put it.
func (l *load) retrack(ctx context.Context) error {
	if !l.selector.Regroups {
		return nil
	}
	for _, p := range l.model.Select.Probes(watermark.Run{Fresh: true}) {
		if len(p.Key) > 0 {
			if _, err := l.answer(ctx, p); err != nil {
				return err
			}
			return l.tracked(ctx)
		}
	}
	return nil
}

// checkRepairs runs the checks that come before the writes, given the table of
// drift and that of the rows to write.
func (l *load) checkRepairs(ctx context.Context, drifted string, rows Table) error {
	for _, c := range l.model.Checks {
		var err error
		switch {
		case c.offenders == nil:
			var lost int64
			// As text, because engines differ in the type of a sum.
			sum := l.q.Text("COALESCE(SUM(s._inc_target - s._inc_source), 0)", l.q.Column("", dialect.Type{Class: dialect.Integer}))
			lost, err = l.session.Count(ctx, "check", "SELECT "+sum+" FROM "+drifted+" AS s WHERE s._inc_target > s._inc_source")
			if err == nil {
				err = l.checkShare(ctx, c, lost)
			}
		case c.onTarget && !l.canUndo() && !c.warns:
			err = fault.New(ErrUnsupported, "Checks: %s cannot undo a repair that fails %s; leave that check out of the model that you repair", l.q.Name, c.name)
		case !c.onTarget && !c.counts:
			err = l.runCheck(ctx, c, "SELECT "+l.q.List("s", l.batch.Columns)+" FROM "+l.q.Table(rows)+" AS s")
		}
		if err != nil {
			return err
		}
	}
	return nil
}
