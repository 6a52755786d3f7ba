package incremental

import (
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/state"
)

// describeBatch tells the strategy of the columns, and asks what it must store.
func (l *load) describeBatch() (err error) {
	b := &l.batch
	b.Fresh, b.Now, b.Target = l.fresh, l.now, l.target
	if l.exists() {
		b.Target.Columns = l.columns.Target
	}
	for _, c := range l.source {
		stored, ok := l.columns.Stored[c.Name]
		if ok {
			c = stored
			b.Stored = append(b.Stored, c)
		}
		b.Columns = append(b.Columns, c)
		if _, old := l.state.Unfilled[c.Name]; ok && !l.fresh && (old || slices.Contains(l.columns.Unfilled, c.Name)) {
			b.Unfilled = append(b.Unfilled, c)
		}
	}

	var problems fault.List
	b.ScopeColumns, err = b.Stored.Pick(l.model.scope().Columns...)
	if err == nil {
		b.Scope, err = l.q.Filter(l.model.scope(), b.Stored)
	}
	problems.Add("Scope", err)
	l.storage, err = l.model.Strategy.Storage(*b)
	problems.Add("", err)
	if len(l.storage.Index) == 0 && len(l.selector.Columns) > 0 {
		// Rows with no key are found by what selects them.
		l.storage.Index, err = b.Stored.Pick(l.selector.Columns...)
		problems.If(err != nil, "Omit", "with no key, the target must store %s", strings.Join(l.selector.Columns, ", "))
		for _, c := range l.storage.Index {
			original, _ := l.source.Find(c.Name)
			problems.If(!l.q.Holds(c, original), "Target", "%q is of type %s, which does not hold the source's %s exactly, "+
				"so rows that are read again cannot be found; convert it in the source", c.Name, c.Type, original.Type)
		}
	}
	for _, c := range l.storage.Columns {
		problems.Add(l.strategy.Name, l.q.CheckName(c.Name))
	}
	aside := l.model.Quarantine
	problems.If(strings.EqualFold(aside.Name, l.target.Table.Name) && strings.EqualFold(aside.Schema, l.target.Table.Schema), "Quarantine", "is the target; name another table")
	problems.Add("", l.checkChecks())
	_, err = l.create()
	problems.Add("", err)
	if err := problems.Err(); err != nil {
		return err
	}

	missing := l.storage.Columns.Without(b.Target.Columns)
	switch {
	case !l.exists() || l.swaps():
		b.Target.Columns = b.Stored.With(l.storage.Columns...)
	case len(missing) > 0 && !l.fresh:
		return fault.New(ErrSchema, "the target has no column %s, which %s needs; add it, or name the one that it has",
			strings.Join(missing.Names(), ", "), l.strategy.Name)
	default:
		l.columns.Add, b.Target.Columns = append(l.columns.Add, missing...), b.Target.Columns.With(missing...)
	}
	b.Sides = map[string]dialect.Target{}
	for _, side := range l.storage.Sides {
		b.Sides[side.Role] = l.side("", side.Role, side.Columns)
	}
	return nil
}

// side describes a side table as it ought to be. A strategy's belong to the
// target, and have no owner; a selector's belong to one model.
func (l *load) side(owner, role string, columns dialect.Columns) dialect.Target {
	table := state.Side(l.q, l.target.Table, owner, role)
	return dialect.Target{Table: table, Columns: l.batch.ScopeColumns.With(columns...), Indexed: true}
}
