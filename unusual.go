package incremental

import (
	"time"

	"github.com/incremental/incremental/internal/state"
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
	recent := convert(earlier, func(f Figures) state.Figures { return state.Figures(f) })
	if message := state.Unusual(recent, state.Figures(latest)); message != "" {
		return Warning{WarnUnusual, message}, true
	}
	return Warning{}, false
}
