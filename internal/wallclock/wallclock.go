// Package wallclock relates times of day to instants.
package wallclock

import "time"

// Earliest returns the first instant at which the clocks of zone have reached
// wall's date and time of day. Unlike [time.Date], it has one answer for the
// hour that daylight saving repeats and for the hour that it skips.
func Earliest(wall time.Time, zone *time.Location) time.Time {
	year, month, day := wall.Date()
	hour, minute, second := wall.Clock()
	wall = time.Date(year, month, day, hour, minute, second, wall.Nanosecond(), time.UTC)
	// No offset reaches a day, so the zone's periods are searched from a day before.
	for period := wall.Add(-24 * time.Hour).In(zone); ; {
		_, offset := period.Zone()
		_, end := period.ZoneBounds()
		switch t := wall.Add(-time.Duration(offset) * time.Second).In(zone); {
		case t.Before(period):
			return period
		case end.IsZero() || t.Before(end) || !end.After(period):
			return t
		}
		period = end
	}
}

// BeforeRepeat returns t, unless the clocks of zone show its time of day twice. It then returns
// the instant at which they first show any of the times that they repeat.
func BeforeRepeat(t time.Time, zone *time.Location) time.Time {
	start, end := t.In(zone).ZoneBounds()
	for _, change := range []time.Time{start, end} {
		_, before := change.Add(-time.Second).Zone()
		_, after := change.Zone()
		back := time.Duration(before-after) * time.Second
		if first := change.Add(-back); !change.IsZero() && !t.Before(first) && t.Before(change.Add(back)) {
			return first
		}
	}
	return t
}
