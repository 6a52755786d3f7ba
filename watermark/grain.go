package watermark

import (
	"fmt"
	"time"

	"github.com/incremental/incremental/internal/wallclock"
)

// Grain is a unit of the calendar. The zero Grain is none.
type Grain int

// The grains.
const (
	Hour Grain = iota + 1
	Day
	Week // an ISO week, from Monday
	Month
	Year
)

// String returns the grain's name in lower case, as SQL's date_trunc takes it.
func (g Grain) String() string {
	if g < Hour || g > Year {
		return fmt.Sprintf("grain(%d)", int(g))
	}
	return [...]string{"hour", "day", "week", "month", "year"}[g-Hour]
}

// Floor returns the start of the interval that holds t, in t's zone.
func (g Grain) Floor(t time.Time) time.Time { return g.shift(t, 0) }

// Next returns the start of the interval after the one that holds t, in t's
// zone. A day may so last 23 or 25 hours.
func (g Grain) Next(t time.Time) time.Time { return g.shift(t, 1) }

// shift returns the start of the nth interval after the one that holds t.
func (g Grain) shift(t time.Time, n int) time.Time {
	switch {
	case g < Hour || g > Year:
		return t
	case g == Hour:
		// Arithmetic on the instant, because a wall-clock hour can occur twice.
		return floorHour(floorHour(t).Add(time.Duration(n) * time.Hour))
	case !g.midnight(t, 1).After(t):
		// The clocks went back across midnight, and the new day has begun all the same.
		return g.midnight(t, n+1)
	default:
		return g.midnight(t, n)
	}
}

// floorHour returns when the clock last struck, or was last moved by a part of
// an hour, as it is on Lord Howe Island.
func floorHour(t time.Time) time.Time {
	_, minute, second := t.Clock()
	floor := t.Add(-time.Duration(minute*60+second)*time.Second - time.Duration(t.Nanosecond()))
	if _, minute, second = floor.Clock(); minute != 0 || second != 0 {
		floor, _ = t.ZoneBounds()
	}
	return floor
}

// midnight returns the start of the nth day, week, month or year after t's date.
func (g Grain) midnight(t time.Time, n int) time.Time {
	year, month, day := t.Date()
	switch g {
	case Day:
		day += n
	case Week:
		day += 7*n - (int(t.Weekday())+6)%7
	case Month:
		month, day = month+time.Month(n), 1
	case Year:
		year, month, day = year+n, time.January, 1
	}
	return wallclock.Earliest(time.Date(year, month, day, 0, 0, 0, 0, time.UTC), t.Location())
}
