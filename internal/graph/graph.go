// Package graph orders tasks by what they depend on, and runs them side by side.
package graph

import (
	"slices"

	"github.com/incremental/incremental/internal/panics"
)

// Graph has, for each node, those that it depends on.
type Graph [][]int

// Sorted returns the nodes, each after those that it depends on and otherwise in their own
// order. If there is no such order, it returns a cycle, whose first node is its last too.
func (g Graph) Sorted() (order, cycle []int) {
	done, open := make([]bool, len(g)), make([]bool, len(g))
	var path []int
	var visit func(n int) bool
	visit = func(n int) bool {
		switch {
		case done[n]:
			return true
		case open[n]:
			cycle = slices.Concat(path[slices.Index(path, n):], []int{n})
			return false
		}
		open[n], path = true, append(path, n)
		for _, needed := range g[n] {
			if !visit(needed) {
				return false
			}
		}
		done[n], path, order = true, path[:len(path)-1], append(order, n)
		return true
	}
	for n := range g {
		if !visit(n) {
			return nil, cycle
		}
	}
	return order, nil
}

// Run does each node's task once those that it depends on have succeeded, and at most limit
// at a time. A node that depends on one that did not is given to skip instead, with the node
// whose task failed. The graph must have no cycle.
//
// After a panic no task is started, and the panic goes on once the others have ended.
func (g Graph) Run(limit int, task func(n int) (ok bool), skip func(n, failed int)) {
	const none = -1
	type result struct {
		node         int
		ok, returned bool
	}
	waitsFor, dependents, failed := make([]int, len(g)), make([][]int, len(g)), slices.Repeat([]int{none}, len(g))
	var ready []int
	for n, needs := range g {
		if waitsFor[n] = len(needs); len(needs) == 0 {
			ready = append(ready, n)
		}
		for _, needed := range needs {
			dependents[needed] = append(dependents[needed], n)
		}
	}
	finish := func(n int) {
		for _, d := range dependents[n] {
			if failed[d] == none {
				failed[d] = failed[n]
			}
			if waitsFor[d]--; waitsFor[d] == 0 {
				ready = append(ready, d)
			}
		}
	}

	var relay panics.Relay
	defer relay.Resume()
	results, running, stopped := make(chan result), 0, false
	for running > 0 || len(ready) > 0 && !stopped {
		if stopped || len(ready) == 0 || running == limit {
			r := <-results
			if running, stopped = running-1, stopped || !r.returned; !r.ok {
				failed[r.node] = r.node
			}
			finish(r.node)
			continue
		}
		n := ready[0]
		if ready = ready[1:]; failed[n] != none {
			skip(n, failed[n])
			finish(n)
			continue
		}
		running++
		go func() {
			r := result{node: n}
			defer func() { results <- r }()
			defer relay.Catch()
			r.ok = task(n)
			r.returned = true
		}()
	}
}
