package upload

import (
	"encoding/hex"
	"strings"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/timetext"
	"github.com/incremental/incremental/internal/wallclock"
	"github.com/incremental/incremental/watermark"
)

// Cursor returns a function that reads a plain value for a column as a value of a cursor,
// before the column rounds it. That is zero if it is NULL, or is of no kind that the column orders.
func Cursor(q hostsql.SQL, column dialect.Column) func(any) watermark.Value {
	c := newConverter(q, column)
	kind, _ := q.Kind(column)
	instant := func(t time.Time) watermark.Value {
		if kind == watermark.KindDate {
			return watermark.Date(t.Date())
		}
		return watermark.Time(t)
	}
	return func(value any) (v watermark.Value) {
		if value == nil {
			return v
		}
		if kind == watermark.KindText {
			value = c.convert(value)
		}
		switch value := value.(type) {
		case time.Time:
			return instant(value)
		case []byte:
			return watermark.Text(`\x` + hex.EncodeToString(value))
		case int64:
			return watermark.Int(value)
		case string:
			if t, ok := timetext.Parse(value); ok && kind != watermark.KindText {
				if !t.Zoned {
					t.Time = wallclock.Earliest(t.Time, c.zone)
				}
				return instant(t.Time)
			}
			if kind == "" || kind == watermark.KindText {
				return watermark.Text(value)
			}
		}
		if number, ok := asText(value, false).(string); ok {
			v, _ = watermark.Decimal(strings.TrimSpace(number))
		}
		return v
	}
}

// OwnCursor returns a function that reads a record's value for a key as a value of a cursor
// whose column has no type yet.
func OwnCursor(q hostsql.SQL) func(r *Record, key string) watermark.Value {
	of := func(class dialect.Class) func(any) watermark.Value {
		return Cursor(q, q.Column("", dialect.Type{Class: class}))
	}
	text, instant, decimal := of(dialect.Text), of(dialect.Instant), of(dialect.Decimal)
	return func(r *Record, key string) watermark.Value {
		switch value := r.find(key).(type) {
		case string:
			return text(value)
		case time.Time:
			return instant(value)
		default:
			return decimal(plainOf(value))
		}
	}
}
