package upload

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
)

// binder fits plain values to one column.
type binder struct {
	dialect.Type
	nativeOnly bool // the engine stores no NaN, and no integer beyond int64
	asText     bool // numbers and booleans go as their text
	time       func(time.Time) any
}

// newBinder returns a binder for a placeholder or, if bulk, for a driver's bulk
// path, which takes times as they are.
func newBinder(q hostsql.SQL, c dialect.Column, bulk bool) binder {
	b := binder{Type: q.Type(c), nativeOnly: q.NativeNumbersOnly()}
	// Where the dialect casts a placeholder, the driver may take no floats.
	cast := q.Param(1, c) != q.Param(1, q.Column("", dialect.Type{Class: dialect.Text}))
	b.asText = b.Class == dialect.Text || b.Class == dialect.JSON || !bulk && (cast || b.Class == dialect.Decimal && !b.nativeOnly)

	format := q.TimeBinder(c)
	b.time = func(t time.Time) any {
		switch {
		case !bulk || q.TextTimes() || !b.Class.Temporal():
			return format(t)
		case b.Class == dialect.Date:
			return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
		case b.Class == dialect.Timestamp:
			_, offset := t.In(cmp.Or(q.Location, time.UTC)).Zone()
			return t.UTC().Add(time.Duration(offset) * time.Second)
		default:
			return t.UTC()
		}
	}
	return b
}

func (b *binder) bind(value any) (any, error) {
	switch v := value.(type) {
	case string:
		return b.text(v, value), nil
	case []byte:
		if b.Class != dialect.Bytes && b.Class != dialect.Any && utf8.Valid(v) {
			return b.bind(string(v))
		}
	case time.Time:
		return b.time(v), nil
	case bool:
		if b.asText {
			return strconv.FormatBool(v), nil
		}
	case int64:
		if b.asText {
			return strconv.FormatInt(v, 10), nil
		}
	case uint64:
		if b.nativeOnly && !b.asText {
			return nil, fmt.Errorf("%d is too great for an integer; declare the column as text", v)
		}
		return strconv.FormatUint(v, 10), nil
	case float64:
		return b.float(v, value)
	}
	return value, nil
}

// text and float are given the boxed value too, to return with no allocation.
func (b *binder) text(v string, boxed any) any {
	if b.Class == dialect.Bytes {
		return []byte(v)
	}
	if b.Class.Temporal() {
		// Engines differ on an offset: some refuse it, and some ignore it.
		if t, err := time.Parse(time.RFC3339Nano, v); err == nil {
			return b.time(t)
		}
	}
	return boxed
}

func (b *binder) float(v float64, boxed any) (any, error) {
	switch {
	case b.nativeOnly && math.IsNaN(v):
		return nil, errors.New("the engine would store NaN as NULL; give nil if you mean that")
	case !b.asText:
		return boxed, nil
	case math.IsInf(v, 0):
		return strconv.FormatFloat(v, 'g', -1, 64) + "inity", nil
	case b.Class == dialect.Float:
		return strconv.FormatFloat(v, 'g', -1, 64), nil
	default:
		return strconv.FormatFloat(v, 'f', -1, 64), nil
	}
}

// bound returns the rows with their values fitted to the columns.
func bound(q hostsql.SQL, columns dialect.Columns, bulk bool, rows Rows) Rows {
	binders := make([]binder, len(columns))
	for i, c := range columns {
		binders[i] = newBinder(q, c, bulk)
	}
	return func(yield func([]any, error) bool) {
		n := 0
		for row, err := range rows {
			n++
			for i := 0; i < len(row) && err == nil; i++ {
				if row[i], err = binders[i].bind(row[i]); err != nil {
					err = fault.New(fault.ErrData, "row %d: column %q: %w", n, columns[i].Name, err)
				}
			}
			if err != nil {
				yield(nil, fmt.Errorf("source: %w", err))
				return
			}
			if !yield(row, nil) {
				return
			}
		}
	}
}
