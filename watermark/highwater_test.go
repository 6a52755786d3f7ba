package watermark_test

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/incremental/incremental/watermark"
)

func TestNextReadsFromTheMarkLessTheLookback(t *testing.T) {
	type h = watermark.HighWater
	five, hour := watermark.Units(5), watermark.Duration(time.Hour)
	for _, test := range []struct {
		selector h
		mark     watermark.Value
		want     string
	}{
		{h{Lookback: five}, watermark.Value{}, "[…, …)"},
		{h{}, watermark.Int(0), "[0, …)"},
		{h{Lookback: five}, watermark.Int(100), "[95, …)"},
		{h{Lookback: five}, watermark.Int(math.MinInt64), "[-9223372036854775813, …)"},
		{h{Lookback: five}, decimal("0.25"), "[-4.75, …)"},
		{h{Lookback: five}, watermark.Date(2026, 3, 1), "[2026-02-24, …)"},
		{h{Lookback: hour}, watermark.Date(2026, 3, 1), "[2026-02-28, …)"},
		{h{Lookback: hour}, at("2026-01-01 00:00:00.000000001"), "[2025-12-31T23:00:00.000000001Z, …)"},
		{h{Lookback: watermark.Units(math.MaxInt64)}, watermark.Date(2026, 3, 1), "[…, …)"},
		{h{Start: watermark.Int(-3)}, watermark.Value{}, "[-3, …)"},
		{h{Start: watermark.Int(98), Lookback: five}, watermark.Int(100), "[98, …)"},
		{h{Start: watermark.Text("a")}, watermark.Text("B"), "[B, …)"}, // the database put B after a
	} {
		wantText(t, must(test.selector.Next(test.mark)), test.want)
	}
}

func TestNextRefusesWhatDoesNotFitTheCursor(t *testing.T) {
	for _, test := range []struct {
		selector watermark.HighWater
		mark     watermark.Value
		want     string
	}{
		{watermark.HighWater{Lookback: watermark.Duration(1)}, watermark.Int(1), "use watermark.Units"},
		{watermark.HighWater{Lookback: watermark.Units(1)}, jan(1), "use watermark.Duration"},
		{watermark.HighWater{Lookback: watermark.Units(1)}, watermark.Text("a"), "no distances"},
		{watermark.HighWater{Start: jan(1)}, watermark.Int(1), "HighWater.Start"},
	} {
		_, err := test.selector.Next(test.mark)
		wantError(t, err, test.want)
	}
}

func TestTheMarkMovesOnlyForward(t *testing.T) {
	n := watermark.Int
	stored := watermark.Progress{Mark: n(100)}
	for name, test := range map[string]struct {
		fromTarget bool
		run        watermark.Run
		seen, mark watermark.Value
		read       string
	}{
		"first run":            {false, watermark.Run{Fresh: true}, n(7), n(7), "[every row]"},
		"new rows":             {false, watermark.Run{Progress: stored}, n(120), n(120), "[n in [95, …)]"},
		"no rows":              {false, watermark.Run{Progress: stored}, watermark.Value{}, n(100), "[n in [95, …)]"},
		"only late rows":       {false, watermark.Run{Progress: stored}, n(98), n(100), "[n in [95, …)]"},
		"window":               {false, watermark.Run{Progress: stored, Window: &watermark.Range{To: n(200)}}, n(150), n(100), "[n in […, 200)]"},
		"adoption":             {false, watermark.Run{Adopt: true}, watermark.Value{}, n(50), "[n in [45, …)]"},
		"from the target":      {true, watermark.Run{Progress: stored}, n(60), n(60), "[n in [45, …)]"},
		"from a target, fresh": {true, watermark.Run{Fresh: true}, n(7), n(7), "[every row]"},
	} {
		t.Run(name, func(t *testing.T) {
			h := watermark.HighWater{Column: "n", Lookback: watermark.Units(5), FromTarget: test.fromTarget}
			wantText(t, load(h, &test.run, watermark.Outcome{Max: test.seen}, watermark.Partition{Max: n(50)}), test.read)
			wantText(t, test.run.Progress.Mark, test.mark.String())
		})
	}
}

func TestCommitSafeLosesNoRowToASlowWriter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := watermark.HighWater{Column: "n", CommitSafe: true}
		var (
			run      watermark.Run
			sequence int64
			inFlight = map[string]int64{} // by transaction id
			visible  []int64
			loaded   = map[int64]bool{}
		)
		writers := func() []string { return slices.Sorted(maps.Keys(inFlight)) }
		commit := func(id string) {
			visible = append(visible, inFlight[id])
			delete(inFlight, id)
		}
		write := func() {
			for range rapid.IntRange(0, 2).Draw(t, "begun") {
				sequence++
				inFlight[strconv.FormatInt(sequence, 10)] = sequence
			}
			for _, id := range writers() {
				if rapid.Bool().Draw(t, "commits") {
					commit(id)
				}
			}
		}
		// Writers go on between each two steps of a run.
		loadDuring := func(others func()) {
			others()
			run.Writers = writers()
			s := must(h.Select(run, nil))[0]
			others()
			var seen watermark.Outcome
			for _, n := range slices.Sorted(slices.Values(visible)) {
				if s.Ranges[0].Contains(watermark.Int(n)) {
					loaded[n], seen.Max = true, watermark.Int(n)
				}
			}
			others()
			seen.Writers = writers()
			run.Progress = h.Advance(run, s, seen)
		}
		for range 6 {
			loadDuring(write)
		}
		for _, id := range writers() {
			commit(id)
		}
		loadDuring(func() {})
		loadDuring(func() {})
		if int64(len(loaded)) != sequence || sequence > 0 && run.Progress.Mark != watermark.Int(sequence) {
			t.Fatalf("loaded %d of %d rows, and the mark is %v", len(loaded), sequence, run.Progress.Mark)
		}
	})
}
