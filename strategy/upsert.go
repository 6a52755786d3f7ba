package strategy

import (
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/internal/workcol"
	"github.com/incremental/incremental/revision"
)

// Conditions on the verdicts of a keyed strategy, under which a write acts on a row.
var (
	toInsert = dialect.And(Is(revision.Inserted), workcol.Found.Is(0))
	toUpdate = dialect.And(Is(revision.Inserted, revision.Updated), workcol.Found.Is(1))
	toDelete = Is(revision.Deleted)
)

// actions returns the conditions to tally, which tell a keyedWriter what writes
// are needed.
func (k keyed) actions() []string {
	actions := []string{toInsert, toDelete}
	if !k.Fresh {
		actions = append(actions, toUpdate)
	}
	if k.keepsTombstones() {
		actions = append(actions, toAddTombstone, toUpdateTombstone, toDropTombstone)
	}
	if k.soft() {
		actions = append(actions, k.toFlag(), isLate)
	}
	return actions
}

// keyedWriter gives the writes of a keyed strategy, from its table of verdicts.
type keyedWriter struct {
	keyed
	summary Summary
}

// onKey returns the condition that joins a table with the key to the verdicts.
func (w keyedWriter) onKey() dialect.Filter {
	nullSafe := w.nullSafe && w.summary.Any(anyNull(w.SQL, w.key))
	return w.Scope.And(func(alias string) string { return w.SQL.Match(alias, "s", w.key, nullSafe) })
}

// onTarget returns the condition that joins the target to the verdicts: by row
// address if the classifier recorded one that is still valid, and else by key.
func (w keyedWriter) onTarget() dialect.Filter {
	if w.Fresh || w.Target.Address == "" || w.SQL.Traits.Commit == dialect.ByStatement {
		return w.onKey().And(w.filter).And(w.Near)
	}
	return onAddress(w.Target)
}

// upsert returns the steps that insert, update and remove the target's rows.
func (w keyedWriter) upsert() []Step {
	q := w.SQL
	m := dialect.Merge{
		Into: w.Target, From: w.verdicts(), On: w.onTarget(),
		Insert: w.summary.needed(toInsert), Values: append(q.Assign(w.Stored.Without(w.flag)), w.setFlag(false)...),
	}
	if !w.Fresh {
		m.Update, m.Set = w.summary.needed(toUpdate), append(q.Assign(slices.Concat(w.order, w.compared)), w.setFlag(false)...)
		for i, a := range w.set {
			m.Set = append(m.Set, dialect.Assignment{Column: a.Column, Value: colSet.Nth(i).Ref()})
		}
		if w.deletes != "" && !w.soft() {
			m.Delete = w.summary.needed(toDelete)
		}
	}
	return Steps("write", q.Merge(m)...)
}

// filterGuard returns the guard against a key that seems new, and is stored outside
// the filter.
func (w keyedWriter) filterGuard() Guard {
	q := w.SQL
	return Guard{
		Key: w.key,
		Query: sqlb.Select{
			Items: q.Refs("s", w.key),
			From:  w.verdicts() + " AS s",
			Joins: []string{"JOIN " + q.Table(w.Target.Table) + " AS t ON " + w.onKey()("t")},
			Where: []string{workcol.Found.Is(0), colFault.Is(0)},
		}.SQL(q),
		Message: "the key is stored outside Merge.Filter, and would be duplicated; widen the filter",
	}
}
