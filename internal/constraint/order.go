package constraint

import (
	"cmp"
	"slices"

	"github.com/incremental/incremental/dialect"
)

// action is what becomes of a row. Within one wave, the statements run in this order.
type action int

const (
	deleting action = iota
	updating
	inserting
)

// row is a row that changes, by its number in the work tables.
type row struct {
	n      int64
	action action
}

// dependency says that one row must be written before another.
type dependency struct {
	first, then row

	// unique names the constraint whose value first gives up and then takes. If it is
	// "", child refers to the other row through a foreign key.
	unique string
	child  row

	together bool // one statement may write both, if it is the same action
}

// Order says when each row is written. The zero Order writes all in one wave.
type Order struct {
	waves    map[row]int     // of the rows that wait; any other is in wave 0
	detached []row           // whose references are withheld until the end
	steady   dialect.Columns // that no update changes, and so none writes
	cycle    string          // a unique constraint whose values go round in a circle
}

// order puts rows in as few waves as their dependencies allow.
//
// A circle that passes through a foreign key is broken there: the child lets go of its
// parent first, and takes hold of its new one last. A circle of unique values is written
// in one wave, which succeeds only if the engine defers that constraint.
func order(dependencies []dependency) Order {
	var o Order
	component := components(dependencies)
	inCircle := func(d dependency) bool { return component[d.first] == component[d.then] }
	blocked := map[int]bool{}
	for _, d := range dependencies {
		if inCircle(d) && (d.first.action != d.then.action || !d.together) {
			blocked[component[d.first]] = true
		}
	}
	detached := map[row]bool{}
	for _, d := range dependencies {
		if d.unique == "" && inCircle(d) && blocked[component[d.first]] && !detached[d.child] {
			detached[d.child], o.detached = true, append(o.detached, d.child)
		}
	}
	if len(detached) > 0 {
		dependencies = slices.DeleteFunc(slices.Clone(dependencies), func(d dependency) bool { return d.unique == "" && detached[d.child] })
		component = components(dependencies)
	}

	// Taken in the order of their first rows' components, a wave is final before it is read.
	dependencies = slices.SortedStableFunc(slices.Values(dependencies), func(a, b dependency) int { return component[a.first] - component[b.first] })
	waves := map[int]int{}
	for _, d := range dependencies {
		if inCircle(d) {
			o.cycle = cmp.Or(o.cycle, d.unique)
			continue
		}
		wave := waves[component[d.first]]
		if d.first.action > d.then.action || d.first.action == d.then.action && !d.together {
			wave++
		}
		waves[component[d.then]] = max(waves[component[d.then]], wave)
	}
	o.waves = map[row]int{}
	for r, c := range component {
		if waves[c] > 0 {
			o.waves[r] = waves[c]
		}
	}
	return o
}

// components numbers the strongly connected components of the rows, so that no row
// depends on one with a greater number. It is Tarjan's algorithm.
func components(dependencies []dependency) map[row]int {
	waitsFor := map[row][]row{}
	for _, d := range dependencies {
		waitsFor[d.then] = append(waitsFor[d.then], d.first)
	}
	component, visited := map[row]int{}, map[row]int{}
	var stack []row
	var visit func(r row) (low int)
	visit = func(r row) int {
		low, depth := len(visited)+1, len(stack)
		visited[r], stack = low, append(stack, r)
		for _, other := range waitsFor[r] {
			if visited[other] == 0 {
				low = min(low, visit(other))
			} else if component[other] == 0 {
				low = min(low, visited[other])
			}
		}
		if low == visited[r] {
			number := len(component) + 1
			for _, member := range stack[depth:] {
				component[member] = number
			}
			stack = stack[:depth]
		}
		return low
	}
	for _, d := range dependencies {
		if visited[d.then] == 0 {
			visit(d.then)
		}
	}
	return component
}
