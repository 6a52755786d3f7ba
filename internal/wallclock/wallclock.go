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
