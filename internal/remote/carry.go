package remote

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/upload"
	"github.com/incremental/incremental/internal/wallclock"
	"github.com/incremental/incremental/watermark"
)

// floatDigits is how many digits survive on an engine whose decimals are floats.
const floatDigits = 15

// decoder turns what a driver gives, other than NULL, into a plain value.
type decoder func(any) (any, error)

// carry returns the expression that selects c, and the decoder of its values for
// a column of another engine. What a driver might round or shift is read as text.
func (r Reader) carry(c dialect.Column, to hostsql.SQL, into dialect.Column) (string, decoder) {
	q, ref := r.SQL, r.SQL.Ref("s", c)
	switch class := r.portable(c).Class; {
	case class.Temporal():
		// An infinite time may have no text, and must not pass for NULL.
		expr := fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN COALESCE(%s, 'infinity') END", ref, q.Text(q.Order(ref, c), c))
		return expr, r.times(c, to.Type(into).Class)
	case class == dialect.Bool:
		return q.Text(ref, c), func(v any) (any, error) { return strconv.ParseBool(text(v)) }
	case class == dialect.Decimal && q.NativeNumbersOnly():
		return ref, decimals(to, into)
	case class == dialect.Decimal:
		return q.Text(ref, c), decimals(to, into)
	case q.UntypedColumns() || class == dialect.Integer || class == dialect.Float || class == dialect.Bytes:
		return ref, upload.Plain
	case q.Type(c).Class != dialect.Text:
		ref = q.Text(ref, c)
	}
	return ref, func(v any) (any, error) { return text(v), nil }
}

func text(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case []byte:
		return string(v)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	default:
		return fmt.Sprint(v)
	}
}

// times decodes the times of c. One with no zone stays as it is written, even if
// the model's zone skips it, unless it must become an instant.
func (r Reader) times(c dialect.Column, into dialect.Class) decoder {
	q, class := r.SQL, r.SQL.Type(c).Class
	zone := cmp.Or(q.Location, time.UTC)
	q.Location = nil
	return func(value any) (any, error) {
		v, err := q.Value(text(value), c)
		switch {
		case err != nil || !v.Kind().Comparable(watermark.KindTime):
			return nil, fmt.Errorf("%.40q is not a time that every engine has; convert it in the query", text(value))
		case class == dialect.Instant:
			return v.Time(), nil
		case into == dialect.Instant:
			return wallclock.Earliest(v.Time(), zone), nil
		case class == dialect.Date || into == dialect.Date:
			return v.Time().Format(time.DateOnly), nil
		default:
			return v.Time().Format(time.DateTime + ".999999999"), nil
		}
	}
}

// decimals decodes decimals, and refuses those that the column would round.
func decimals(to hostsql.SQL, into dialect.Column) decoder {
	t := to.Type(into)
	return func(value any) (any, error) {
		number := text(value)
		whole, fraction, _ := strings.Cut(number, ".")
		fraction = strings.TrimRight(fraction, "0")
		switch {
		case t.Class == dialect.Text:
		case !to.NativeNumbersOnly() && t.Class == dialect.Decimal && t.Size > 0 && len(fraction) > t.Scale:
			return nil, fmt.Errorf("a value has %d decimal places, which %s would round; cast it in the query, or declare the column", len(fraction), into.Type)
		case to.NativeNumbersOnly() && len(strings.TrimLeft(whole+fraction, "-0")) > floatDigits:
			if n, err := strconv.ParseInt(whole, 10, 64); err == nil && fraction == "" {
				return n, nil
			}
			return nil, errors.New("a value has more digits than the engine keeps in a number; declare the column as text")
		}
		return number, nil
	}
}
