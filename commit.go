package incremental

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/incremental/incremental/internal/state"
	"github.com/incremental/incremental/strategy"
)

const (
	recentRuns = 20 // that Unusual compares a run with
	pruneEvery = 10 // runs between two prunings of the history
)

// commit writes the target, checks it and records the progress.
func (l *load) commit(ctx context.Context) error {
	next, err := l.nextState(ctx)
	if err != nil {
		return err
	}
	c, err := l.store.Commit(next)
	if err != nil {
		return err
	}
	if !next.HasRows && l.occupied {
		c.After = []strategy.Step{l.store.NoteRows(l.scoped("1", l.target.Table))}
	}
	c.Check = l.checkAfter
	c.Record = func() []strategy.Step {
		if len(l.pending) > 0 {
			return nil
		}
		return l.record(l.timed(l.report), next.Runs%pruneEvery == 0)
	}

	define, writes, err := l.arrange()
	if err != nil {
		return err
	}
	if err := l.session.Define(ctx, define...); err != nil {
		return err
	}
	if c.Writes = writes; l.shared {
		c.Writes = append(c.Writes, l.store.ForgetOthers()) // their rows are gone
	}

	mark := l.report.Mark
	l.report.Commits, l.report.Mark = l.report.Commits+1, next.Progress.Mark
	if err := l.session.Commit(ctx, c); err != nil {
		l.report.Commits, l.report.Mark = l.report.Commits-1, mark
		return err
	}
	l.job.report, l.queue = l.report, l.pending
	l.progress("done")
	return nil
}

// nextState returns the state as it will be once the writes are made.
func (l *load) nextState(ctx context.Context) (next state.State, err error) {
	old, c := l.state, l.counts
	next = state.State{Version: old.Version, HasRows: c.Inserted > 0 || l.occupied && !l.fresh && c.Deleted+c.Removed == 0}
	next.Key, next.Order, next.Selector, next.Definition = l.meaning()
	next.Protected, next.Maintained = l.strategy.Protected, l.storage.Columns.Names()
	if l.model.Select != nil {
		next.Progress = l.model.Select.Advance(l.asked, l.selection, l.outcome)
	}
	for _, c := range l.source {
		if _, ok := l.columns.Stored[c.Name]; ok {
			next.Columns = append(next.Columns, c)
		}
	}
	if !l.fresh && (l.strategy.Unit != strategy.WholeTable || l.strategy.Protected) {
		if next.Redefined = old.Redefined; old.Definition != "" && old.Definition != next.Definition {
			next.Redefined = l.now
		}
	}
	if next.Unfilled, err = l.stillUnfilled(ctx); err != nil {
		return next, err
	}
	l.report.Unfilled = slices.Sorted(maps.Keys(next.Unfilled))

	next.Recent, next.Runs = old.Recent, old.Runs
	if len(l.pending) > 0 {
		return next, nil
	}
	next.Runs++
	// A run that was asked to read more than usual says nothing of the usual.
	if l.report.Mode == ModeIncremental && l.window == nil {
		latest := Figures{Duration: time.Since(l.started) - l.waited, Candidates: l.report.Counts.Candidates}
		recent := make([]Figures, len(old.Recent))
		for i, f := range old.Recent {
			recent[i] = Figures(f)
		}
		if w, unusual := Unusual(recent, latest); unusual {
			l.report.warn(w.Kind, "%s", w.Message)
		}
		next.Recent = append(slices.Clone(old.Recent[max(0, len(old.Recent)-recentRuns+1):]), state.Figures(latest))
	}
	return next, nil
}
