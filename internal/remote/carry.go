package remote

import (
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/sqltext"
	"github.com/incremental/incremental/internal/upload"
)

// decoder turns what a driver gives, other than NULL, into a plain value.
type decoder = conn.Decoder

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

// isTagged reports whether each of a column's values has a type of its own.
func isTagged(c dialect.Column) bool {
	name := sqltext.TypeName(c.Type)
	return name == "union" || name == "variant"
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
	case proxied && proxy.Type.Class == dialect.Decimal && r.wantsNumber():
		return q.Text(fmt.Sprintf(proxy.Read, ref), q.Column(c.Name, proxy.Type)), r.decimals()
	case proxied && class == dialect.Float && r.to.Type(r.into).Size != proxy.Type.Size:
		return fmt.Sprintf(proxy.Read, ref), singlePrecision
	case proxied && class == dialect.Float:
		return fmt.Sprintf(proxy.Read, ref), plain
	case proxied && class == dialect.Instant:
		return fmt.Sprintf(proxy.Read, ref), r.sureTimes()
	case class.Temporal() && q.Ticks(ref, c) != "":
		return q.Ticks(ref, c), r.ticks()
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

// decimals decodes decimals, and refuses those that a column would round.
func (r route) decimals() decoder {
	places, narrowest := math.MaxInt, r.into
	for _, c := range []dialect.Column{r.own, r.into} {
		if n, rounds := r.to.Places(c); rounds && n < places && r.to.Type(r.into).Class != dialect.Text {
			places, narrowest = max(n, 0), c
		}
	}
	return func(value any) any {
		number, isText := value.(string)
		if !isText {
			number = text(value)
			value = number
		}
		if n := upload.Places(number); n > places {
			why := fmt.Sprintf("has %d decimal places, which %s would round; cast it in the query, or declare the column", n, narrowest.Type)
			return upload.Refused{Value: number, Why: why}
		}
		return value
	}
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
