package watermark_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/incremental/incremental/watermark"
)

func TestRangesBehaveAsASet(t *testing.T) {
	// The model is a bit for each of 0 to 13. An end of 0 stands for an open one.
	const size = 14
	end := func(n int64) watermark.Value {
		if n == 0 {
			return watermark.Value{}
		}
		return watermark.Int(n)
	}
	spans := rapid.SliceOfN(rapid.SliceOfN(rapid.Int64Range(0, size-1), 2, 2), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		var set watermark.Ranges
		var model [size]bool
		for range 8 {
			add := rapid.Bool().Draw(t, "add")
			var operands []watermark.Range
			for _, span := range spans.Draw(t, "spans") {
				operands = append(operands, watermark.Range{From: end(span[0]), To: end(span[1])})
				for n := span[0]; n < size && (n < span[1] || span[1] == 0); n++ {
					model[n] = add
				}
			}
			old, before := set, slices.Clone(set)
			if add {
				set = set.Add(operands...)
			} else {
				set = set.Remove(operands...)
			}

			var want watermark.Ranges
			for n := range int64(size) {
				if model[n] {
					if n == 0 || !model[n-1] {
						want = append(want, watermark.Range{From: end(n)})
					}
					want[len(want)-1].To = end((n + 1) % size)
				}
				if got := slices.ContainsFunc(set, func(r watermark.Range) bool { return r.Contains(watermark.Int(n)) }); got != model[n] {
					t.Fatalf("%v holds %d: %t", set, n, got)
				}
			}
			if !slices.Equal(set, want) || !slices.Equal(old, before) {
				t.Fatalf("got %v, want %v; the receiver was %v and is %v", set, want, before, old)
			}
		}
	})
}

func TestUnusableRangesAreRefused(t *testing.T) {
	one := watermark.Int(1)
	for want, r := range map[string]watermark.Range{
		"the end is exclusive": {From: one, To: one},
		"[2, 1) is empty":      {From: watermark.Int(2), To: one},
		"end of kind text":     {From: one, To: watermark.Text("2")},
		"year 10000":           {To: watermark.Date(10000, 1, 1)},
	} {
		wantError(t, r.Validate(), want)
	}
	for _, r := range []watermark.Range{{}, {From: one}, {To: one}, {From: one, To: decimal("1.5")}} {
		if err := r.Validate(); err != nil || r.Contains(watermark.Value{}) {
			t.Errorf("%v: %v, or it holds NULL", r, err)
		}
	}
}
