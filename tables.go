package incremental

import (
	"context"
	"fmt"
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/catalog"
	"github.com/incremental/incremental/internal/digest"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/schema"
	"github.com/incremental/incremental/strategy"
)

// create describes the target as a run would create it.
func (l *load) create() (dialect.Create, error) {
	var problems fault.List
	c := dialect.Create{Table: l.target.Table, Columns: l.batch.Stored.With(l.storage.Columns...), Layout: l.model.Layout}
	pick := func(field string, names []string) dialect.Columns {
		columns, err := c.Columns.Pick(names...)
		problems.Add("Layout."+field, err)
		return columns
	}
	c.Layout.Partition, c.Layout.Cluster, c.Layout.Indexes = pick("Partition", c.Layout.Partition).Names(), pick("Cluster", c.Layout.Cluster).Names(), nil
	if index, needed := l.keyIndex(); needed {
		c.Indexes = append(c.Indexes, index)
	}
	for _, names := range l.model.Layout.Indexes {
		problems.If(len(names) == 0, "Layout.Indexes", "an index has no columns")
		c.Indexes = append(c.Indexes, l.newIndex(c.Table, pick("Indexes", names), false))
	}
	return c, problems.Err()
}

// prepare makes the changes to tables that lose nothing and that classifying
// needs, and checks the target's key.
func (l *load) prepare(ctx context.Context) (err error) {
	if err := l.do(ctx, l.checkAdoptedKey, l.findIndex, l.store.Create); err != nil {
		return err
	}
	if err := l.session.Define(ctx, l.extend(l.target.Table, l.columns)...); err != nil {
		return err
	}
	return l.ensureSides(ctx)
}

// ensureSides readies the strategy's side tables, and plans for them to lose the
// columns that the target does, whose values would come back with a namesake.
func (l *load) ensureSides(ctx context.Context) error {
	for _, side := range l.storage.Sides {
		want := l.batch.Sides[side.Role]
		if err := l.ensure(ctx, want, l.batch.ScopeColumns.With(side.Index...)); err != nil {
			return err
		}
		if l.fresh || len(l.columns.Drop) == 0 {
			continue
		}
		have, err := catalog.Table(ctx, l.session, "prepare", want.Table)
		if err != nil {
			return err
		}
		for _, c := range l.columns.Drop {
			if have.Columns.Has(c.Name) {
				l.detour.drop = append(l.detour.drop, l.q.DropColumn(want.Table, c))
			}
		}
	}
	return nil
}

// extend returns the steps that add and widen columns.
func (l *load) extend(t Table, plan schema.Plan) []strategy.Step {
	var statements []string
	for _, c := range plan.Add {
		statements = append(statements, l.q.AddColumn(t, c))
	}
	for _, c := range plan.Widen {
		statements = append(statements, l.q.Retype(t, c, false)...)
	}
	return strategy.Steps("alter", statements...)
}

// ensure creates a table of the library's own, or gives it the columns it lacks.
func (l *load) ensure(ctx context.Context, want dialect.Target, index dialect.Columns) error {
	have, err := catalog.Table(ctx, l.session, "prepare", want.Table)
	if err != nil {
		return err
	}
	create := l.createSide(want, index)
	if len(have.Columns) == 0 {
		return l.session.Define(ctx, create...)
	}
	plan := schema.Compare(l.q, schema.Input{Source: want.Columns, Loaded: have.Columns, Target: have.Columns}, schema.Rules{Add: true})
	unindexed := len(index.Without(have.Columns)) > 0
	// Where DDL commits, a run that then failed would have lost the rows.
	disposable := l.fresh && l.batch.Scope == nil && len(index) > 0 && (l.q.Traits.DDL == dialect.DDLRollsBack || !l.occupied)
	switch {
	case disposable && (unindexed || plan.Refused() != ""):
		return l.session.Define(ctx, append(strategy.Steps("prepare", "DROP TABLE "+l.q.Table(want.Table)), create...)...)
	case plan.Refused() != "":
		return fault.New(ErrSchema, "%v cannot take the source's columns: %s; rename or drop it", want.Table, plan.Refused())
	}
	steps := l.extend(want.Table, plan)
	if unindexed {
		steps = append(steps, strategy.Steps("prepare", l.q.CreateIndexes(want.Table, []dialect.Index{l.newIndex(want.Table, index, false)})...)...)
	}
	return l.session.Define(ctx, steps...)
}

func (l *load) createSide(t dialect.Target, index dialect.Columns) []strategy.Step {
	c := dialect.Create{Table: t.Table, Columns: t.Columns, IfNotExists: true}
	if len(index) > 0 {
		name := digest.Fit(l.q.Traits.MaxName, t.Table.Name, "_key")
		c.Indexes = []dialect.Index{{Name: name, Columns: index}}
	}
	return strategy.Steps("prepare", l.q.Create(c)...)
}

// checkAdoptedKey refuses to take over rows that the strategy could not tell apart.
func (l *load) checkAdoptedKey(ctx context.Context) error {
	if l.fresh || !l.storage.Unique || l.state.Key != "" {
		return nil
	}
	key := l.storage.Index
	offends := []string{"COUNT(*) > 1"}
	for _, ref := range l.q.Refs("t", key) {
		if !l.strategy.NullSafe {
			offends = append(offends, "COUNT("+ref+") = 0")
		}
	}
	list := l.q.List("t", key)
	return l.guard(ctx, strategy.Guard{
		Key:     key,
		Query:   fmt.Sprintf("%s\nGROUP BY %s\nHAVING %s", l.scoped(list, l.target.Table), list, dialect.Or(offends...)),
		Message: "the key is repeated or NULL in the target, so it cannot be adopted; repair it with Reconcile, or run a FullRefresh",
	})
}

// reshape returns the steps that create the target, or take columns from it:
// those to run before the writes, and the indexes that are cheaper to build after.
func (l *load) reshape() (before, after []strategy.Step) {
	var statements []string
	if !l.exists() {
		c, _ := l.create()
		if l.q.Traits.DDL == dialect.DDLRollsBack {
			after, c.Indexes = strategy.Steps("index", l.q.CreateIndexes(c.Table, c.Indexes)...), nil
		}
		statements = l.q.Create(c)
	}
	statements = append(statements, l.detour.lift...)
	for _, c := range l.columns.Reset {
		statements = append(statements, l.q.Retype(l.target.Table, c, true)...)
	}
	statements = slices.Concat(statements, l.detour.restore, l.detour.drop)
	for _, c := range l.columns.Drop {
		statements = append(statements, l.q.DropColumn(l.target.Table, c))
	}
	after = append(after, strategy.Steps("index", l.q.CreateIndexes(l.target.Table, l.detour.create)...)...)
	return strategy.Steps("alter", statements...), after
}

// swap returns the steps that replace the target by a new table, if the strategy
// asks for that.
func (l *load) swap() []strategy.Step {
	if l.writes.Swap == "" {
		return nil
	}
	c, _ := l.create()
	aside := l.target.Table.Named("_incremental_next_" + digest.Of(l.target.Table.Name))
	return strategy.Steps("swap", l.q.Rebuild(dialect.Rebuild{Create: c, From: l.writes.Swap, Aside: aside})...)
}

// sides returns the side tables in a fixed order.
func (l *load) sides() []dialect.Target {
	var sides []dialect.Target
	for _, side := range l.storage.Sides {
		sides = append(sides, l.batch.Sides[side.Role])
	}
	return sides
}

// clear returns the steps that empty the model's part of the tables for a fresh start.
func (l *load) clear() []strategy.Step {
	if !l.fresh {
		return nil
	}
	tables := l.sides()
	if l.occupied {
		tables = slices.Insert(tables, 0, l.target)
	}
	var steps []strategy.Step
	for _, t := range tables {
		steps = append(steps, strategy.Step{Name: "clear", SQL: l.q.Delete(t.Table, l.batch.Scope)})
	}
	return steps
}
