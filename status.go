package incremental

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/incremental/incremental/watermark"
)

// Status is where a model stands.
type Status struct {
	Target Table `json:"target"`
	Loaded bool  `json:"loaded"` // some run has committed

	Mark watermark.Value `json:"mark,omitzero"`

	// Gaps are the finished intervals that have not been loaded.
	Gaps watermark.Ranges `json:"gaps,omitempty"`

	// Unfilled gives, for each column that was added later, the values of the
	// selector's column that a backfill has yet to cover. With no ranges, only
	// rows with a NULL cursor lack it.
	Unfilled map[string]watermark.Ranges `json:"unfilled,omitempty"`

	// Redefined is when the source's query last changed with no refresh since.
	Redefined time.Time `json:"redefined,omitzero"`

	// LastRun is the latest run, failed or not, or nil.
	LastRun *Report `json:"last_run,omitempty"`
}

// String returns the status in a few lines.
func (s Status) String() string {
	var b listing
	b.line("mark", !s.Mark.IsZero(), "%v", s.Mark)
	for _, gap := range s.Gaps {
		b.line("gap", true, "%v", gap)
	}
	for _, column := range slices.Sorted(maps.Keys(s.Unfilled)) {
		b.line("unfilled", len(s.Unfilled[column]) == 0, "%s where the cursor is NULL", column)
		for _, r := range s.Unfilled[column] {
			b.line("unfilled", true, "%s in %v", column, r)
		}
	}
	b.line("redefined", !s.Redefined.IsZero(), "%s", s.Redefined.Format(time.RFC3339))
	if last := s.LastRun; last != nil {
		b.line("last run", true, "%s, %s, %v", last.Started.Format(time.RFC3339), last.Mode, last.Counts)
		b.line("failed", last.Error != "", "%s", last.Error)
	}
	if !s.Loaded {
		return fmt.Sprintf("%v: never loaded%s", s.Target, &b)
	}
	return fmt.Sprintf("%v: loaded%s", s.Target, &b)
}

// Status returns where a model stands. It writes nothing, and waits for no run.
func (r *Runner) Status(ctx context.Context, m Model) (Status, error) {
	c, err := r.newCall(m, nil)
	if err != nil {
		return Status{}, c.fail(err)
	}
	stored, reports, err := c.job.Stored(ctx, 1)
	if err != nil {
		return Status{}, c.fail(err)
	}
	s := Status{Target: m.Target, Loaded: stored.Loaded(), Mark: stored.Progress.Mark, Unfilled: stored.Unfilled, Redefined: stored.Redefined}
	if gaps := c.job.Model.Select.Spec().Gaps; gaps != nil {
		s.Gaps = gaps(stored.Progress, c.job.Started)
	}
	runs, err := decodeReports(reports)
	if len(runs) > 0 {
		s.LastRun = &runs[0]
	}
	return s, c.fail(err)
}

// History returns a model's latest runs, newest first: as many as
// Config.History keeps. Failures are among them, except those that were refused
// before they began and those of RunTx.
func (r *Runner) History(ctx context.Context, m Model) ([]Report, error) {
	c, err := r.newCall(m, nil)
	if err != nil {
		return nil, c.fail(err)
	}
	_, reports, err := c.job.Stored(ctx, c.job.History)
	if err != nil {
		return nil, c.fail(err)
	}
	runs, err := decodeReports(reports)
	return runs, c.fail(err)
}

func decodeReports(texts []string) (reports []Report, err error) {
	reports = make([]Report, len(texts))
	for i, text := range texts {
		if reports[i], err = decodeReport(text); err != nil {
			return nil, err
		}
	}
	return reports, nil
}
