package run

import (
	"context"
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/batch"
	"github.com/incremental/incremental/internal/constraint"
	"github.com/incremental/incremental/internal/decide"
	"github.com/incremental/incremental/internal/drift"
	"github.com/incremental/incremental/internal/names"
	"github.com/incremental/incremental/internal/outcome"
	"github.com/incremental/incremental/internal/target"
	"github.com/incremental/incremental/strategy"
)

// constrain fits a load's changes to the target's constraints.
func constrain(ctx context.Context, p pipeline, in start, sides target.Sides, v batch.Verdicts, w strategy.Writes, counts outcome.Counts, c *changes) error {
	d, q := in.decision, p.model.SQL
	if !d.Exists || q.Traits.Commit != dialect.InTransaction || v.Tallied() && counts.Changed() == 0 {
		return nil
	}
	set, err := p.exec.constraints(ctx, d.Load.Target, d.Reinserts())
	if err != nil {
		return err
	}
	if !d.Fresh() {
		noteCascades(set, d.Spec.Key, counts.Deleted+counts.Removed > 0, c)
	}
	if c.differences = set.ForLoad(q, d, v, w.Removed != ""); c.differences == nil {
		refuseCascades(set, d, c)
		return nil
	}
	steps, err := c.differences.Find(func(copied dialect.Target) ([]strategy.Step, error) {
		load := v.Batch.Load
		load.Target = copied
		w, err := p.model.Strategy.Write(load, v.Summary)
		return w.Steps, err
	})
	c.WriteSet, c.indexes = p.tables(in).ArrangeInPlace(append(in.hold.Rows(c.differences.Keys()), steps...), sides)
	return err
}

// constrainRepair fits a repair's changes to the target's constraints. The table is that
// of drift, and nulls says that a key in it may hold a NULL.
func constrainRepair(ctx context.Context, p pipeline, in start, compared drift.Comparison, table string, nulls bool, c *changes) error {
	d := in.decision
	set, err := p.exec.constraints(ctx, d.Load.Target, true)
	if err != nil {
		return err
	}
	noteCascades(set, d.Spec.Key, true, c)
	if !nulls && p.model.SQL.Traits.Commit == dialect.InTransaction {
		c.differences = set.ForRepair(p.model.SQL, d, compared.Load, table)
	}
	if c.differences == nil {
		refuseCascades(set, d, c)
		return nil
	}
	steps, err := c.differences.Find(func(copied dialect.Target) ([]strategy.Step, error) {
		compared.Target = copied
		_, deletes, err := compared.LoadDeletes(table, false)
		_, writes := compared.Repair(table, false)
		return append(deletes, writes...), err
	})
	c.Writes = slices.Concat(in.survey.Identity.Steps(), in.hold.Rows(table), steps)
	return err
}

// noteCascades notes that a row which goes, or which changes in a column that is referred
// to, may change other rows of the target. No write gives a row a key that is not equal to its own.
func noteCascades(set constraint.Set, key []string, deletes bool, c *changes) {
	changeable := func(r constraint.Reference) bool { return !names.Has(key, r.To.Name) }
	for _, k := range set.Self {
		if deletes && k.Cascades || slices.ContainsFunc(k.Parts, changeable) {
			c.footprint.Everything = "refers to itself, so a change may have cascaded to other rows"
		}
	}
}

// refuseCascades makes changes fail if they take rows from the target's children.
func refuseCascades(set constraint.Set, d decide.Decision, c *changes) {
	steps, after := set.Cascades(d.Load, c.Writes)
	c.Writes, c.checks.After = slices.Concat(steps, c.Writes), slices.Concat(after, c.checks.After)
}
