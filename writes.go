package incremental

import (
	"context"
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/strategy"
)

// appendTo has rows added to a table of the library's own, with the commit. It
// returns the steps that must run first.
func (l *load) appendTo(role string, s strategy.Append, into strategy.Load) ([]strategy.Step, error) {
	into.SQL, into.Rereads, into.Work = l.q.SQL, true, l.batch.Work.Named(l.batch.Work.Name+"_"+role)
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

// arrange puts the changes in the order that the engine can make atomic: the
// steps to run first, which may commit by themselves, and the writes of the commit.
func (l *load) arrange() (define, write []strategy.Step, err error) {
	reshape, index := l.reshape()
	switch t := l.q.Traits; {
	case t.DDL == dialect.DDLRollsBack && t.Commit == dialect.InTransaction:
		write = slices.Concat(l.clear(), reshape, l.writes.Steps, l.swap(), index)
	case t.Commit != dialect.ByStatement:
		define, write = slices.Concat(reshape, index, l.swap()), slices.Concat(l.clear(), l.writes.Steps)
	case l.fresh && l.occupied:
		// Emptying the target and filling it must be one statement.
		if define, err = l.rehearsal(); err != nil {
			return nil, nil, err
		}
		define, write = slices.Concat(define, reshape, index), l.publishRehearsal()
	default:
		define, write = slices.Concat(reshape, index, l.clear()), slices.Concat(l.writes.Steps, l.swap())
	}
	return define, append(write, l.besides...), nil
}
