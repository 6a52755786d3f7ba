package incrementalpgx

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"time"
)

// column is a column that COPY fills.
type column struct {
	name  string
	bytea bool
}

// appendRow appends one line of COPY's text format.
func appendRow(buf []byte, columns []column, row []any) ([]byte, error) {
	if len(row) != len(columns) {
		return buf, fmt.Errorf("it has %d values for %d columns", len(row), len(columns))
	}
	for i, value := range row {
		if i > 0 {
			buf = append(buf, '\t')
		}
		switch v := value.(type) {
		case nil:
			buf = append(buf, null...)
		case bool:
			buf = strconv.AppendBool(buf, v)
		case int64:
			buf = strconv.AppendInt(buf, v, 10)
		case float64:
			buf = appendFloat(buf, v)
		case string:
			buf = appendText(buf, v)
		case []byte:
			buf = appendBytes(buf, v, columns[i].bytea)
		case time.Time:
			buf = appendTime(buf, v)
		default:
			return buf, fmt.Errorf("column %q: cannot copy a value of type %T; give nil, a bool, an int64, "+
				"a float64, a []byte, a time.Time, or the value's text as a string", columns[i].name, value)
		}
	}
	return append(buf, '\n'), nil
}

const null = `\N`

// escapes gives the letter that follows a backslash in place of a byte, or 0.
var escapes = [256]byte{'\\': '\\', '\n': 'n', '\r': 'r', '\t': 't'}

// appendText doubles every backslash, so no text can pass for NULL or for `\.`,
// which ends the data.
func appendText[T string | []byte](buf []byte, text T) []byte {
	start := 0
	for i := range len(text) {
		if letter := escapes[text[i]]; letter != 0 {
			buf = append(append(buf, text[start:i]...), '\\', letter)
			start = i + 1
		}
	}
	return append(buf, text[start:]...)
}

func appendBytes(buf, value []byte, bytea bool) []byte {
	switch {
	case value == nil:
		return append(buf, null...)
	case bytea:
		return hex.AppendEncode(append(buf, `\\x`...), value)
	default:
		// A text column would accept hex, and store the digits in place of the bytes.
		return appendText(buf, value)
	}
}

// appendFloat appends the fewest digits that give f back. It avoids an exponent
// where it can, because integer and money columns take none.
func appendFloat(buf []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(buf, "Infinity"...)
	case math.IsInf(f, -1):
		return append(buf, "-Infinity"...)
	case size == 0 || 1e-6 <= size && size < 1e21:
		return strconv.AppendFloat(buf, f, 'f', -1, 64)
	default:
		return strconv.AppendFloat(buf, f, 'e', -1, 64) // NaN too
	}
}

// appendTime appends t in UTC, in a form that no DateStyle or TimeZone changes: the
// year comes first with at least four digits, and the offset is given. A timestamp
// column ignores the offset, and a date column the time too.
func appendTime(buf []byte, t time.Time) []byte {
	t = t.UTC()
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	era := ""
	if year < 1 {
		year, era = 1-year, " BC"
	}
	if year > 9999 {
		buf = strconv.AppendInt(buf, int64(year/10000), 10)
	}
	buf = appendPair(appendPair(buf, year/100%100), year%100)
	buf = appendPair(append(buf, '-'), int(month))
	buf = appendPair(append(buf, '-'), day)
	buf = appendPair(append(buf, ' '), hour)
	buf = appendPair(append(buf, ':'), minute)
	buf = appendPair(append(buf, ':'), second)
	// The server rounds nanoseconds, as it does for rows that are inserted.
	if nano := t.Nanosecond(); nano != 0 {
		point := len(buf)
		buf = strconv.AppendInt(buf, int64(1e9+nano), 10) // the 1 keeps the leading zeros
		buf[point] = '.'
		buf = bytes.TrimRight(buf, "0")
	}
	return append(append(buf, "+00"...), era...)
}

// appendPair appends a number below 100 as two digits.
func appendPair(buf []byte, n int) []byte { return append(buf, byte('0'+n/10), byte('0'+n%10)) }
