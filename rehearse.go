package incremental

import (
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
)

// rehearsal returns the steps that make the strategy's writes on copies of the
// target and its side tables, for an engine that could not undo them. It gives
// them once, and names the copies in l.copies, the target's first.
func (l *load) rehearsal() ([]strategy.Step, error) {
	if l.copies != nil {
		return nil, nil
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
	return append(steps, w.Steps...), asModel(err)
}

// publishRehearsal returns the steps that replace each table's rows by those of
// its copy.
func (l *load) publishRehearsal() []strategy.Step {
	replace := func(into dialect.Target, from Table, columns dialect.Columns) []strategy.Step {
		return strategy.Steps("write", l.q.Replace(dialect.Replace{Into: into, Where: l.batch.Scope, From: l.q.Table(from), Columns: columns})...)
	}
	steps := replace(l.batch.Target, l.copies[0], l.batch.Stored.With(l.storage.Columns...))
	for i, side := range l.sides() {
		// The order of its columns in the catalog is not known, so none is claimed.
		steps = append(steps, replace(dialect.Target{Table: side.Table}, l.copies[1+i], side.Columns)...)
	}
	return steps
}
