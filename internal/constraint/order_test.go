package constraint

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// statement numbers the statement that writes a row, in the order in which they run.
func statement(o Order, r row) int { return 3*o.waves[r] + int(r.action) }

func TestOrderMeetsEveryDependencyOutsideACircle(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var rows []row
		for _, n := range random.Perm(12) {
			rows = append(rows, row{int64(n), action(random.IntN(3))})
		}
		var dependencies []dependency
		for range 20 {
			then := 1 + random.IntN(len(rows)-1)
			dependencies = append(dependencies, dependency{first: rows[random.IntN(then)], then: rows[then], child: rows[then], together: random.IntN(2) == 0})
		}

		o := order(dependencies)
		if len(o.detached) > 0 || o.cycle != "" {
			t.Errorf("seed %d: detached %v and found the cycle %q, though there is no circle", seed, o.detached, o.cycle)
		}
		for _, d := range dependencies {
			if first, then := statement(o, d.first), statement(o, d.then); first > then || first == then && !d.together {
				t.Errorf("seed %d: %+v is written by statements %d and %d", seed, d, first, then)
			}
		}
	}
}

func TestOrderBreaksACircleAtItsForeignKey(t *testing.T) {
	// The child takes the value of the parent that it leaves.
	parent, child := row{-1, deleting}, row{1, updating}
	o := order([]dependency{{first: parent, then: child, unique: "desk"}, {first: child, then: parent, child: child}})
	if !slices.Equal(o.detached, []row{child}) || o.cycle != "" || statement(o, parent) >= statement(o, child) {
		t.Errorf("order = %+v, want the child detached, and written after the parent", o)
	}
}

func TestOrderNamesACircleOfUniqueValues(t *testing.T) {
	a, b := row{1, updating}, row{2, updating}
	o := order([]dependency{{first: a, then: b, unique: "desk"}, {first: b, then: a, unique: "desk"}})
	if o.cycle != "desk" || statement(o, a) != statement(o, b) {
		t.Errorf("order = %+v, want both rows in one statement, and the cycle desk", o)
	}
}
