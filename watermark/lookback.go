package watermark

import (
	"errors"
	"fmt"
	"math/big"
	"time"
)

// Lookback is how far behind its progress a selector reads again, to catch
// rows that arrive late. The zero Lookback is none.
type Lookback struct {
	units    int64
	duration time.Duration
}

// Units looks back n of whatever the selector counts in: the units of a
// numeric cursor, the days of a date cursor, or the intervals of [Intervals].
func Units(n int64) Lookback { return Lookback{units: n} }

// Duration looks back d on a time or date cursor.
func Duration(d time.Duration) Lookback { return Lookback{duration: d} }

func (l Lookback) validate() error {
	if l.units < 0 || l.duration < 0 {
		return errors.New("cannot be negative")
	}
	return nil
}

// fits reports whether l can be subtracted from a cursor of the given kind.
func (l Lookback) fits(kind Kind) error {
	switch {
	case kind == "" || l == Lookback{}:
		return nil
	case kind == KindText:
		return errors.New("a text cursor has no distances; remove the lookback, or select the column as a number or a time")
	case l.duration != 0 && kind.numeric():
		return fmt.Errorf("a Duration does not fit a cursor of kind %s; use watermark.Units", kind)
	case l.units != 0 && kind == KindTime:
		return errors.New("a count of Units does not fit a time cursor; use watermark.Duration")
	}
	return nil
}

// before returns mark less l, or the zero Value if that is before all time.
func (l Lookback) before(mark Value) Value {
	const allDays = 10000 * 366
	v := mark
	switch {
	case mark.kind.numeric():
		v = number(mark.kind, new(big.Rat).Sub(mark.rat(), big.NewRat(l.units, 1)))
	case mark.kind == KindTime:
		v = Time(mark.time.Add(-l.duration))
	case mark.kind == KindDate:
		v = Date(mark.time.Add(-l.duration).AddDate(0, 0, -int(min(l.units, allDays))).Date())
	}
	if v.time.Year() < 1 {
		return Value{}
	}
	return v
}
