package remote

import (
	"cmp"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/sqltext"
	"github.com/incremental/incremental/internal/timetext"
	"github.com/incremental/incremental/internal/upload"
)

// floatDigits is how many digits survive on an engine whose decimals are floats.
const floatDigits = 15

// decoder turns what a driver gives, other than NULL, into a plain value.
type decoder func(any) any

// portable returns the type in which a column's values travel. One whose text names it is
// text, even if it has a number for a proxy.
func portable(q hostsql.SQL, c dialect.Column) dialect.Type {
	t := q.Type(c)
	if proxy, ok := q.Proxy(c); ok && proxy.Type.Class != dialect.Decimal {
		t = proxy.Type
	}
	switch {
	case t.Class == dialect.Integer && (t.Size > 19 || t.Size == 19 && t.Unsigned):
		return dialect.Type{Class: dialect.Decimal, Size: max(t.Size, 20)}
	case t.Class == dialect.Decimal:
		return t
	case t.Class == dialect.Other || t.Class == dialect.Nested || t.Class == dialect.Spatial:
		return dialect.Type{Class: dialect.Text}
	default:
		return dialect.Type{Class: t.Class}
	}
}

func isBits(c dialect.Column) bool {
	name := sqltext.TypeName(c.Type)
	return name == "bit" || name == "varbit"
}

// route is the way of one column's values from one engine to another.
type route struct {
	from, to          hostsql.SQL
	column, own, into dialect.Column
}

// carry returns the expression that selects the column, and the decoder of its values. What a
// driver might round or shift is read as text.
func (r route) carry() (string, decoder) {
	q, c, ref := r.from, r.column, r.from.Ref("s", r.column)
	if q.UntypedColumns() {
		return r.untyped(ref)
	}
	proxy, proxied := q.Proxy(c)
	switch class := portable(q, c).Class; {
	case proxied && proxy.Type.Class == dialect.Decimal && sqltext.TypeName(r.into.Type) != sqltext.TypeName(c.Type) && r.wantsNumber():
		return q.Text(fmt.Sprintf(proxy.Read, ref), q.Column(c.Name, proxy.Type)), r.decimals()
	case proxied && class == dialect.Float:
		return fmt.Sprintf(proxy.Read, ref), singlePrecision
	case class.Temporal():
		// An infinite time may have no text, and must not pass for NULL.
		text := q.Text(ref, c)
		if !q.HasFarTimes() {
			text = fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN COALESCE(%s, 'infinity') END", ref, text)
		}
		return text, r.times()
	case class == dialect.Bool:
		return q.Text(ref, c), func(v any) any { return text(v) == "true" }
	case class == dialect.Decimal:
		return q.Text(ref, c), r.decimals()
	case class == dialect.Integer || class == dialect.Float || class == dialect.Bytes:
		return ref, plain
	case isBits(c) && r.wantsNumber():
		return q.Text(ref, c), r.binary()
	case q.Type(c).Class != dialect.Text:
		ref = q.Text(ref, c)
	}
	return ref, func(v any) any {
		if _, ok := v.(string); ok {
			return v
		}
		return text(v)
	}
}

// wantsNumber reports whether the column that takes the values reads them as numbers.
func (r route) wantsNumber() bool {
	class := r.to.Type(r.into).Class
	proxy, _ := r.to.Proxy(r.into)
	return class == dialect.Integer || class == dialect.Decimal || class == dialect.Float || proxy.Type.Class == dialect.Integer
}

// untyped is carry for an engine on which a column may hold anything, whatever its type.
func (r route) untyped(ref string) (string, decoder) {
	class := r.from.Type(r.column).Class
	switch {
	case class.Temporal():
		times := r.times()
		return r.from.Order(ref, r.column), func(v any) any {
			if _, isText := v.(string); !isText && r.to.UntypedColumns() {
				return plain(v)
			}
			return times(v)
		}
	case class == dialect.Any || class == dialect.Text || class == dialect.Bytes || class == dialect.JSON:
		return ref, plain
	}
	decimals := r.decimals()
	// Being an expression keeps a driver from reading the value by the column's type.
	return "+" + ref, func(value any) any {
		switch v := value.(type) {
		case int64:
			if class == dialect.Bool && (v == 0 || v == 1) {
				return v == 1
			}
		case float64:
			if (class == dialect.Decimal || class == dialect.Integer) && !r.to.NativeNumbersOnly() {
				return decimals(v)
			}
		case string:
			if _, err := strconv.ParseFloat(strings.TrimSpace(v), 64); err == nil && strings.ContainsAny(v, "0123456789") && r.wantsNumber() {
				return upload.Refused{Value: v, Why: "is text, and would become a number; cast it in the query, or declare the column as text"}
			}
		}
		return plain(value)
	}
}

func plain(value any) any {
	v, err := upload.Plain(value)
	if err != nil {
		return upload.Refused{Value: fmt.Sprint(value), Why: "is of a type that no column holds; cast it in the query"}
	}
	return v
}

// singlePrecision decodes a float that was widened, as the number that its digits spell.
func singlePrecision(value any) any {
	if v, ok := value.(float64); ok {
		return plain(float32(v))
	}
	return plain(value)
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

// times decodes dates and times. One with no zone stays as it is written.
func (r route) times() decoder {
	class, into := r.from.Type(r.column).Class, r.to.Type(r.into).Class
	zone, alike := cmp.Or(r.to.Location, time.UTC), r.from.Name == r.to.Name
	return func(value any) any {
		spelled := text(value)
		t, ok := timetext.Parse(spelled)
		switch {
		case ok && !timetext.Usual(t.Time) && !r.to.HasFarTimes() && !alike:
		case !ok && (alike || r.to.HasFarTimes() && timetext.Infinite(spelled)):
			return spelled
		case !ok:
		case class == dialect.Instant && into == dialect.Date:
			return t.In(zone)
		case class == dialect.Instant || t.Zoned:
			return t.Time
		case class == dialect.Date && !t.Equal(t.Truncate(24*time.Hour)) && into == dialect.Date:
			if alike {
				return string(r.to.TimeWriter(dialect.Column{Type: "timestamp"})(nil, t.Time))
			}
			return upload.Refused{Value: spelled, Why: "has a time of day, which a date would lose; declare the column as a time"}
		case class == dialect.Date && !into.Temporal() && t.Equal(t.Truncate(24*time.Hour)):
			return string(r.to.TimeWriter(r.column)(nil, t.Time))
		default:
			return upload.Wall(t.Time)
		}
		return upload.Refused{Value: spelled, Why: "is not a time that " + r.to.Name + " has; convert it in the query"}
	}
}

// decimals decodes decimals, and refuses those that the source's own column would round.
func (r route) decimals() decoder {
	t, native := r.to.Type(r.own), r.to.NativeNumbersOnly()
	if r.to.Type(r.into).Class == dialect.Text {
		t.Class = dialect.Text
	}
	return func(value any) any {
		number, isText := value.(string)
		if !isText {
			number = text(value)
			value = number
		}
		switch {
		case t.Class == dialect.Text:
		case native:
			return nativeNumber(number)
		case (t.Class == dialect.Integer || t.Class == dialect.Decimal && t.Size > 0) && upload.Places(number) > max(t.Scale, 0):
			why := fmt.Sprintf("has %d decimal places, which %s would round; cast it in the query, or declare the column", upload.Places(number), r.own.Type)
			return upload.Refused{Value: number, Why: why}
		}
		return value
	}
}

// nativeNumber returns a decimal for an engine that keeps it as an integer or a float.
func nativeNumber(number string) any {
	whole, fraction, _ := strings.Cut(number, ".")
	fraction = strings.TrimRight(fraction, "0")
	if n, err := strconv.ParseInt(whole, 10, 64); err == nil && fraction == "" {
		return n
	}
	f, err := strconv.ParseFloat(number, 64)
	switch digits := strings.TrimLeft(whole+fraction, "-0"); {
	case err == nil && !strings.ContainsAny(number, "0123456789"): // it is infinite, or no number
		return f
	case err != nil || len(digits) > floatDigits || len(fraction) > 300:
		return upload.Refused{Value: number, Why: "has more digits than the engine keeps in a number; declare the column as text"}
	}
	return number
}

// binary decodes a string of bits as the number that they spell.
func (r route) binary() decoder {
	decimals := r.decimals()
	return func(value any) any {
		n, ok := new(big.Int).SetString(text(value), 2)
		if !ok {
			return upload.Refused{Value: text(value), Why: "has no bits, and so is no number; declare the column as text"}
		}
		return decimals(n.String())
	}
}
