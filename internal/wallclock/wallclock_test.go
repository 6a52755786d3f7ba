package wallclock_test

import (
	"errors"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/incremental/incremental/internal/wallclock"
)

func TestEarliestSettlesSkippedAndRepeatedHours(t *testing.T) {
	for text, want := range map[string]string{
		"2026-03-08 02:30:00": "2026-03-08T03:00:00-04:00",
		"2026-11-01 01:30:00": "2026-11-01T01:30:00-04:00",
		"2026-11-01 02:00:00": "2026-11-01T02:00:00-05:00",
	} {
		zone, zoneErr := time.LoadLocation("America/New_York")
		wall, wallErr := time.Parse(time.DateTime, text)
		if err := errors.Join(zoneErr, wallErr); err != nil {
			t.Fatal(err)
		}
		if got := wallclock.Earliest(wall, zone).Format(time.RFC3339); got != want {
			t.Errorf("%s is first reached at %s, want %s", text, got, want)
		}
	}
}
