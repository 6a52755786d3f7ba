package selection

import (
	"cmp"
	"math/big"
	"strings"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/names"
	"github.com/incremental/incremental/watermark"
)

// wholeGrains widens a selection on the strategy's time column to whole
// partitions. A window that splits one is refused, since its author meant less.
func (s Selector) wholeGrains(rows watermark.Selection, windowed bool, source dialect.Columns) (watermark.Selection, error) {
	grain := s.strategy.Grain
	if grain == 0 || rows.All() || !names.Has(rows.Columns, s.strategy.Group[0]) {
		return rows, nil
	}
	if len(rows.Columns) > 1 {
		return rows, fault.New(fault.ErrModel, "Select: values of several columns cannot be widened to whole %vs; select on %s alone", grain, s.strategy.Group[0])
	}
	c, _ := source.Find(rows.Columns[0])
	around := func(v watermark.Value) watermark.Range {
		if t, err := watermark.Parse(watermark.KindTime, v.String()); err == nil && v.Kind() == watermark.KindText {
			v = t
		}
		if !v.Kind().Comparable(watermark.KindTime) {
			return watermark.Range{From: v, To: v}
		}
		return s.q.Grain(v, c, grain)
	}
	var whole []watermark.Range
	for _, r := range rows.Ranges {
		wide := watermark.Range{From: around(r.From).From, To: r.To}
		if end := around(r.To); end.From.Compare(r.To) != 0 {
			wide.To = end.To
		}
		if windowed && !s.onArrivals && (wide.From.Compare(r.From) != 0 || wide.To.Compare(r.To) != 0) {
			return rows, fault.New(fault.ErrModel, "Window: %v splits a %v, and the rest of it would be lost; use %v", r, grain, wide)
		}
		whole = append(whole, wide)
	}
	for _, p := range rows.Partitions {
		switch v := p.Values[0]; {
		case v.IsZero():
			rows.Nulls = new(watermark.IncludeNulls)
		case !around(v).From.Kind().Comparable(watermark.KindTime):
			return rows, fault.New(fault.ErrModel, "Select: %q is not a time, so it is in no %v", v, grain)
		default:
			whole = append(whole, around(v))
		}
	}
	rows.Ranges, rows.Partitions = watermark.Ranges{}.Add(whole...), nil
	return rows, nil
}

// leastWindow returns the least window on a column that holds v and that the model accepts.
func (s Selector) leastWindow(v watermark.Value, c dialect.Column) watermark.Range {
	grain := s.spec.Grain
	if grain == 0 && s.strategy.Grain != 0 && strings.EqualFold(s.strategy.Group[0], c.Name) {
		grain = s.strategy.Grain
	}
	window := watermark.Range{From: v}
	switch kind := v.Kind(); {
	case kind == watermark.KindDate:
		window = s.q.Grain(v, c, max(grain, watermark.Day))
	case kind == watermark.KindTime && s.spec.Grain != 0:
		t := v.Time().In(cmp.Or(s.spec.Location, time.UTC))
		window = watermark.Range{From: watermark.Time(grain.Floor(t)), To: watermark.Time(grain.Next(t))}
	case kind == watermark.KindTime && grain != 0:
		window = s.q.Grain(v, c, grain)
	case kind == watermark.KindTime:
		window.To = watermark.Time(v.Time().Add(time.Nanosecond))
	case kind == watermark.KindText:
		window.To = watermark.Text(v.String() + "\x01")
	default:
		// One more in the last digit that v has. If that fails, the end stays open.
		if n, ok := new(big.Rat).SetString(v.String()); ok {
			digits, _ := n.FloatPrec()
			step := new(big.Rat).SetFrac(big.NewInt(1), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(digits)), nil))
			window.To, _ = watermark.Parse(kind, n.Add(n, step).FloatString(digits))
		}
	}
	return window
}
