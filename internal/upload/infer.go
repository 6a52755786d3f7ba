package upload

import (
	"cmp"
	"math/bits"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/hostsql"
)

// narrowest returns the type that holds all of some values. If they share no other, it is text,
// and why is a phrase that says what the values are.
func (s spread) narrowest(q hostsql.SQL) (t dialect.Type, why string) {
	class, ok := map[kinds]dialect.Class{
		boolKind: dialect.Bool, integerKind: dialect.Integer, textKind: dialect.Text,
		nestedKind: dialect.JSON, bytesKind: dialect.Bytes, timeKind: dialect.Instant,
	}[s.kinds]
	switch {
	case ok:
		return dialect.Type{Class: class}, ""
	case s.kinds&^numberKinds != 0:
		return dialect.Type{Class: dialect.Text}, s.kinds.String()
	case s.kinds&floatKind != 0 && s.allFloats():
		return dialect.Type{Class: dialect.Float}, ""
	}
	if t, ok := s.decimal(q); ok {
		return t, ""
	}
	return dialect.Type{Class: dialect.Text}, "numbers with more digits than " + q.Name + " keeps"
}

// decimal returns a decimal that holds all the numbers. It is the engine's usual one if that
// will do, since it leaves room for those of later loads.
func (s spread) decimal(q hostsql.SQL) (dialect.Type, bool) {
	usual := dialect.Type{Class: dialect.Decimal}
	if q.NativeNumbersOnly() || s.digits == endless {
		return usual, !s.long && s.digits != endless
	}
	roomy := dialect.Type{Class: dialect.Decimal, Size: cmp.Or(q.Traits.MaxPrecision, 38), Scale: s.places}
	for _, t := range []dialect.Type{usual, roomy} {
		if t.Scale <= t.Size && s.within(q.Type(q.Column("", t))) {
			return t, true
		}
	}
	return usual, false
}

// within reports whether an integer or a decimal type holds all the numbers.
func (s spread) within(t dialect.Type) bool {
	if t.Class == dialect.Decimal {
		return t.Size == 0 || s.places <= t.Scale && s.wholeDigits() <= t.Size-t.Scale
	}
	width := cmp.Or(map[int]int{3: 8, 5: 16, 7: 24, 8: 24, 10: 32}[t.Size], 64)
	if !t.Unsigned {
		width--
	}
	greatest := max(s.max, ^s.min)
	return s.places == 0 && s.digits < t.Size && (s.min == 0 || !t.Unsigned) && bits.Len64(uint64(greatest)) <= width //nolint:gosec // it is not negative
}

// widened returns a column of exact numbers in a type that holds these numbers too, if it needs
// one and there is one.
func (s spread) widened(q hostsql.SQL, c dialect.Column) dialect.Column {
	if _, rounds := q.Places(c); !rounds || s.kinds&numberKinds == 0 || s.within(q.Type(c)) {
		return c
	}
	needed, ok := s.decimal(q)
	if s.kinds&numberKinds == integerKind {
		needed = dialect.Type{Class: dialect.Integer}
	}
	least := dialect.Type{Class: dialect.Decimal, Size: s.wholeDigits() + s.places, Scale: s.places}
	for _, t := range []dialect.Type{needed, least} {
		if wider, widens := q.Widen(c, q.Column(c.Name, t)); ok && widens && s.within(q.Type(wider)) {
			return wider.Named(c.Name)
		}
	}
	return c
}

// asIdentifiers returns the spread for a column that identifies or orders rows. Its floats
// call for an exact type, so that the rows can be found again and a mark can be kept.
func (s spread) asIdentifiers() spread {
	switch {
	case s.kinds&floatKind == 0:
	case s.places == 0 && s.kinds&decimalKind == 0: // each float is too great, and will be refused
		s.kinds, s.digits = s.kinds&^floatKind|integerKind, 0
	default:
		s.kinds = s.kinds&^floatKind | decimalKind
	}
	return s
}
