package run

import (
	"context"
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/batch"
	"github.com/incremental/incremental/internal/constraint"
	"github.com/incremental/incremental/internal/decide"
	"github.com/incremental/incremental/internal/outcome"
	"github.com/incremental/incremental/internal/target"
)

// constrain fits a load's changes to the target's constraints.
func constrain(ctx context.Context, p pipeline, in start, sides target.Sides, v batch.Verdicts, counts outcome.Counts, c *changes) error {
	d, q := in.decision, p.model.SQL
	changed := counts.Inserted + counts.Updated + counts.Deleted + counts.Removed + counts.Closed
	if !d.Exists || q.Traits.Commit != dialect.InTransaction || v.Tallied() && changed == 0 {
		return nil
	}
	set, err := p.exec.constraints(ctx, d.Load.Target, d.Reinserts())
	if err != nil {
		return err
	}
	if c.differences = set.Differences(q, d, v); c.differences == nil {
		refuseCascades(set, d, c)
		return nil
	}
	steps, err := c.differences.Find(p.model.Strategy, v.Summary)
	c.WriteSet, c.indexes = p.tables(in).ArrangeInPlace(steps, sides)
	return err
}

// refuseCascades makes changes fail if they take rows from the target's children.
func refuseCascades(set constraint.Set, d decide.Decision, c *changes) {
	steps, after := set.Cascades(d.Load)
	c.Writes, c.checks.After = slices.Concat(steps, c.Writes), slices.Concat(after, c.checks.After)
}
