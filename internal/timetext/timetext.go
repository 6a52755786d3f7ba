// Package timetext reads and writes dates and times as people and engines spell them.
package timetext

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Time is a time that was read.
type Time struct {
	time.Time      // in UTC if it is not Zoned
	Zoned     bool // the text had an offset or a zone
}

// yearFirst matches every spelling whose date is year, month and day.
var yearFirst = regexp.MustCompile(`(?i)^(\d{4,7})[-/](\d\d?)[-/](\d\d?)( \(BC\)| BC)?` +
	`(?:[T ](\d\d?):(\d\d)(?:[:](\d\d)(?:[.,](\d{1,9})\d*)?)?` +
	` ?(Z|UTC|GMT|([+-])(\d\d)(?:[:]?([0-5]\d)(?:[:]?([0-5]\d))?)?(?: [A-Z+\d-]{3,5})?)?)?( BC)?(?: m=[+-][\d.]+)?$`)

// Parse reads a date or a time that can mean only one thing.
func Parse(text string) (Time, bool) {
	if t, ok := parsePlain(text); ok {
		return Time{Time: t}, true
	}
	if t, err := time.Parse(time.RFC3339Nano, text); err == nil {
		return Time{t, true}, true
	}
	text = strings.TrimSpace(text)
	if parts := yearFirst.FindStringSubmatch(text); parts != nil {
		return fromParts(parts)
	}
	for _, layout := range []string{time.RFC1123Z, time.RubyDate, "Mon, 02 Jan 2006 15:04:05 GMT", "Mon, 02 Jan 2006 15:04:05 UTC"} {
		if t, err := time.Parse(layout, text); err == nil {
			return Time{t, true}, true
		}
	}
	return Time{}, false
}

// parsePlain reads what engines write for the usual years. It is the path of every
// time that comes from another database.
func parsePlain(text string) (t time.Time, ok bool) {
	const shape = "0000-00-00 00:00:00.000000000"
	if n := len(text); n != len(time.DateOnly) && (n < len(time.DateTime) || n > len(shape)) {
		return t, false
	}
	var fields [7]int
	field := 0
	for i := range len(shape) {
		c := shape[i]
		if i < len(text) {
			c = text[i]
		}
		switch {
		case shape[i] == '0' && c >= '0' && c <= '9':
			fields[field] = fields[field]*10 + int(c-'0')
		case shape[i] == c:
			field++
		default:
			return t, false
		}
	}
	return date(fields, time.UTC)
}

func fromParts(parts []string) (Time, bool) {
	number := func(i int) int {
		n, _ := strconv.Atoi(parts[i])
		return n
	}
	parts[8] += strings.Repeat("0", 9-len(parts[8]))
	fields := [7]int{number(1), number(2), number(3), number(5), number(6), number(7), number(8)}
	if parts[4]+parts[14] != "" {
		fields[0] = 1 - fields[0]
	}
	offset := number(11)*3600 + number(12)*60 + number(13)
	if parts[10] == "-" {
		offset = -offset
	}
	zone := time.UTC
	if offset != 0 {
		zone = time.FixedZone("", offset)
	}
	t, ok := date(fields, zone)
	return Time{t, parts[9] != ""}, ok && number(11) < 24
}

// date is like [time.Date], but refuses a day or a time that does not exist.
func date(f [7]int, zone *time.Location) (time.Time, bool) {
	t := time.Date(f[0], time.Month(f[1]), f[2], f[3], f[4], f[5], f[6], zone)
	return t, f[1] >= 1 && f[1] <= 12 && f[3] < 24 && f[4] < 60 && f[5] < 60 && t.Day() == f[2]
}

// Usual reports whether t is, in UTC, in the years that every engine has.
func Usual(t time.Time) bool {
	const year1, year10000 = -62_135_596_800, 253_402_300_800 // in Unix time
	return t.Unix() >= year1 && t.Unix() < year10000
}

// Infinite reports whether text is an engine's word for a time before or after all others.
func Infinite(text string) bool { return strings.TrimPrefix(text, "-") == "infinity" }

var zeroInDate = regexp.MustCompile(`^\d{4}-(00-\d\d|\d\d-00)( [\d:.]+)?$`)

// Far reports whether an engine's text is a time that is infinite, before the year 1,
// after 9999, or in a month or on a day numbered zero.
func Far(text string) bool {
	if t, ok := Parse(text); ok {
		return !t.Zoned && (t.Year() > 9999 || strings.Contains(text, "BC"))
	}
	return Infinite(text) || zeroInDate.MatchString(text)
}

// AppendDate appends t's date. If bc is not "", it follows one before the year 1, whose
// year then counts backwards.
func AppendDate(text []byte, t time.Time, bc string) []byte {
	year, month, day := t.Date()
	switch {
	case year >= 1 || bc == "" && year == 0:
		bc = ""
	case bc == "":
		text, year = append(text, '-'), -year
	default:
		year = 1 - year
	}
	if year > 9999 {
		text = strconv.AppendInt(text, int64(year/10000), 10)
	}
	text = appendPair(appendPair(text, year/100%100), year%100)
	text = appendPair(append(appendPair(append(text, '-'), int(month)), '-'), day)
	return append(text, bc...)
}

// AppendClock appends t's time of day, with no zeros at the end of its fraction.
func AppendClock(text []byte, t time.Time) []byte {
	hour, minute, second := t.Clock()
	text = appendPair(append(appendPair(append(appendPair(text, hour), ':'), minute), ':'), second)
	if t.Nanosecond() != 0 {
		text = append(text, '.')
	}
	for rest, unit := t.Nanosecond(), 100_000_000; rest > 0; rest, unit = rest%unit, unit/10 {
		text = append(text, digits[rest/unit])
	}
	return text
}

const digits = "0123456789"

func appendPair(text []byte, n int) []byte { return append(text, digits[n/10], digits[n%10]) }
