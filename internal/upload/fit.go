package upload

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"strconv"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/hostsql"
)

var errUnwanted = errors.New("no more rows are wanted")

// Rows returns the rows of the records in some packs.
func (l Layout) Rows(packs iter.Seq2[[]byte, error]) Rows {
	return func(yield func([]any, error) bool) {
		row, keys := make([]any, len(l.Columns)), make([]string, len(l.fitters))
		each := func(r *Record) error {
			if l.fill(row, keys, r); !yield(row, nil) {
				return errUnwanted
			}
			return nil
		}
		for pack, err := range packs {
			if err == nil {
				err = Unpack(pack, each)
			}
			if err != nil {
				if !errors.Is(err, errUnwanted) {
					yield(nil, err)
				}
				return
			}
		}
	}
}

// fill puts a record in a row, and in keys the key that gave each value.
func (l Layout) fill(row []any, keys []string, r *Record) {
	clear(keys)
	for i := range l.fitters {
		row[i] = plainOf(l.fitters[i].fallback)
	}
	for _, e := range r.entries {
		i, ok := l.places[e.key]
		switch {
		case !ok:
		case keys[i] != "":
			row[i] = Refused{plainOf(e.value), fmt.Sprintf("is one of two, under the keys %q and %q, which differ only in case; rename or delete one", min(keys[i], e.key), max(keys[i], e.key))}
		default:
			row[i], keys[i] = l.fitters[i].fit(e.value), e.key
		}
	}
	if len(l.partial) == 0 {
		return
	}
	var list []byte
	for _, c := range l.partial {
		if keys[c.place] == "" {
			list = append(append(list, ','), c.name...)
		}
	}
	if row[len(row)-1] = nil; list != nil {
		row[len(row)-1] = string(list[1:])
	}
}

// fitter makes the values of a key plain. It refuses a number that the column would change,
// unless the user has declared that column.
type fitter struct {
	class  dialect.Class
	places int
	rounds bool   // to so many places
	floats bool   // the column keeps only what a float64 does
	truths bool   // it keeps only true and false
	why    string // a number is refused

	identifies bool // the column is a key, a revision or a cursor
	fallback   any  // the value of a row that lacks the key
}

func newFitter(q hostsql.SQL, c dialect.Column, declared bool) fitter {
	f := fitter{class: q.Type(c).Class}
	if !declared {
		f.places, f.rounds = q.Places(c)
		f.floats, f.truths = f.class == dialect.Float, f.class == dialect.Bool && !q.UntypedColumns()
		f.why = fmt.Sprintf("would be rounded by the type %.80s; widen the column, as AppendNewColumns does where it can, or declare it to allow that", c.Type)
	}
	return f
}

func (f *fitter) fit(value any) any {
	switch v := value.(type) {
	case int64:
		if f.floats && (v > maxWholeFloat || v < -maxWholeFloat) || f.truths && v != 0 && v != 1 {
			return Refused{v, f.why}
		}
	case float64:
		if f.identifies && f.class != dialect.Float && math.Abs(v) >= maxWholeFloat {
			return Refused{v, "is a float64 too great to tell from its neighbours; decode with json.Decoder.UseNumber"}
		}
		if f.truths {
			return Refused{v, f.why}
		}
		if f.class == dialect.Decimal || f.class == dialect.Integer {
			return f.fitFloat(v)
		}
	case number:
		return f.fitNumber(v)
	}
	return plainOf(value)
}

func (f *fitter) fitFloat(v float64) any {
	digits := strconv.FormatFloat(v, 'f', -1, 64)
	switch {
	case f.rounds && Places(digits) > max(f.places, 0):
		return Refused{v, f.why}
	case f.class == dialect.Decimal && hasDigit(digits):
		return digits
	}
	return v
}

func (f *fitter) fitNumber(v number) any {
	if f.truths {
		return Refused{string(v), f.why}
	}
	if f.class != dialect.Decimal && f.class != dialect.Integer && f.class != dialect.Float {
		return string(v)
	}
	digits, _ := v.plain()
	if f.rounds && Places(digits) > max(f.places, 0) || f.floats && !v.isFloat() {
		return Refused{string(v), f.why}
	}
	return digits
}
