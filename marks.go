package incremental

import (
	"context"

	"github.com/incremental/incremental/watermark"
)

// SetMark moves a model's mark, forwards or back. The next run reads from it.
func (r *Runner) SetMark(ctx context.Context, m Model, mark watermark.Value) error {
	c, err := r.newCall(m, nil)
	if err == nil {
		err = c.job.SetMark(ctx, mark)
	}
	return c.fail(err)
}

// ResetMark forgets a model's progress: its mark, intervals or partitions. The
// next run reads the whole source into the target as it is.
func (r *Runner) ResetMark(ctx context.Context, m Model) error {
	c, err := r.newCall(m, nil)
	if err == nil {
		err = c.job.ResetMark(ctx)
	}
	return c.fail(err)
}

// PruneTombstones forgets the deletes of a Merge whose revision, in its first
// column, is below a value, and returns how many. An older row can then bring
// such a key back, so choose a value that no replay will reach. Truncates, and what
// partial updates remember, are forgotten below it too, and are not counted.
func (r *Runner) PruneTombstones(ctx context.Context, m Model, below watermark.Value) (pruned int64, err error) {
	c, err := r.newCall(m, nil)
	if err == nil {
		pruned, err = c.job.PruneTombstones(ctx, below)
	}
	return pruned, c.fail(err)
}
