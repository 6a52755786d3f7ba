package incremental

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/state"
	"github.com/incremental/incremental/strategy"
)

const (
	recentRuns = 20 // that Unusual compares a run with
	pruneEvery = 10 // commits between two prunings of the history
)

// appendTo has rows added to a table of the library's own, with the commit. It
// returns the steps that must run first.
func (l *load) appendTo(role string, s strategy.Append, into strategy.Load) ([]strategy.Step, error) {
	into.SQL, into.Rereads, into.Work = l.q, true, l.batch.Work.Named(l.batch.Work.Name+"_"+role)
	c, err := s.Classify(into)
	if err != nil {
		return nil, err
	}
	w, err := s.Write(into, strategy.Summary{Verdicts: c.Verdicts})
	for _, step := range w.Steps {
		l.besides = append(l.besides, strategy.Steps(role, step.SQL)...)
	}
	return c.Steps, err
}

func (l *load) askWrites() (err error) {
	l.writes, err = l.model.Strategy.Write(l.batch, l.summary)
	if l.fresh && l.occupied {
		l.writes.Removed = l.scoped("COUNT(*)", l.target.Table)
	}
	return asModel(err)
}

// planWrites asks the strategy for its writes, and finds what they would remove.
func (l *load) planWrites(ctx context.Context) (err error) {
	if err := l.askWrites(); err != nil {
		return err
	}
	for _, g := range l.writes.Guards {
		if err := l.guard(ctx, g); err != nil {
			return err
		}
	}
	c := &l.counts
	if c.Removed, err = l.session.Count(ctx, "count", l.writes.Removed); err != nil {
		return err
	}
	if c.Closed, err = l.session.Count(ctx, "count", l.writes.Closed); err != nil {
		return err
	}
	l.report.Counts.add(*c)
	if c.Candidates == c.Rejected && c.Removed+c.Closed > 0 && l.mustNotBeEmpty() {
		return fault.New(ErrData, "%s, which would take %s from the target; %s", emptySource, plural(c.Removed+c.Closed, "row"), allowEmpty)
	}
	if l.tracked != nil {
		return l.tracked(ctx)
	}
	return nil
}

const (
	emptySource = "the source has no valid rows"
	allowEmpty  = "set Model.AllowEmpty if that can be right"
)

// mustNotBeEmpty reports whether an empty batch could clear the whole target
// against the model's wishes.
func (l *load) mustNotBeEmpty() bool {
	return !l.model.AllowEmpty && (l.batch.Selection.All() || l.fresh)
}

// commit writes the target, checks it and records the progress.
func (l *load) commit(ctx context.Context) (err error) {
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
		return l.record(l.timed(l.report), next.Version%pruneEvery == pruneEvery-1 || l.spooled) // pages count as versions too
	}

	reshape, index := l.reshape()
	switch t := l.q.Traits; {
	case t.DDL == dialect.DDLRollsBack && t.Commit == dialect.InTransaction:
		c.Writes = slices.Concat(l.clear(), reshape, l.writes.Steps, l.swap(), index)
	case t.Commit != dialect.ByStatement:
		c.Writes = slices.Concat(l.clear(), l.writes.Steps)
		if err = l.session.Define(ctx, slices.Concat(reshape, index)...); err == nil && l.writes.Swap != "" {
			// The swap commits by itself, so a later failure does not undo it.
			defer func() {
				if err != nil && !Retryable(err) && !l.q.Contended(err) {
					err = fault.New(ErrUnknownCommit, "the target may or may not have been replaced; run the load again: %w", err)
				}
			}()
			err = l.session.Define(ctx, l.swap()...)
		}
	case l.fresh && l.occupied:
		// Emptying the target and filling it must be one statement.
		if c.Writes, err = l.publishRehearsal(ctx); err == nil {
			err = l.session.Define(ctx, reshape...)
		}
	default:
		c.Writes = slices.Concat(l.writes.Steps, l.swap())
		err = l.session.Define(ctx, slices.Concat(reshape, index, l.clear())...)
	}
	if err != nil {
		return err
	}
	c.Writes = append(c.Writes, l.besides...)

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

	next.Recent, next.RunID = old.Recent, old.RunID
	if len(l.pending) > 0 {
		return next, nil
	}
	next.RunID = l.runID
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
