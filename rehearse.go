package incremental

import (
	"context"
	"slices"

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
	target := l.batch.Target
	target.Columns = l.batch.Stored.With(l.storage.Columns...)
	var steps []strategy.Step
	for i, t := range slices.Insert(l.sides(), 0, target) {
		replace := dialect.Replace{Into: t, Where: l.batch.Scope, From: l.q.Table(copies[i]), Columns: t.Columns}
		steps = append(steps, strategy.Steps("write", l.q.Replace(replace)...)...)
	}
	return steps, nil
}
