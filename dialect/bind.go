package dialect

import "time"

// TimeBinder returns the function that gives a time as the text to bind for a
// column of c's type. As text it means the same to every driver.
func (q SQL) TimeBinder(c Column) func(time.Time) string {
	zone, layout := time.UTC, wallLayout
	switch class := q.Type(c).Class; {
	case class == Date:
		return func(t time.Time) string { return t.Format(time.DateOnly) }
	case class == Timestamp || q.Traits.Dynamic:
		zone = q.zone()
	case class != Instant || q.spelling.Bind[Instant] == "":
		layout += "-07:00"
	}
	return func(t time.Time) string { return t.In(zone).Format(layout) }
}
