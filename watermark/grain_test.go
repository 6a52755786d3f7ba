package watermark_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/incremental/incremental/watermark"
)

var (
	grains = []watermark.Grain{watermark.Hour, watermark.Day, watermark.Week, watermark.Month, watermark.Year}
	zones  = []string{
		"UTC", "America/New_York", "America/Sao_Paulo", "America/Havana", "America/St_Johns", "America/Caracas",
		"Asia/Kolkata", "Asia/Kathmandu", "Australia/Lord_Howe", "Pacific/Apia", "Pacific/Chatham",
	}
)

func zone(name string) *time.Location { return must(time.LoadLocation(name)) }

func TestGrainsFollowTheLocalCalendar(t *testing.T) {
	const day = 24 * time.Hour
	for _, test := range []struct {
		zone     string
		grain    watermark.Grain
		t, floor string
		length   time.Duration
	}{
		{"UTC", watermark.Week, "2027-01-03T23:59:59Z", "2026-12-28T00:00:00Z", 7 * day},
		{"UTC", watermark.Month, "2024-01-31T12:00:00Z", "2024-01-01T00:00:00Z", 31 * day},
		{"America/New_York", watermark.Year, "2040-12-31T12:00:00Z", "2040-01-01T00:00:00-05:00", 366 * day},
		{"America/New_York", watermark.Day, "2026-03-08T12:00:00Z", "2026-03-08T00:00:00-05:00", 23 * time.Hour},
		{"America/New_York", watermark.Day, "2026-11-01T12:00:00Z", "2026-11-01T00:00:00-04:00", 25 * time.Hour},
		{"America/New_York", watermark.Hour, "2026-11-01T01:30:00-04:00", "2026-11-01T01:00:00-04:00", time.Hour},
		{"America/New_York", watermark.Hour, "2026-11-01T01:30:00-05:00", "2026-11-01T01:00:00-05:00", time.Hour},
		{"America/Sao_Paulo", watermark.Day, "2018-11-04T12:00:00Z", "2018-11-04T01:00:00-02:00", 23 * time.Hour},
		{"America/Havana", watermark.Day, "2024-11-03T00:30:00-05:00", "2024-11-03T00:00:00-04:00", 25 * time.Hour},
		{"America/St_Johns", watermark.Day, "2010-11-06T23:30:00-03:30", "2010-11-07T00:00:00-02:30", 25 * time.Hour},
		{"Asia/Kolkata", watermark.Hour, "2026-01-01T00:00:00Z", "2026-01-01T05:00:00+05:30", time.Hour},
		{"Australia/Lord_Howe", watermark.Hour, "2025-10-05T02:45:00+11:00", "2025-10-05T02:30:00+11:00", 30 * time.Minute},
		{"Pacific/Apia", watermark.Day, "2011-12-29T12:00:00-10:00", "2011-12-29T00:00:00-10:00", day},
	} {
		when := at(test.t).Time().In(zone(test.zone))
		floor := test.grain.Floor(when)
		if length := test.grain.Next(when).Sub(floor); floor.Format(time.RFC3339) != test.floor || length != test.length {
			t.Errorf("the %v of %v starts at %v and lasts %v", test.grain, when, floor, length)
		}
	}
}

// nearClockChange draws a time within two days of a change of the zone's clocks,
// if it has one after the drawn date.
func nearClockChange(t *rapid.T) time.Time {
	when := time.Date(rapid.IntRange(2005, 2045).Draw(t, "year"), time.Month(rapid.IntRange(1, 12).Draw(t, "month")), 1, 0, 0, 0, 0,
		zone(rapid.SampledFrom(zones).Draw(t, "zone")))
	if _, end := when.ZoneBounds(); !end.IsZero() {
		when = end
	}
	return when.Add(time.Duration(rapid.IntRange(-288, 288).Draw(t, "steps")) * 10 * time.Minute)
}

func TestIntervalsOfAGrainTileTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		when := nearClockChange(t)
		for _, g := range grains {
			floor, next := g.Floor(when), g.Next(when)
			if floor.After(when) || !next.After(when) || !g.Floor(next).Equal(next) || !g.Floor(next.Add(-1)).Equal(floor) || !g.Floor(floor).Equal(floor) {
				t.Fatalf("the %v of %v is from %v to %v", g, when, floor, next)
			}
		}
	})
}
