package incrementaltest

import (
	"time"

	"github.com/incremental/incremental/incrementaltest/tabletest"
)

// Clock stands still until it is moved. Give its Now method to
// [incremental.Config]. It is safe for concurrent use.
type Clock tabletest.Clock

// NewClock returns a clock that shows the given time.
func NewClock(now time.Time) *Clock { return (*Clock)(tabletest.NewClock(now)) }

// Now returns the time that the clock shows.
func (c *Clock) Now() time.Time { return (*tabletest.Clock)(c).Now() }

// Advance moves the clock by d, which may be negative.
func (c *Clock) Advance(d time.Duration) { (*tabletest.Clock)(c).Advance(d) }
