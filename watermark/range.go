package watermark

import (
	"errors"
	"fmt"
	"slices"
)

// Range is the values from From, inclusive, up to To, exclusive. A zero end is
// open, so the zero Range holds every value.
type Range struct {
	From Value `json:"from"`
	To   Value `json:"to"`
}

// IsZero reports whether r is open at both ends.
func (r Range) IsZero() bool { return r == Range{} }

// Contains reports whether v lies in r. No range contains the zero Value.
func (r Range) Contains(v Value) bool {
	return !v.IsZero() && r.From.Compare(v) <= 0 && (r.To.IsZero() || v.Compare(r.To) < 0)
}

// Validate reports whether r is a usable range: not empty, with ends of
// comparable kinds.
func (r Range) Validate() error {
	switch {
	case r.From.IsZero() || r.To.IsZero():
	case !r.From.kind.Comparable(r.To.kind):
		return fmt.Errorf("%v has a start of kind %s and an end of kind %s", r, r.From.kind, r.To.kind)
	case r.empty():
		return fmt.Errorf("%v is empty: the end is exclusive and must be after the start", r)
	}
	return errors.Join(r.From.Validate(), r.To.Validate())
}

func (r Range) empty() bool { return !r.To.IsZero() && r.From.Compare(r.To) >= 0 }

// String returns r as, for example, "[10, 20)" or "[10, …)".
func (r Range) String() string {
	end := func(v Value) string {
		if v.IsZero() {
			return "…"
		}
		return v.String()
	}
	return "[" + end(r.From) + ", " + end(r.To) + ")"
}

// Ranges is a set of values, held as sorted ranges that do not touch.
type Ranges []Range

// Add returns the union of s and more.
func (s Ranges) Add(more ...Range) Ranges {
	all := slices.DeleteFunc(slices.Concat(s, more), Range.empty)
	slices.SortFunc(all, func(a, b Range) int { return a.From.Compare(b.From) })
	var union Ranges
	for _, r := range all {
		last := len(union) - 1
		switch {
		case last < 0 || !union[last].To.IsZero() && union[last].To.Compare(r.From) < 0:
			union = append(union, r)
		case r.To.IsZero() || !union[last].To.IsZero() && union[last].To.Compare(r.To) < 0:
			union[last].To = r.To
		}
	}
	return union
}

// Remove returns s without the values in the given ranges.
func (s Ranges) Remove(cuts ...Range) Ranges {
	cuts = Ranges{}.Add(cuts...)
	var rest Ranges
next:
	for _, r := range s.Add() {
		for ; len(cuts) > 0; cuts = cuts[1:] {
			cut := cuts[0]
			if r.From.Compare(cut.From) < 0 {
				if !r.Contains(cut.From) {
					break
				}
				rest = append(rest, Range{r.From, cut.From})
			}
			if r.Contains(cut.To) {
				r.From = cut.To
			} else if cut.To.IsZero() || cut.To.Compare(r.From) > 0 {
				continue next // the cut reaches past r, perhaps into the next range
			}
		}
		rest = append(rest, r)
	}
	return rest
}
