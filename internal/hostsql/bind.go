package hostsql

import (
	"cmp"
	"fmt"
	"time"

	"github.com/incremental/incremental/dialect"
)

// Param returns the nth placeholder, from 1, as a value of c's type.
func (q SQL) Param(n int, c dialect.Column) string {
	param, t := "?", q.Type(c)
	if q.spelling.Param != "" {
		param = fmt.Sprintf(q.spelling.Param, n)
	}
	if t.Class == dialect.Decimal && q.spelling.Decimal != nil {
		c = q.Column(c.Name, t) // the column's own type may be one that CAST refuses
	}
	return fmt.Sprintf(cmp.Or(q.spelling.Bind[t.Class], "%[1]s"), param, c.Type)
}

// TimeBinder returns a function that formats a time as the parameter for a column
// of c's type. Times are bound as text, which every driver passes on unchanged.
func (q SQL) TimeBinder(c dialect.Column) func(time.Time) string {
	zone, layout := time.UTC, time.DateTime+".999999999"
	switch class := q.Type(c).Class; {
	case class == dialect.Date:
		return func(t time.Time) string { return t.Format(time.DateOnly) }
	case class == dialect.Timestamp || q.TextTimes():
		zone = cmp.Or(q.Location, time.UTC)
	case class != dialect.Instant || q.spelling.Bind[dialect.Instant] == "":
		layout += "-07:00"
	}
	return func(t time.Time) string { return t.In(zone).Format(layout) }
}
