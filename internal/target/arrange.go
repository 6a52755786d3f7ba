package target

import (
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/commit"
	"github.com/incremental/incremental/internal/digest"
	"github.com/incremental/incremental/internal/effect"
	"github.com/incremental/incremental/internal/verify"
	"github.com/incremental/incremental/strategy"
)

// Arrange puts a strategy's writes, and the DDL around them, in the order that the
// engine can make atomic. The rehearsal is needed only if MustRehearse says so.
func (t Tables) Arrange(w strategy.Writes, sides Sides, r Rehearsal) commit.WriteSet {
	reshape, index := t.reshape(sides)
	emptying, swap := t.clear(), t.swap(w.Swap)
	switch traits := t.SQL.Traits; {
	case traits.DDL == dialect.DDLRollsBack && traits.Commit == dialect.InTransaction:
		return commit.WriteSet{Writes: slices.Concat(t.Survey.Identity.Steps(), emptying, reshape, w.Steps, swap, index)}
	case traits.Commit != dialect.ByStatement:
		return commit.WriteSet{Define: slices.Concat(reshape, index), Swap: swap, Writes: slices.Concat(emptying, w.Steps)}
	case t.MustRehearse():
		return commit.WriteSet{Define: slices.Concat(reshape, index), Writes: r.publish}
	default:
		return commit.WriteSet{Define: slices.Concat(reshape, index, emptying), Writes: slices.Concat(w.Steps, swap)}
	}
}

// ArrangeInPlace is like Arrange, for steps that leave the target's rows where they are
// until the differences are written. It needs transactions. The indexes that it returns
// are to be built after those.
func (t Tables) ArrangeInPlace(steps []strategy.Step, sides Sides) (set commit.WriteSet, indexes []strategy.Step) {
	t.Decision.Occupied = false // so that only the side tables are emptied
	reshape, index := t.reshape(sides)
	if t.SQL.Traits.DDL == dialect.DDLRollsBack {
		return commit.WriteSet{Writes: slices.Concat(t.Survey.Identity.Steps(), t.clear(), reshape, steps)}, index
	}
	return commit.WriteSet{Define: slices.Concat(reshape, index), Writes: slices.Concat(t.clear(), steps)}, nil
}

// CanUndo reports whether the target can be looked at after some writes, and then
// rolled back.
func (t Tables) CanUndo(w strategy.Writes) bool {
	traits := t.SQL.Traits
	return traits.Commit == dialect.InTransaction && w.Swap == "" && (traits.DDL == dialect.DDLRollsBack || len(t.Decision.Columns.Drop) == 0)
}

// reshape returns the steps that create the target, or take columns from it:
// those to run before the writes, and the indexes that are cheaper to build after.
func (t Tables) reshape(sides Sides) (before, after []strategy.Step) {
	q, d, table := t.SQL, t.Decision, t.Decision.Load.Target.Table
	var statements []string
	indexes := t.Survey.createIndexes
	if c := t.newTarget(); !d.Exists {
		if q.Traits.DDL == dialect.DDLRollsBack {
			indexes, c.Indexes = c.Indexes, nil
		}
		statements = q.Create(c)
	}
	statements = append(statements, t.Survey.dropDependents...)
	for _, c := range d.Columns.Reset {
		statements = append(statements, q.Retype(table, c, true)...)
	}
	statements = slices.Concat(statements, t.Survey.restoreDependents, t.Survey.dropIndexes, sides.drop)
	for _, c := range d.Columns.Drop {
		statements = append(statements, q.DropColumn(table, c))
	}
	indexing := q.CreateIndexes(table, indexes)
	if len(t.Extend()) == 0 && len(statements)+len(indexing) > 0 { // or else Extend has identified the rows
		statements = slices.Concat(t.Survey.Identity.beforeAlter[table.Name], statements)
	}
	return strategy.Steps("alter", statements...), strategy.Steps("index", indexing...)
}

// swap returns the steps that replace the target by a new table of a relation's
// rows, or none if the relation is "".
func (t Tables) swap(rows string) []strategy.Step {
	if rows == "" {
		return nil
	}
	c := t.newTarget()
	aside := c.Table.Named("_incremental_next_" + digest.Of(c.Table.Name))
	return strategy.Steps("swap", t.SQL.Rebuild(dialect.Rebuild{Create: c, From: rows, Aside: aside})...)
}

// clear returns the steps that empty the model's part of the tables for a fresh start.
func (t Tables) clear() []strategy.Step {
	d := t.Decision
	if !d.Fresh() {
		return nil
	}
	var steps []strategy.Step
	if d.Occupied {
		steps = verify.Steps("clear", effect.Delete(t.SQL.SQL, d.Load.Target, d.Load.Scope))
	}
	for _, table := range d.Sides() {
		steps = append(steps, strategy.Step{Name: "clear", SQL: t.SQL.Delete(table.Table, d.Load.Scope)})
	}
	return steps
}
