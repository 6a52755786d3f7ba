package incremental

import (
	"fmt"
	"time"
)

// Figures are the size of one run.
type Figures struct {
	Duration   time.Duration
	Candidates int64
}

// Unusual reports whether a run is far above the average of the runs before it,
// and if so returns a warning with both figures and the likely cause. Far means
// five times, and by at least ten seconds or a thousand candidates, so that small
// runs may vary freely. It needs three earlier runs.
func Unusual(earlier []Figures, latest Figures) (Warning, bool) {
	const factor, fewestRuns, leastTime, leastRows = 5, 3, 10 * time.Second, 1000
	if len(earlier) < fewestRuns {
		return Warning{}, false
	}
	var seconds, rows float64
	for _, f := range earlier {
		seconds += f.Duration.Seconds() / float64(len(earlier))
		rows += float64(f.Candidates) / float64(len(earlier))
	}
	slow := latest.Duration.Seconds() >= max(factor*seconds, seconds+leastTime.Seconds())
	large := float64(latest.Candidates) >= max(factor*rows, rows+leastRows)
	cause := "the source was restated, runs were missed, or the mark moved back"
	switch {
	case slow && !large:
		cause = "the source's query or the target has lost an index, or the database is busy"
	case !large:
		return Warning{}, false
	}
	usual := time.Duration(seconds * float64(time.Second))
	return Warning{WarnUnusual, fmt.Sprintf("this run took %v for %s, against an average of %v for %.0f; most likely %s",
		latest.Duration.Round(time.Millisecond), plural(latest.Candidates, "candidate"), usual.Round(time.Millisecond), rows, cause)}, true
}
