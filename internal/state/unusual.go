package state

import (
	"fmt"
	"slices"
	"time"

	"github.com/incremental/incremental/internal/plural"
)

// recentRuns is how many runs a run is compared with.
const recentRuns = 20

// WithRun returns the recent figures, followed by those of one more run.
func WithRun(recent []Figures, latest Figures) []Figures {
	return append(slices.Clone(recent[max(0, len(recent)-recentRuns+1):]), latest)
}

// Unusual describes a run that is far above the average of the earlier ones, and
// returns "" for any other. The root package documents the rule.
func Unusual(earlier []Figures, latest Figures) string {
	const factor, fewestRuns, leastTime, leastRows = 5, 3, 10 * time.Second, 1000
	if len(earlier) < fewestRuns {
		return ""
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
		return ""
	}
	usual := time.Duration(seconds * float64(time.Second))
	return fmt.Sprintf("this run took %v for %s, against an average of %v for %.0f; most likely %s",
		latest.Duration.Round(time.Millisecond), plural.Of(latest.Candidates, "candidate"), usual.Round(time.Millisecond), rows, cause)
}
