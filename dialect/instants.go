package dialect

import (
	"fmt"
	"time"

	"github.com/incremental/incremental/watermark"
)

// farthestBack is the most by which a zone has put its clocks back since 1970.
const farthestBack = 7 * time.Hour

// instantRange returns the condition that expr lies in r, on an engine that compares instants
// by the session's clock, which may repeat an hour. An index can serve the rough bounds, which
// are wider than r only near such an hour.
func (q SQL) instantRange(expr string, c Column, r watermark.Range) string {
	var terms []string
	bound := func(v watermark.Value, compare string, away time.Duration) {
		if v.IsZero() {
			return
		}
		at := q.wall(v, Instant).Add(time.Microsecond - 1).Truncate(time.Microsecond)
		rough, _ := q.Literal(v, c)
		if rough = expr + compare + rough; at.Year() < 1969 || at.Year() > 2106 { // no value is near it
			terms = append(terms, rough)
			return
		}
		beyond, _ := q.Literal(watermark.Time(at.Add(away)), c)
		terms = append(terms,
			Or(rough, fmt.Sprintf("%s%s%s + INTERVAL '%.0f' HOUR", expr, compare, beyond, -away.Hours())),
			q.Text(expr, c)+compare+q.String(at.Format("2006-01-02 15:04:05.000000")))
	}
	bound(r.From, " >= ", farthestBack)
	bound(r.To, " < ", -farthestBack)
	return And(terms...)
}

// isTime reports whether a bound is a time, a date or open.
func isTime(v watermark.Value) bool { return v.IsZero() || v.Kind().Comparable(watermark.KindTime) }
