package main

import (
	"fmt"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/strategy"
)

// partial compares the standard merge with one that has three partial columns. Its updates give
// them all, or leave them all out.
func (b *bench) partial() {
	x := b.postgres()
	defer x.close()
	o := x.orders("changes", 200*b.unit, b.unit).create(true)
	o.targets("whole", "given", "sparse")
	withPartial := func(target string) incremental.Model {
		m := o.model(target)
		merge := m.Strategy.(strategy.Merge)
		merge.Partial.Columns = []string{"customer", "status", "total"}
		m.Strategy = merge
		return m
	}
	sparse := withPartial("sparse")
	sparse.Source = incremental.Query(fmt.Sprintf(`SELECT id, CASE WHEN id >= %[1]d THEN customer END AS customer,
		CASE WHEN id >= %[1]d THEN status END::varchar(12) AS status, CASE WHEN id >= %[1]d THEN total END::numeric(12,2) AS total, updated_at, seq
		FROM (SELECT * FROM changes) AS c`, o.rows))

	t := b.longer(2).race(o.next, x.load(o.model("whole")), x.load(withPartial("given")), x.load(sparse))
	x.same("whole", "given")
	if n := x.count("SELECT COUNT(*) FROM sparse JOIN whole USING (id, seq) WHERE sparse.total IS NOT NULL"); n != x.count("SELECT COUNT(*) FROM whole") {
		failf("only %d rows have kept their partial columns", n)
	}
	report("The standard merge, with `Partial` on three columns", "the same without", t[1], t[0], 2)
	report("The same, where each update leaves all three out", "the same without", t[2], t[0], 2)
}
