package incremental

import (
	"context"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
)

// rehearse makes the strategy's writes on copies of the target and its side
// tables, for an engine that could not undo them. The target's copy is first.
func (l *load) rehearse(ctx context.Context) ([]Table, error) {
	if l.copies != nil {
		return l.copies, nil
	}
	b := l.batch
	var steps []strategy.Step
	copyOf := func(role string, t dialect.Target) dialect.Target {
		table := b.Work.Named(b.Work.Name + "_copy_" + role)
		steps = append(steps, strategy.Step{Name: "rehearse", SQL: l.q.CreateWork(table, t.Columns), Creates: table})
		if !l.fresh {
			steps = append(steps, strategy.Steps("rehearse", l.q.Insert(table, t.Columns, dialect.Subquery(l.scoped("*", t.Table))))...)
		}
		l.copies = append(l.copies, table)
		return dialect.Target{Table: table, Columns: t.Columns}
	}
	b.Target, b.Sides = copyOf("target", b.Target), map[string]dialect.Target{}
	for _, side := range l.storage.Sides {
		b.Sides[side.Role] = copyOf(side.Role, l.batch.Sides[side.Role])
	}
	w, err := l.model.Strategy.Write(b, l.summary)
	if err != nil {
		return nil, asModel(err)
	}
	return l.copies, l.session.Run(ctx, append(steps, w.Steps...)...)
}

// publishRehearsal returns the steps that replace each table's rows by those of
// its copy.
func (l *load) publishRehearsal(ctx context.Context) ([]strategy.Step, error) {
	copies, err := l.rehearse(ctx)
	if err != nil {
		return nil, err
	}
	replace := func(into dialect.Target, from Table, columns dialect.Columns) []strategy.Step {
		return strategy.Steps("write", l.q.Replace(dialect.Replace{Into: into, Where: l.batch.Scope, From: l.q.Table(from), Columns: columns})...)
	}
	steps := replace(l.batch.Target, copies[0], l.batch.Stored.With(l.storage.Columns...))
	for i, side := range l.sides() {
		// The order of its columns in the catalog is not known, so none is claimed.
		steps = append(steps, replace(dialect.Target{Table: side.Table}, copies[1+i], side.Columns)...)
	}
	return steps, nil
}
