package incrementaltest_test

import (
	"strings"
	"testing"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/incrementaltest"
	"github.com/incremental/incremental/strategy"
)

type line struct {
	ID      int  `db:"id"`
	Product *int `db:"product"`
}

type product struct {
	ID       int    `db:"id"`
	Category string `db:"category"`
}

type recall struct {
	Product *int `db:"product"`
}

var lines, products, recalls = incremental.Table{Name: "lines"}, incremental.Table{Name: "products"}, incremental.Table{Name: "recalls"}

func shopInputs() []incrementaltest.Input {
	return []incrementaltest.Input{
		incrementaltest.InputOf(lines, []line{{1, new(1)}, {1, new(2)}, {2, new(1)}, {3, nil}}, "id"),
		incrementaltest.InputOf(products, []product{{1, "toys"}, {1, "books"}, {2, "toys"}}, "id"),
		incrementaltest.InputOf(recalls, []recall{{new(1)}, {nil}}),
	}
}

// ofLines returns a follower with a row for each of some lines.
func ofLines(query string, other incremental.Input) incremental.Model {
	return incremental.Model{
		Target: target, Source: incremental.Query(query), Strategy: strategy.Merge{Key: id, DeleteMissing: true},
		Follow: []incremental.Input{{Table: lines, On: id}, other},
	}
}

func categorized(productColumn string) incremental.Model {
	return ofLines("SELECT l.id, "+productColumn+" AS product, p.category FROM lines AS l LEFT JOIN products AS p ON p.id = l.product",
		incremental.Input{Table: products, On: id, As: []string{"product"}})
}

func notRecalled(condition string) incremental.Model {
	return ofLines("SELECT id, product FROM lines AS l WHERE "+condition, incremental.Input{Table: recalls, On: []string{"product"}})
}

func sizes(on string) incremental.Model {
	return incremental.Model{
		Target:   incremental.Table{Name: "sizes"},
		Source:   incremental.Query("SELECT category, MIN(product) AS product, COUNT(*) AS n FROM target GROUP BY category"),
		Strategy: strategy.Merge{Key: []string{"category"}, NullSafe: true, DeleteMissing: true},
		Follow:   []incremental.Input{{Table: target, On: []string{on}}},
	}
}

func follows(t *testing.T, inputs []incrementaltest.Input, followers ...incremental.Model) func(testing.TB) {
	db := open(t)
	return func(t testing.TB) { incrementaltest.Follows(t, db, config, followers, inputs...) }
}

func TestFollowsPassesSoundFollowers(t *testing.T) {
	db := open(t)
	kept := notRecalled("NOT EXISTS (SELECT 1 FROM recalls AS r WHERE r.product = l.product)")
	kept.Target.Name = "kept"
	incrementaltest.Follows(t, db, config, []incremental.Model{sizes("category"), categorized("l.product"), kept}, shopInputs()...)
	if n := scalar(t, db, `SELECT (SELECT COUNT(*) FROM lines) + (SELECT COUNT(*) FROM sizes)`); n != "0" {
		t.Errorf("%s rows were left", n)
	}
}

func TestFollowsCatchesNotIn(t *testing.T) {
	said := fails(t, follows(t, shopInputs(), notRecalled("product NOT IN (SELECT product FROM recalls)")), "target differs from a rebuild", "put in recalls")
	if strings.Count(said, "  batch ") > 3 || !strings.Contains(said, "product=NULL") {
		t.Errorf("a line and a recall that comes or goes, one with a NULL, would show it:\n%s", said)
	}
}

func TestFollowsCatchesAsFromTheNullableSide(t *testing.T) {
	said := fails(t, follows(t, shopInputs(), categorized("p.id")), "target differs from a rebuild", "products: id=")
	if n := strings.Count(said, "  batch "); n > 3 {
		t.Errorf("a line and a product that comes or goes would show it:\n%s", said)
	}
}

func TestFollowsBlamesTheFollowerAtFault(t *testing.T) {
	fails(t, follows(t, shopInputs(), categorized("l.product"), sizes("product")), "sizes differs from a rebuild")
}

func TestFollowsRefusesWhatWouldShowNothing(t *testing.T) {
	sound := categorized("l.product")
	fails(t, follows(t, nil, sound), "nothing would be checked")
	fails(t, follows(t, shopInputs()), "nothing would be checked")
	fails(t, follows(t, shopInputs(), markedOn("arrival", latest)), "has no Follow")
	fails(t, follows(t, shopInputs()[:1], sound), "fails to load", "products is not a table that a run has loaded")
	fails(t, follows(t, shopInputs()[2:], incremental.Model{
		Target: target, Source: incremental.Query("SELECT product AS id FROM recalls WHERE product > 1"), Strategy: sound.Strategy, Follow: []incremental.Input{{Table: recalls}},
	}), "nothing was compared")
	fails(t, follows(t, []incrementaltest.Input{incrementaltest.InputOf(lines, []line{{}}, "nope")}, sound), "the key (nope)")
	fails(t, follows(t, []incrementaltest.Input{incrementaltest.InputOf(lines, []int{1})}, sound), "the input lines")

	db := open(t)
	incrementaltest.Seed(t, db, sqlite, lines, []line{{ID: 1}})
	fails(t, func(t testing.TB) {
		incrementaltest.Follows(t, db, config, []incremental.Model{sound}, shopInputs()...)
	}, "would be lost")
	incrementaltest.Equal(t, db, sqlite, lines, []line{{ID: 1}})
}
