package incremental

import "github.com/incremental/incremental/internal/check"

// Check is a condition that a load must meet before it is published. If it does
// not, the run fails with [ErrCheck], and the target and progress stay as they were.
//
// A check looks at the batch: the rows that are inserted, updated or unchanged,
// without deletes. [Check.OnTarget] makes it look at the target instead.
type Check struct{ check check.Check }

// NotNull checks that none of the columns is NULL.
func NotNull(columns ...string) Check { return Check{check.NotNull(columns)} }

// Unique checks that no two rows have the same values in the columns.
func Unique(columns ...string) Check { return Check{check.Unique(columns)} }

// RowCount checks that there are from least to most rows, inclusive. A most of
// zero means no upper bound.
func RowCount(least, most int64) Check { return Check{check.RowCount(least, most)} }

// MaxRemoved checks that a load shrinks the target by at most a share, from 0 to
// 1, of its rows. A row that is replaced does not count; one that is deleted,
// flagged, or closed with no successor does.
func MaxRemoved(share float64) Check { return Check{check.MaxRemoved(share)} }

// NoRows checks that a query returns no rows. In it, {{ .This }} is the table of
// the rows checked.
func NoRows(name, sql string) Check { return Check{check.NoRows(name, sql)} }

// OnTarget returns c as a check of the whole target, within the model's scope,
// as the load leaves it. An engine that cannot roll back makes the writes on a
// copy first, which costs as much as the table, and the report says so.
func (c Check) OnTarget() Check { return Check{c.check.OnTarget()} }

// Warn returns c as a check whose failure is only a warning.
func (c Check) Warn() Check { return Check{c.check.Warn()} }
