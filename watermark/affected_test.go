package watermark_test

import (
	"testing"
	"time"

	"github.com/incremental/incremental/watermark"
)

func TestAffectedRecomputesTheGroupsWithArrivals(t *testing.T) {
	a := watermark.Affected{Changes: "SELECT", Arrival: "seq", Group: []string{"g"}, Lookback: watermark.Units(5)}
	stored := watermark.Progress{Mark: watermark.Int(100)}
	two := []watermark.Partition{part("a", 120, 0), part("b", 110, 0)}
	for name, test := range map[string]struct {
		run                  watermark.Run
		groups               []watermark.Partition
		arrivals, read, mark string
	}{
		"first run":       {watermark.Run{Fresh: true}, two, "[…, …)", "[every row]", "120"},
		"rebuild":         {watermark.Run{Progress: stored, Fresh: true}, two, "[95, …)", "[every row]", "120"},
		"no mark":         {watermark.Run{}, two, "[…, …)", "[2 values of g]", "120"},
		"arrivals":        {watermark.Run{Progress: stored}, two, "[95, …)", "[2 values of g]", "120"},
		"none":            {watermark.Run{Progress: stored}, nil, "[95, …)", "[no row]", "100"},
		"only late":       {watermark.Run{Progress: stored}, []watermark.Partition{part("a", 98, 0)}, "[95, …)", "[g = [a]]", "100"},
		"window":          {watermark.Run{Progress: stored, Window: &watermark.Range{To: watermark.Int(200)}}, two, "[…, 200)", "[2 values of g]", "100"},
		"at the limit":    {watermark.Run{Progress: stored}, numbered(10_000), "[95, …)", "[10000 values of g]", "9999"},
		"too many groups": {watermark.Run{Progress: stored}, numbered(10_001), "[95, …)", "[10000 values of g g = [10000]]", "10000"},
	} {
		t.Run(name, func(t *testing.T) {
			wantText(t, a.Probes(test.run)[0].Range, test.arrivals)
			selections := load(a, &test.run, watermark.Outcome{}, test.groups...)
			wantText(t, selections, test.read)
			wantText(t, test.run.Progress.Mark, test.mark)
			if !selections[0].Declared {
				t.Error("a group that is now empty would not be cleared")
			}
		})
	}
}

func TestAffectedRefusesALookbackOfTheWrongKind(t *testing.T) {
	a := watermark.Affected{Lookback: watermark.Duration(time.Hour)}
	_, err := a.Select(watermark.Run{}, [][]watermark.Partition{{part("a", 1, 0)}})
	wantError(t, err, "Affected.Lookback")
	_, err = a.Select(watermark.Run{Progress: watermark.Progress{Mark: watermark.Int(1)}}, nil)
	wantError(t, err, "Affected.Lookback")
}
