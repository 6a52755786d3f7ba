package watermark

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Kind is the type of a [Value].
type Kind string

// The kinds of value. The zero Value has the empty Kind.
const (
	KindInt     Kind = "int"
	KindDecimal Kind = "decimal"
	KindTime    Kind = "time"
	KindDate    Kind = "date"
	KindText    Kind = "text"
)

// Value is an exact cursor or partition value. Values are comparable with ==.
//
// The zero Value is "none", distinct from 0, the empty string and the zero
// time. It means no mark yet, an open end of a range, or a NULL partition.
type Value struct {
	kind Kind
	text string    // numbers, in canonical form, and text
	time time.Time // times and dates, in UTC
}

// Int returns an integer value.
func Int(n int64) Value { return Value{kind: KindInt, text: strconv.FormatInt(n, 10)} }

// Time returns the instant t, to the nanosecond. Its zone does not matter.
func Time(t time.Time) Value { return Value{kind: KindTime, time: t.Round(0).UTC()} }

// Date returns a calendar date.
func Date(year int, month time.Month, day int) Value {
	return Value{kind: KindDate, time: time.Date(year, month, day, 0, 0, 0, 0, time.UTC)}
}

// Text returns a text value.
func Text(s string) Value { return Value{kind: KindText, text: s} }

// Decimal returns the exact number that s spells, such as "-12.50".
func Decimal(s string) (Value, error) { return Parse(KindDecimal, s) }

// The exponent is bounded so that a short input cannot spell a huge number.
var numberSyntax = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`)

const maxNumberLength = 2000

// Parse reads what [Value.String] writes. A time may also have a space in
// place of the T, and is in UTC if it has no offset.
func Parse(kind Kind, s string) (Value, error) {
	switch kind {
	case KindText:
		return Text(s), nil
	case KindInt, KindDecimal:
		if len(s) <= maxNumberLength && numberSyntax.MatchString(s) {
			n, ok := new(big.Rat).SetString(s)
			if ok && (kind == KindDecimal || n.IsInt()) {
				if v := number(kind, n); len(v.text) <= maxNumberLength {
					return v, nil
				}
			}
		}
	case KindDate:
		if t, err := time.Parse(time.DateOnly, s); err == nil {
			return Date(t.Date()), nil
		}
	case KindTime:
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
			if t, err := time.Parse(layout, strings.Replace(s, " ", "T", 1)); err == nil && Time(t).Validate() == nil {
				return Time(t), nil
			}
		}
	default:
		return Value{}, fmt.Errorf("unknown kind of value %q", kind)
	}
	return Value{}, fmt.Errorf("%.60q is not a valid %s", s, kind)
}

func number(kind Kind, n *big.Rat) Value {
	digits, _ := n.FloatPrec()
	return Value{kind: kind, text: n.FloatString(digits)}
}

func (v Value) rat() *big.Rat {
	n, _ := new(big.Rat).SetString(v.text)
	return n
}

// Kind returns the type of v.
func (v Value) Kind() Kind { return v.kind }

// IsZero reports whether v is "none".
func (v Value) IsZero() bool { return v.kind == "" }

// Time returns a time in UTC, or the start of a date in UTC. For other kinds
// it returns the zero time.
func (v Value) Time() time.Time { return v.time }

// Int returns v as an int64, and whether it is a whole number that fits.
func (v Value) Int() (int64, bool) {
	if n, err := strconv.ParseInt(v.text, 10, 64); err == nil && v.kind.numeric() {
		return n, true
	}
	return 0, false
}

// String returns v in full precision, with times in RFC 3339.
func (v Value) String() string {
	switch v.kind {
	case "":
		return "none"
	case KindTime:
		return v.time.Format(time.RFC3339Nano)
	case KindDate:
		return v.time.Format(time.DateOnly)
	default:
		return v.text
	}
}

// Validate reports whether v can be stored: text must be valid UTF-8, and a
// year must have four digits.
func (v Value) Validate() error {
	switch year := v.time.Year(); {
	case !utf8.ValidString(v.text):
		return fmt.Errorf("%.60q is not valid UTF-8", v.text)
	case year < 0 || year > 9999:
		return fmt.Errorf("the year %d is outside 0 to 9999", year)
	}
	return nil
}

func (k Kind) numeric() bool  { return k == KindInt || k == KindDecimal }
func (k Kind) temporal() bool { return k == KindTime || k == KindDate }

// Comparable reports whether values of the two kinds have a common order:
// integers with decimals, dates with times, and text with text.
func (k Kind) Comparable(other Kind) bool {
	return k == other || k.numeric() && other.numeric() || k.temporal() && other.temporal()
}

// Compare returns -1, 0 or +1. Text is ordered by its bytes. Values whose
// kinds are not comparable are ordered by kind, with the zero Value first.
func (v Value) Compare(w Value) int {
	switch {
	case !v.kind.Comparable(w.kind):
		return cmp.Compare(v.kind.family(), w.kind.family())
	case v.kind.numeric():
		a, aFits := v.Int()
		if b, bFits := w.Int(); aFits && bFits {
			return cmp.Compare(a, b)
		}
		return v.rat().Cmp(w.rat())
	case v.kind.temporal():
		return v.time.Compare(w.time)
	default:
		return cmp.Compare(v.text, w.text)
	}
}

func (k Kind) family() Kind {
	switch {
	case k.numeric():
		return KindDecimal
	case k.temporal():
		return KindTime
	default:
		return k
	}
}

// MarshalJSON writes null, or an object such as {"int":"42"}. The value is a
// string so that no JSON reader rounds it.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.IsZero() {
		return []byte("null"), nil
	}
	if err := v.Validate(); err != nil {
		return nil, err
	}
	return json.Marshal(map[Kind]string{v.kind: v.String()})
}

// UnmarshalJSON reads what MarshalJSON writes.
func (v *Value) UnmarshalJSON(data []byte) error {
	var object map[Kind]string
	err := json.Unmarshal(data, &object)
	if err != nil || object != nil && len(object) != 1 {
		return fmt.Errorf(`a value is null or an object such as {"int":"42"}, not %.60s`, data)
	}
	*v = Value{}
	for kind, text := range object {
		*v, err = Parse(kind, text)
	}
	return err
}
