package incremental_test

import (
	"slices"
	"testing"
	"time"

	"github.com/incremental/incremental"
)

func TestUnusualComparesARunWithTheModelsOwnAverage(t *testing.T) {
	type figures = incremental.Figures
	quick, slow := figures{Duration: 40 * time.Second, Candidates: 500}, figures{Duration: 25 * time.Minute, Candidates: 500}
	thrice := func(f figures) []figures { return slices.Repeat([]figures{f}, 3) }
	for name, c := range map[string]struct {
		earlier []figures
		latest  figures
		want    string
	}{
		"far slower": {thrice(quick), slow, "this run took 25m0s for 500 candidates, against an average of 40s for 500; " +
			"most likely the source's query or the target has lost an index, or the database is busy"},
		"far larger": {thrice(quick), figures{Duration: time.Minute, Candidates: 2500}, "this run took 1m0s for 2500 candidates, against an average of 40s for 500; " +
			"most likely the source was restated, runs were missed, or the mark moved back"},
		"always slow":      {thrice(slow), slow, ""},
		"under five times": {thrice(quick), figures{Duration: 199 * time.Second, Candidates: 2499}, ""},
		"small either way": {thrice(figures{Duration: time.Millisecond}), figures{Duration: 9 * time.Second, Candidates: 999}, ""},
		"too little past":  {[]figures{quick, quick}, slow, ""},
	} {
		if w, unusual := incremental.Unusual(c.earlier, c.latest); w.Message != c.want || unusual != (c.want != "") {
			t.Errorf("%s: got %q, %v; want %q", name, w.Message, unusual, c.want)
		}
	}
}
