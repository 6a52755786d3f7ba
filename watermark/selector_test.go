package watermark_test

import (
	"errors"
	"testing"
	"time"

	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/watermark"
)

// load plays the host for one run. It answers each probe alike, commits every
// selection to run.Progress, and returns them.
func load(s watermark.Selector, run *watermark.Run, seen watermark.Outcome, answer ...watermark.Partition) []watermark.Selection {
	var answers [][]watermark.Partition
	for range s.Probes(*run) {
		answers = append(answers, answer)
	}
	selections := must(s.Select(*run, answers))
	for _, selection := range selections {
		run.Progress = s.Advance(*run, selection, seen)
	}
	return selections
}

func TestSpecNamesEveryWrongField(t *testing.T) {
	back := watermark.Units(-1)
	for _, test := range []struct {
		selector watermark.Selector
		fields   []string
	}{
		{
			watermark.HighWater{Lookback: back, Start: watermark.Text("\xff"), Nulls: 9, Tolerance: -1, CommitSafe: true, FromTarget: true},
			[]string{"HighWater.Column", "Lookback", "Start", "Nulls", "Tolerance", "CommitSafe"},
		},
		{watermark.HighWater{Column: "n", Start: watermark.Int(1), Lookback: watermark.Duration(time.Hour)}, []string{"HighWater.Lookback"}},
		{watermark.Affected{Key: []string{"a", "a"}, Lookback: back}, []string{"Affected.Changes", "Arrival", "Group", "Key", "Lookback"}},
		{watermark.Intervals{Lookback: back, Batch: -1, Nulls: -1}, []string{"Intervals.Column", "Intervals.Grain", "Begin", "Lookback", "Batch", "Nulls"}},
		{watermark.Partitions{Batch: -1}, []string{"Partitions.Columns", "Batch"}},
	} {
		_, err := test.selector.Spec()
		wantError(t, err, test.fields...)
		if !errors.Is(err, fault.ErrModel) {
			t.Errorf("%v is not a fault of the model", err)
		}
	}
}

func TestSelectOnAnEmptySelectorIsAnError(t *testing.T) {
	for _, s := range []watermark.Selector{watermark.Intervals{}, watermark.Partitions{}} {
		_, err := s.Select(watermark.Run{Window: new(days(1, 2))}, nil)
		wantError(t, err, "Column")
	}
}
