package incremental

import "github.com/incremental/incremental/watermark"

// Option changes one run.
type Option struct{ apply func(*options) }

type options struct {
	refresh bool
	window  *watermark.Range
	runID   string
	rows    int
	repair  bool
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

// CollectRows puts up to limit of the stale and rejected rows, with their
// values, in Report.Rows.
func CollectRows(limit int) Option { return Option{func(o *options) { o.rows = limit }} }
