package graph_test

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/incremental/incremental/internal/graph"
)

func TestSortedPutsEachNodeAfterItsNeeds(t *testing.T) {
	for name, c := range map[string]struct {
		graph        graph.Graph
		order, cycle []int
	}{
		"Apart":   {graph: graph.Graph{nil, nil}, order: []int{0, 1}},
		"Diamond": {graph: graph.Graph{{1, 2}, {3}, {3, 3}, nil}, order: []int{3, 1, 2, 0}},
		"Cycle":   {graph: graph.Graph{{1}, {2}, {3}, {1}}, cycle: []int{1, 2, 3, 1}},
		"Itself":  {graph: graph.Graph{{0}}, cycle: []int{0, 0}},
	} {
		if order, cycle := c.graph.Sorted(); !slices.Equal(order, c.order) || !slices.Equal(cycle, c.cycle) {
			t.Errorf("%s: got the order %v and the cycle %v, want %v and %v", name, order, cycle, c.order, c.cycle)
		}
	}
}

func TestRunFillsItsLimitAndKeepsTheOrder(t *testing.T) {
	g := graph.Graph{nil, nil, nil, {0, 1}, {2, 3}}
	for limit, want := range map[int][]int{1: {0, 1, 2, 3, 4}, 2: {0, 0, 1, 1, 2}, 9: {0, 0, 0, 1, 2}} {
		synctest.Test(t, func(t *testing.T) {
			start, started := time.Now(), make([]int, len(g))
			g.Run(limit, func(n int) bool {
				started[n] = int(time.Since(start) / time.Second)
				time.Sleep(time.Second)
				return true
			}, nil)
			if !slices.Equal(started, want) {
				t.Errorf("with a limit of %d, the tasks started after %v seconds, want %v", limit, started, want)
			}
		})
	}
}

func TestRunSkipsOnlyWhatDependsOnAFailure(t *testing.T) {
	g := graph.Graph{nil, nil, {0, 1}, {2}, {0}}
	got := make([]string, len(g))
	g.Run(2, func(n int) bool {
		got[n] = "ran"
		return n != 1
	}, func(n, failed int) { got[n] = fmt.Sprint("skipped for ", failed) })
	if diff := cmp.Diff([]string{"ran", "ran", "skipped for 1", "skipped for 1", "ran"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRunPassesAPanicOnOnceTheOthersHaveEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended := make([]bool, 3)
		defer func() {
			if value := recover(); value != "boom" || !slices.Equal(ended, []bool{false, true, false}) {
				t.Errorf("recovered %v, and the tasks that ended are %v", value, ended)
			}
		}()
		graph.Graph{nil, nil, nil}.Run(2, func(n int) bool {
			if n == 0 {
				panic("boom")
			}
			time.Sleep(time.Second)
			ended[n] = true
			return true
		}, nil)
	})
}
