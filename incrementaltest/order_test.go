package incrementaltest

import (
	"fmt"
	"slices"
	"testing"
)

func TestOrdersAreDistinctCompleteAndRepeatable(t *testing.T) {
	for n, want := range map[int]int{1: 1, 2: 4, 3: 24, 4: 30, 50: 30} {
		all, seen := orders(n, 30), map[string]bool{}
		for _, o := range all {
			seen[fmt.Sprint(o)] = true
			if rows := slices.Concat(o...); len(rows) != n || len(slices.Compact(slices.Sorted(slices.Values(rows)))) != n {
				t.Errorf("%v does not have each of %d rows once", o, n)
			}
		}
		if len(all) != want || len(seen) != want {
			t.Errorf("%d rows have %d orders, %d of them distinct; want %d", n, len(all), len(seen), want)
		}
		if fmt.Sprint(all) != fmt.Sprint(orders(n, 30)) {
			t.Errorf("the orders of %d rows vary", n)
		}
	}
}

func TestShrinkKeepsOnlyWhatBreaks(t *testing.T) {
	batchOf := func(o order, row int) int {
		return slices.IndexFunc(o, func(batch []int) bool { return slices.Contains(batch, row) })
	}
	got := order{{5, 0}, {7, 1}, {2}, {6, 4}, {3}}.shrink(func(o order) bool {
		return batchOf(o, 7) >= 0 && batchOf(o, 2) >= 0 && batchOf(o, 2) < batchOf(o, 3)
	})
	if fmt.Sprint(got) != "[[7 2] [3]]" {
		t.Errorf("got %v", got)
	}
}
