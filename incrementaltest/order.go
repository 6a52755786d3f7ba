package incrementaltest

import (
	"math/rand/v2"
	"slices"
)

// order is one way for rows to arrive: batches of their indexes.
type order [][]int

// orders returns up to limit different orders of n rows, the same on every call:
// one row at a time, forwards and backwards, and then random ones.
func orders(n, limit int) []order {
	indexes := make([]int, n)
	for i := range indexes {
		indexes[i] = i
	}
	var all []order
	add := func(cut func() bool) {
		var o order
		for _, i := range indexes {
			if len(o) == 0 || cut() {
				o = append(o, nil)
			}
			o[len(o)-1] = append(o[len(o)-1], i)
		}
		if len(all) < limit && !slices.ContainsFunc(all, func(p order) bool { return slices.EqualFunc(o, p, slices.Equal) }) {
			all = append(all, o)
		}
	}
	always := func() bool { return true }
	add(always)
	slices.Reverse(indexes)
	add(always)

	random := rand.New(rand.NewPCG(1, uint64(n)))
	// Few rows have few orders, so most draws may be repeats.
	for draws := 0; len(all) < limit && draws/100 < limit; draws++ {
		random.Shuffle(n, func(i, j int) { indexes[i], indexes[j] = indexes[j], indexes[i] })
		share := random.Float64()
		add(func() bool { return random.Float64() < share })
	}
	return all
}

// smaller returns the orders that have fewer rows or fewer batches than o, and
// are otherwise the same. Those that drop the most come first.
func (o order) smaller() (all []order) {
	rows := slices.Concat(o...)
	for size := len(rows) / 2; size > 0; size /= 2 {
		for dropped := range slices.Chunk(rows, size) {
			all = append(all, o.without(dropped))
		}
	}
	for i := 1; i < len(o); i++ {
		all = append(all, slices.Concat(o[:i-1], order{slices.Concat(o[i-1], o[i])}, o[i+1:]))
	}
	return all
}

func (o order) without(dropped []int) (rest order) {
	for _, batch := range o {
		if batch = slices.DeleteFunc(slices.Clone(batch), func(i int) bool { return slices.Contains(dropped, i) }); len(batch) > 0 {
			rest = append(rest, batch)
		}
	}
	return rest
}

// shrink returns a part of o that still breaks, and that stops doing so if it
// loses any row or if two of its batches are joined.
func (o order) shrink(breaks func(order) bool) order {
	for {
		smaller := o.smaller()
		i := slices.IndexFunc(smaller, breaks)
		if i < 0 {
			return o
		}
		o = smaller[i]
	}
}
