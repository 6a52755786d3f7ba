package upload

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/watermark"
)

// maxKeys bounds the memory of a Profile, and the columns on an engine that has no limit.
const maxKeys = 10_000

// Profile sums up some records: their keys, and what a column must hold for each. The zero
// Profile has seen none.
type Profile struct {
	Rows int64
	keys map[string]*spread
}

// See adds a record.
func (p *Profile) See(r *Record) error {
	if p.Rows++; p.keys == nil {
		p.keys = map[string]*spread{}
	}
	for _, e := range r.entries {
		s := p.keys[e.key]
		if s == nil {
			if len(p.keys) == maxKeys {
				return fault.New(fault.ErrData, "the rows have more than %d keys, such as %.80q; %s", maxKeys, e.key, nestKeys)
			}
			s = new(spread)
			p.keys[e.key] = s
		}
		s.see(e.value)
	}
	return nil
}

const nestKeys = "put those that vary in a nested map, which becomes one column of JSON"

// kinds is a set of the kinds of value.
type kinds uint8

const (
	boolKind kinds = 1 << iota
	integerKind
	floatKind
	decimalKind
	textKind
	nestedKind
	bytesKind
	timeKind

	numberKinds = integerKind | floatKind | decimalKind
)

func (k kinds) String() string {
	var names []string
	for _, kind := range []struct {
		kinds
		name string
	}{{boolKind, "booleans"}, {numberKinds, "numbers"}, {textKind, "strings"}, {nestedKind, "nested values"}, {bytesKind, "bytes"}, {timeKind, "times"}} {
		if k&kind.kinds != 0 {
			names = append(names, kind.name)
		}
	}
	return strings.Join(names, " and ")
}

// spread is what the values of one key range over.
type spread struct {
	kinds    kinds
	min, max int64 // of the integers, and of 0

	// The most digits before and after the point in the other numbers.
	digits, places int

	long bool // a float64 would change a decimal
}

// endless stands for the digits of a number that no decimal holds.
const endless = 1 << 20

func (s *spread) see(value any) {
	switch v := value.(type) {
	case bool:
		s.kinds |= boolKind
	case int64:
		s.kinds, s.min, s.max = s.kinds|integerKind, min(s.min, v), max(s.max, v)
	case float64:
		s.kinds |= floatKind
		var room [32]byte
		whole, fraction, _ := bytes.Cut(strconv.AppendFloat(room[:0], math.Abs(v), 'f', -1, 64), []byte("."))
		if s.digits, s.places = max(s.digits, len(whole)), max(s.places, len(fraction)); math.IsNaN(v) || math.IsInf(v, 0) {
			s.digits = endless
		}
	case number:
		s.kinds, s.long = s.kinds|decimalKind, s.long || !v.isFloat()
		plain, ok := v.plain()
		whole, _, _ := strings.Cut(strings.TrimPrefix(plain, "-"), ".")
		if s.digits, s.places = max(s.digits, len(whole)), max(s.places, Places(plain)); !ok {
			s.digits = endless
		}
	case string:
		s.kinds |= textKind
	case nested:
		s.kinds |= nestedKind
	case []byte:
		s.kinds |= bytesKind
	case time.Time:
		s.kinds |= timeKind
	}
}

func (s *spread) add(other spread) {
	*s = spread{
		kinds: s.kinds | other.kinds, min: min(s.min, other.min), max: max(s.max, other.max),
		digits: max(s.digits, other.digits), places: max(s.places, other.places), long: s.long || other.long,
	}
}

// wholeDigits returns the most digits that any number has before its point.
func (s spread) wholeDigits() int {
	return max(s.digits, len(strconv.FormatInt(s.max, 10)), len(strconv.FormatInt(s.min, 10))-1)
}

// allFloats reports whether a float64 holds every number.
func (s spread) allFloats() bool { return !s.long && s.min >= -maxWholeFloat && s.max <= maxWholeFloat }

// plain returns n with no exponent, unless that would be too long.
func (n number) plain() (string, bool) {
	if !strings.ContainsAny(string(n), "eE") {
		return string(n), true
	}
	v, err := watermark.Decimal(string(n))
	if err != nil {
		return string(n), false
	}
	return v.String(), true
}

// isFloat reports whether the float64 nearest to n reads as n.
func (n number) isFloat() bool {
	const surelyKept = 15
	if len(n) <= surelyKept && !strings.ContainsAny(string(n), "eE") {
		return true
	}
	exact, err := watermark.Decimal(string(n))
	f, _ := strconv.ParseFloat(string(n), 64)
	kept, _ := watermark.Decimal(strconv.FormatFloat(f, 'g', -1, 64))
	return err == nil && kept == exact
}
