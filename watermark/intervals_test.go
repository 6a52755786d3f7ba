package watermark_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/incremental/incremental/watermark"
)

// jan returns the start of a day of January 2026.
func jan(day int) watermark.Value { return watermark.Time(watermark.Date(2026, 1, day).Time()) }

func days(from, to int) watermark.Range { return watermark.Range{From: jan(from), To: jan(to)} }

func TestIntervalsSelectWhatIsDue(t *testing.T) {
	type (
		intervals = watermark.Intervals
		ranges    = watermark.Ranges
		run       = watermark.Run
	)
	done := func(r ...watermark.Range) watermark.Progress { return watermark.Progress{Done: r} }
	gap := done(days(1, 2), days(3, 5))
	// History begins on the 1st, and it is noon on the 5th.
	for name, test := range map[string]struct {
		selector intervals
		run      run
		adopt    watermark.Value
		want     []ranges
		done     ranges
	}{
		"first run":        {intervals{Batch: 2}, run{}, watermark.Value{}, []ranges{{days(1, 3)}, {days(3, 5)}, {days(5, 6)}}, ranges{days(1, 5)}},
		"gap":              {intervals{}, run{Progress: gap}, watermark.Value{}, []ranges{{days(2, 3)}, {days(5, 6)}}, ranges{days(1, 5)}},
		"atomic":           {intervals{}, run{Progress: gap, Atomic: true}, watermark.Value{}, []ranges{{days(2, 3), days(5, 6)}}, ranges{days(1, 5)}},
		"lookback":         {intervals{Batch: 9, Lookback: watermark.Units(1)}, run{Progress: gap}, watermark.Value{}, []ranges{{days(1, 3)}, {days(4, 6)}}, ranges{days(1, 5)}},
		"timed lookback":   {intervals{Batch: 9, Lookback: watermark.Duration(25 * time.Hour)}, run{Progress: done(days(1, 5))}, watermark.Value{}, []ranges{{days(3, 6)}}, ranges{days(1, 5)}},
		"endless lookback": {intervals{Batch: math.MaxInt, Lookback: watermark.Units(math.MaxInt64)}, run{Progress: gap}, watermark.Value{}, []ranges{{days(1, 6)}}, ranges{days(1, 5)}},
		"window restates":  {intervals{}, run{Progress: gap, Window: new(days(3, 5))}, watermark.Value{}, []ranges{{days(3, 4)}, {days(4, 5)}}, gap.Done},
		"open window":      {intervals{Batch: 9}, run{Window: &watermark.Range{From: jan(4)}}, watermark.Value{}, []ranges{{days(4, 6)}}, ranges{days(4, 5)}},
		"empty window":     {intervals{}, run{Window: new(days(3, 3))}, watermark.Value{}, []ranges{nil}, nil},
		"adoption":         {intervals{}, run{Adopt: true}, at("2026-01-04 09:00:00"), []ranges{{days(4, 5)}, {days(5, 6)}}, ranges{days(1, 5)}},
		"ledger of hours": {intervals{}, run{Progress: done(days(1, 2), watermark.Range{From: at("2026-01-02 09:00:00"), To: at("2026-01-05 09:00:00")})},
			watermark.Value{}, []ranges{{days(2, 3)}, {days(5, 6)}}, ranges{{From: jan(1), To: at("2026-01-05 09:00:00")}}},
	} {
		t.Run(name, func(t *testing.T) {
			v, run := test.selector, test.run
			v.Column, v.Grain, v.Begin = "at", watermark.Day, jan(1).Time().Add(time.Hour)
			run.Now = jan(5).Time().Add(12 * time.Hour)
			var got []ranges
			for _, s := range load(v, &run, watermark.Outcome{}, watermark.Partition{Max: test.adopt}) {
				if got = append(got, s.Ranges); !s.Declared || s.All() {
					t.Errorf("%+v is not a declared scope", s)
				}
			}
			if !slices.EqualFunc(got, test.want, slices.Equal) || !slices.Equal(run.Progress.Done, test.done) {
				t.Errorf("read %v and recorded %v, want %v and %v", got, run.Progress.Done, test.want, test.done)
			}
		})
	}
}

func TestIntervalsOfADateColumnAreLocalDates(t *testing.T) {
	v := watermark.Intervals{Column: "on", Grain: watermark.Day, Begin: at("2026-03-08 12:00:00").Time(), Location: zone("America/New_York")}
	run := watermark.Run{Kind: watermark.KindDate, Now: at("2026-03-10 02:00:00").Time()}
	wantText(t, load(v, &run, watermark.Outcome{}), "[on in [2026-03-08, 2026-03-09) on in [2026-03-09, 2026-03-10)]")
	wantText(t, run.Progress.Done, "[[2026-03-08T05:00:00Z, 2026-03-09T04:00:00Z)]")
}

func TestIntervalsMeetNullsOnceARun(t *testing.T) {
	v := watermark.Intervals{Column: "at", Grain: watermark.Day, Begin: jan(1).Time(), Nulls: watermark.SkipNulls}
	s := load(v, &watermark.Run{Now: jan(2).Time()}, watermark.Outcome{})
	if len(s) != 2 || s[0].Nulls != nil || s[1].Nulls == nil || *s[1].Nulls != watermark.SkipNulls {
		t.Errorf("got %#v", s)
	}
}

func TestInterruptedRunsFinishEachIntervalOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		change := nearClockChange(t)
		v := watermark.Intervals{
			Column: "at", Grain: rapid.SampledFrom(grains).Draw(t, "grain"), Location: change.Location(), Batch: rapid.IntRange(0, 5).Draw(t, "batch"),
		}
		step := map[watermark.Grain]time.Duration{watermark.Hour: 20 * time.Minute, watermark.Day: 7 * time.Hour}[v.Grain]
		if step == 0 {
			step = 200 * time.Hour
		}
		v.Begin = change.Add(-10 * step)
		run := watermark.Run{Now: v.Begin}
		first := v.Grain.Floor(v.Begin)
		finished := first
		for range 8 {
			run.Now = run.Now.Add(step * time.Duration(rapid.IntRange(0, 12).Draw(t, "wait")))
			selections := must(v.Select(run, nil))
			if last := selections[len(selections)-1]; !last.Ranges[0].Contains(watermark.Time(run.Now)) {
				t.Fatalf("%v stops short of %v", last, run.Now)
			}
			for _, s := range selections[:rapid.IntRange(0, len(selections)).Draw(t, "commits")] {
				from, to := s.Ranges[0].From.Time(), s.Ranges[0].To.Time().In(v.Location)
				if !from.Equal(finished) || !v.Grain.Floor(to).Equal(to) {
					t.Fatalf("%v does not go on from %v in whole intervals", s, finished)
				}
				for next := v.Grain.Next(finished); !next.After(to) && !next.After(run.Now); next = v.Grain.Next(next) {
					finished = next
				}
				run.Progress = v.Advance(run, s, watermark.Outcome{})
			}
			want := watermark.Ranges{}.Add(watermark.Range{From: watermark.Time(first), To: watermark.Time(finished)})
			if !slices.Equal(run.Progress.Done, want) {
				t.Fatalf("the ledger is %v, want %v", run.Progress.Done, want)
			}
		}
	})
}

func TestYearsOfHoursAreOneRangeInTheLedger(t *testing.T) {
	v := watermark.Intervals{Column: "at", Grain: watermark.Hour, Begin: at("2021-01-01").Time(), Location: zone("America/New_York")}
	run := watermark.Run{Now: jan(1).Time()}
	wantText(t, v.Missing(run.Progress, run.Now), "[[2021-01-01T00:00:00Z, 2026-01-01T00:00:00Z)]")
	wantText(t, len(load(v, &run, watermark.Outcome{})), "43825") // 1,826 days, and the hour in progress
	wantText(t, run.Progress.Done, "[[2021-01-01T00:00:00Z, 2026-01-01T00:00:00Z)]")
	wantText(t, v.Missing(run.Progress, run.Now), "[]")
}

func TestIntervalsRefuseWhatTheyCannotCut(t *testing.T) {
	v := watermark.Intervals{Column: "at", Grain: watermark.Hour, Begin: jan(1).Time(), Location: zone("Asia/Kolkata")}
	for want, run := range map[string]watermark.Run{
		"not a time or a date":     {Kind: watermark.KindInt},
		"has no hours":             {Kind: watermark.KindDate},
		"one hour in Asia/Kolkata": {Window: new(days(1, 2))},
		"give whole intervals":     {Window: &watermark.Range{From: watermark.Int(1)}},
		"more than 100000 commits": {Now: at("9999-01-01").Time()}, // 70 million are due
	} {
		_, err := v.Select(run, nil)
		wantError(t, err, want)
	}
}
