package incremental

import "github.com/incremental/incremental/watermark"

// Option changes one run.
type Option struct{ apply func(*options) }

type options struct {
	refresh  bool
	window   *watermark.Range
	runID    string
	rows     int
	repair   bool
	keysOnly bool
}

// FullRefresh rebuilds the target from the whole source, under the same rules
// as any run. The target takes on the source's columns and keeps its views,
// grants and indexes. Progress and tombstones start anew.
func FullRefresh() Option { return Option{func(o *options) { o.refresh = true }} }

// Window loads the rows from one value up to, but not including, another. It
// bounds the selector's column, or the strategy's if there is no selector, and
// leaves the mark alone. A zero Value is an open end.
func Window(from, to watermark.Value) Option {
	return Option{func(o *options) { o.window = &watermark.Range{From: from, To: to} }}
}

// RunID names the run. If a run of the model with this id has succeeded and is
// still in the history, nothing is loaded and that run's report is returned. So
// a call whose outcome is unknown can be made again.
func RunID(id string) Option { return Option{func(o *options) { o.runID = id }} }

// Repair makes [Runner.Reconcile] bring the target level with the source, which
// is taken to be right: extra rows are deleted, or flagged if deletes are soft.
// Progress is left alone, and the model's checks apply, but for RowCount of a batch.
//
// Where copying a row would be wrong, as for SCD2 and for a Merge with Set, the
// whole source is loaded again instead, which removes nothing.
func Repair() Option { return Option{func(o *options) { o.repair = true }} }

// KeysOnly makes [Runner.Reconcile] read only the keys of the source, and look only for the rows
// that it no longer has. With [Repair] it removes those. The strategy must have a key.
func KeysOnly() Option { return Option{func(o *options) { o.keysOnly = true }} }

// CollectRows puts up to limit of the stale and rejected rows, with their
// values, in Report.Rows.
func CollectRows(limit int) Option { return Option{func(o *options) { o.rows = limit }} }
