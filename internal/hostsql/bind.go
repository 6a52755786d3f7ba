package hostsql

import (
	"cmp"
	"fmt"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/timetext"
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

// Unnest returns the select item for the elements of the nth parameter, an array in text,
// as values for c. It is "" if they cannot be bound so.
func (q SQL) Unnest(n int, c dialect.Column) string {
	if q.spelling.Unnest == "" || q.spelling.Unsized == nil || q.spelling.Unsized(c.Type) == "" {
		return ""
	}
	text := q.Column("", dialect.Type{Class: dialect.Text})
	if class := q.Type(c).Class; class == dialect.Other || class == dialect.Nested { // it may have no array, or one of another syntax
		return q.FromText(q.Unnest(n, text), c)
	}
	return fmt.Sprintf(q.spelling.Unnest, q.Param(n, text), q.spelling.Unsized(c.Type))
}

// FromText returns the value for c that some text spells. It needs what Unnest does.
func (q SQL) FromText(expr string, c dialect.Column) string {
	return "CAST(" + expr + " AS " + q.spelling.Unsized(c.Type) + ")"
}

// TryCast returns expr as a value of c's type, or NULL if it is none. It is "" if the
// engine has no such cast.
func (q SQL) TryCast(expr string, c dialect.Column) string {
	if q.spelling.TryCast == "" {
		return ""
	}
	return fmt.Sprintf(q.spelling.TryCast, expr, c.Type)
}

// HasFarTimes reports whether the engine has years outside 1 to 9999, and infinite times.
func (q SQL) HasFarTimes() bool { return q.spelling.BC != "" }

// TimeWriter returns a function that appends, as text, a time whose date and clock are
// those that a column of c's type shows. An instant shows them in UTC.
func (q SQL) TimeWriter(c dialect.Column) func([]byte, time.Time) []byte {
	class, offset := q.Type(c).Class, ""
	if class == dialect.Instant && q.spelling.Bind[dialect.Instant] == "" {
		offset = "+00:00"
	}
	return func(text []byte, t time.Time) []byte {
		if text = timetext.AppendDate(text, t, q.spelling.BC); class == dialect.Date {
			return text
		}
		return append(timetext.AppendClock(append(text, ' '), t), offset...)
	}
}
