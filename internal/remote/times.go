package remote

import (
	"cmp"
	"encoding/binary"
	"math"
	"strings"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/timetext"
	"github.com/incremental/incremental/internal/upload"
)

// times decodes dates and times in text.
func (r route) times() decoder {
	place := r.place()
	return func(value any) any {
		spelled := text(value)
		t, ok := timetext.Parse(spelled)
		if !ok {
			return r.unread(spelled)
		}
		return place(t)
	}
}

// ticks decodes what [dialect.Spelling] calls Ticks.
func (r route) ticks() decoder {
	const epoch = 946_684_800 // the year 2000
	place := r.place()
	return func(value any) any {
		data, _ := value.([]byte)
		var n, greatest int64
		var t time.Time
		switch len(data) {
		case 4:
			n, greatest = int64(int32(binary.BigEndian.Uint32(data))), math.MaxInt32 //nolint:gosec // the number is signed
			t = time.Unix(epoch+n*24*3600, 0)
		case 8:
			n, greatest = int64(binary.BigEndian.Uint64(data)), math.MaxInt64 //nolint:gosec // likewise
			t = time.Unix(epoch+n/1e6, n%1e6*1e3)
		default:
			return upload.Refused{Value: text(value), Why: "is not a time as the driver gave it; convert it in the query"}
		}
		switch n {
		case greatest:
			return r.unread("infinity")
		case -greatest - 1:
			return r.unread("-infinity")
		}
		return place(timetext.Time{Time: t.UTC()})
	}
}

// unread passes on the text of a value that is no day of the calendar, if the engine may know it.
func (r route) unread(spelled string) any {
	if r.from.Name == r.to.Name || r.to.HasFarTimes() && timetext.Infinite(spelled) {
		return spelled
	}
	return r.unknown(spelled)
}

func (r route) unknown(spelled string) upload.Refused {
	return upload.Refused{Value: spelled, Why: "is not a time that " + r.to.Name + " has; convert it in the query"}
}

// place returns the function that makes a plain value of a time. One with no zone stays as it
// is written.
func (r route) place() func(timetext.Time) any {
	class, into := r.from.Type(r.column).Class, r.to.Type(r.into).Class
	zone, alike := cmp.Or(r.to.Location, time.UTC), r.from.Name == r.to.Name
	anyYear := alike || r.to.HasFarTimes()
	spell := func(t timetext.Time, class dialect.Class) string {
		return string(r.from.TimeWriter(r.from.Column("", dialect.Type{Class: class}))(nil, t.Time))
	}
	return func(t timetext.Time) any {
		midnight := class == dialect.Date && t.Equal(t.Truncate(24*time.Hour))
		switch {
		case !anyYear && !timetext.Usual(t.Time):
			return r.unknown(spell(t, class))
		case class == dialect.Instant && into == dialect.Date:
			return t.In(zone)
		case class == dialect.Instant || t.Zoned:
			return t.Time
		case midnight && !into.Temporal():
			return spell(t, dialect.Date)
		case class != dialect.Date || midnight || into != dialect.Date:
			return upload.Wall(t.Time)
		case alike:
			return spell(t, dialect.Timestamp)
		}
		return upload.Refused{Value: spell(t, dialect.Timestamp), Why: "has a time of day, which a date would lose; declare the column as a time"}
	}
}

// sureTimes is like times, and refuses those that the source could not tell from another.
func (r route) sureTimes() decoder {
	const why = "is in an hour that the zone of the source's session repeats, and may be either; set that connection's time_zone to '+00:00'"
	times := r.times()
	return func(value any) any {
		if shown, unsure := strings.CutSuffix(text(value), "?"); unsure {
			return upload.Refused{Value: shown, Why: why}
		}
		return times(value)
	}
}
