package incrementalpgx

import (
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/incremental/incremental/internal/timetext"

	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"time"
)

// column is a column that COPY fills.
type column struct {
	name string
	oid  uint32 // of its type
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
			buf = appendBytes(buf, v, columns[i].oid == pgtype.ByteaOID)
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
	// The server rounds nanoseconds, as it does for rows that are inserted.
	return append(timetext.AppendClock(append(timetext.AppendDate(buf, t, " BC"), ' '), t), "+00"...)
}
