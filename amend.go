package incremental

import (
	"context"
	"errors"
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/catalog"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/session"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// SetMark moves a model's mark, forwards or back. The next run reads from it.
func (r *Runner) SetMark(ctx context.Context, m Model, mark watermark.Value) error {
	return r.amend(ctx, m, func(l *load, ctx context.Context) ([]strategy.Step, error) {
		var problems fault.List
		problems.If(mark.IsZero(), "SetMark", "the mark is the zero Value; use ResetMark")
		problems.Add("SetMark", mark.Validate())
		problems.If(l.selector.Cursor == "", "Select", "keeps no mark; use a Window to load a range again")
		if err := problems.Err(); err != nil {
			return nil, err
		}
		if err := l.inspect(ctx); err != nil {
			return nil, err
		}
		if cursor, ok := l.cursor(); ok {
			kind, _ := l.q.Kind(cursor)
			problems.If(kind != "" && !kind.Comparable(mark.Kind()), "SetMark", "the mark is of kind %s, and the cursor of kind %s", mark.Kind(), kind)
			_, err := l.q.Literal(mark, cursor)
			problems.Add("SetMark", err)
		}
		return nil, errors.Join(problems.Err(), l.restart(watermark.Progress{Mark: mark}))
	})
}

// ResetMark forgets a model's progress: its mark, intervals or partitions. The
// next run reads the whole source into the target as it is.
func (r *Runner) ResetMark(ctx context.Context, m Model) error {
	return r.amend(ctx, m, func(l *load, _ context.Context) ([]strategy.Step, error) {
		return nil, l.restart(watermark.Progress{})
	})
}

// restart gives the state new progress, made by the model's present selector.
func (l *load) restart(progress watermark.Progress) error {
	if l.model.Select != nil && slices.ContainsFunc(l.model.Select.Probes(watermark.Run{}), func(p watermark.Probe) bool { return p.Target }) {
		return fault.New(ErrModel, "Select: takes its mark from the target, so a stored one has no effect; use a Window")
	}
	_, _, l.state.Selector, _ = l.meaning()
	l.state.Progress, l.state.Paging = progress, nil
	return nil
}

// PruneTombstones forgets the deletes of a Merge whose revision, in its first
// column, is below a value, and returns how many. An older row can then bring
// such a key back, so choose a value that no replay will reach.
func (r *Runner) PruneTombstones(ctx context.Context, m Model, below watermark.Value) (pruned int64, err error) {
	err = r.amend(ctx, m, func(l *load, ctx context.Context) ([]strategy.Step, error) {
		if below.IsZero() || len(l.strategy.Order) == 0 {
			return nil, fault.New(ErrModel, "PruneTombstones: needs a model with a Revision, and a revision to prune below")
		}
		table, err := catalog.Table(ctx, l.session, "inspect", l.side("", strategy.Tombstones, nil).Table)
		if err != nil || len(table.Columns) == 0 {
			return nil, err
		}
		scope, scopeErr := l.q.Filter(m.scope(), table.Columns)
		old, oldErr := l.q.Filter(watermark.Selection{Columns: l.strategy.Order[:1], Ranges: watermark.Ranges{{To: below}}}, table.Columns)
		if err := errors.Join(scopeErr, oldErr); err != nil {
			return nil, fault.New(ErrModel, "PruneTombstones: %w", err)
		}
		pruned, err = l.session.Count(ctx, "count", "SELECT COUNT(*) FROM "+l.q.Table(table.Table)+" AS t"+dialect.Where(scope.And(old)("t")))
		return strategy.Steps("prune", l.q.Delete(table.Table, scope.And(old))), err
	})
	if err != nil {
		return 0, err
	}
	return pruned, nil
}

// amend commits, while it holds the target, a change to a model's state
// together with some writes.
func (r *Runner) amend(ctx context.Context, m Model, change func(*load, context.Context) ([]strategy.Step, error)) error {
	j, err := r.newJob(m, nil)
	if err == nil {
		err = j.locked(ctx, func(l *load, ctx context.Context) error {
			if err := l.readState(ctx); err != nil {
				return err
			}
			writes, err := change(l, ctx)
			if err != nil {
				return err
			}
			return l.commitState(ctx, writes)
		})
	}
	return j.named(err)
}

// commitState stores the state as it stands, with writes that are no run's.
func (l *load) commitState(ctx context.Context, writes []strategy.Step) error {
	c, err := l.stateCommit(ctx, writes)
	if err != nil {
		return err
	}
	return l.session.Commit(ctx, c)
}

func (l *load) stateCommit(ctx context.Context, writes []strategy.Step) (session.Commit, error) {
	if err := l.store.Create(ctx); err != nil {
		return session.Commit{}, err
	}
	c, err := l.store.Commit(l.state)
	c.Writes = writes
	return c, err
}
