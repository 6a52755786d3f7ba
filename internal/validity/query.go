package validity

import (
	"fmt"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/measure"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/internal/workcol"
)

// The columns that the query adds to a row's key.
const (
	colFrom    workcol.Name = workcol.Prefix + "from"
	colUntil   workcol.Name = workcol.Prefix + "until"   // NULL for an open end
	colOpen    workcol.Name = workcol.Prefix + "open"    // 1 for an open end
	colCurrent workcol.Name = workcol.Prefix + "current" // 1 for a current row
	colBad     workcol.Name = workcol.Prefix + "bad"     // 1 if an end has no place in any order
	colEmpty   workcol.Name = workcol.Prefix + "empty"   // 1 if the window covers nothing

	colReach     workcol.Name = workcol.Prefix + "reach"      // the latest end of the key's earlier windows
	colAfterOpen workcol.Name = workcol.Prefix + "after_open" // 1 if one of those is open; NULL if there are none
	colCurrents  workcol.Name = workcol.Prefix + "currents"   // how many of the key's rows are current
	colPlace     workcol.Name = workcol.Prefix + "place"      // numbers the key's rows by their start

	colKind   workcol.Name = workcol.Prefix + "kind"
	colTotal  workcol.Name = workcol.Prefix + "total"  // how many flaws have the kind
	colNumber workcol.Name = workcol.Prefix + "number" // numbers them
)

// query returns the first flaws of each kind. A window is compared with the
// furthest reach of all the earlier ones, since one long window may span many.
func (t table) query(limit int) string {
	q, with := t.q, sqlb.NewWith(t.q.SQL)
	key, byKind := q.Keys("s", t.key), []string{colKind.Ref()}
	byStart := []string{sqlb.Bit(colFrom.Ref() + " IS NOT NULL"), colFrom.Ref(), colOpen.Ref(), colUntil.Ref()}
	earlier := fmt.Sprintf("OVER (PARTITION BY %s, %s ORDER BY %s ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)",
		strings.Join(key, ", "), colEmpty.Ref(), strings.Join(byStart, ", "))

	windows := with.Add("windows", sqlb.Select{From: q.Table(t.name) + " AS s", Items: append(q.Refs("s", t.key),
		colFrom.As(t.ordered(t.from)),
		colUntil.As(sqlb.OnlyIf(sqlb.Not(t.open), t.ordered(t.until))),
		colOpen.As(sqlb.Bit(t.open)),
		colCurrent.As(sqlb.Bit(t.current)),
		colBad.As(sqlb.Bit(dialect.Or(q.Invalid(q.Ref("s", t.from), t.from), q.Invalid(q.Ref("s", t.until), t.until)))),
	)})
	sized := with.Add("sized", sqlb.Extend(windows, colEmpty.As(sqlb.Bit(colUntil.Ref()+" <= "+colFrom.Ref()))))
	ordered := with.Add("ordered", sqlb.Extend(sized,
		colReach.As("MAX("+colUntil.Ref()+") "+earlier),
		colAfterOpen.As("MAX("+colOpen.Ref()+") "+earlier),
		colCurrents.As(sqlb.Over("SUM("+colCurrent.Ref()+")", key)),
		colPlace.As(sqlb.Over("ROW_NUMBER()", key, byStart...)),
	))
	judged := sqlb.Extend(ordered).Commented("Look at each row twice: for its window, and for its key.")
	judged.Joins, judged.Cases = []string{"CROSS JOIN (SELECT 1 AS n UNION ALL SELECT 2) AS pass"}, []sqlb.Case{kind()}
	flaws := sqlb.Extend(with.Add("judged", judged),
		colTotal.As(sqlb.Over("COUNT(*)", byKind)),
		colNumber.As(sqlb.Over("ROW_NUMBER()", byKind, append(key, colPlace.Ref())...)),
	)
	flaws.Where = []string{colKind.Ref() + " IS NOT NULL"}
	return with.Query(sqlb.Select{
		Items: append([]string{
			colKind.Ref(), colTotal.Ref(), q.Text(colFrom.Ref(), t.from), q.Text(colUntil.Ref(), t.until),
			sqlb.OnlyIf(colAfterOpen.Is(0), q.Text(colReach.Ref(), t.until)),
		}, measure.KeyItems(q, t.key)...),
		From:    with.Add("flaws", flaws) + " AS s",
		Where:   []string{fmt.Sprint(colNumber.Ref(), " <= ", limit)},
		OrderBy: []string{colKind.Ref(), colNumber.Ref()},
	})
}

// kind returns the column with a row's flaw, which is NULL if it has none.
func kind() sqlb.Case {
	c, from, until, reach := sqlb.Case{Name: colKind.String(), Else: "NULL"}, colFrom.Ref(), colUntil.Ref(), colReach.Ref()
	c.When(sqlb.OnlyIf(dialect.And(colPlace.Is(1), colCurrents.Ref()+" > 1"), "'"+SeveralCurrent+"'"), "pass.n = 2")
	c.When("'"+unreadable+"'", colBad.Is(1))
	c.When("'"+Inverted+"'", until+" < "+from)
	c.When("NULL", dialect.Or(colEmpty.Is(1), colAfterOpen.Ref()+" IS NULL"))
	c.When("'"+Overlap+"'", dialect.Or(colAfterOpen.Is(1), from+" IS NULL", reach+" > "+from))
	c.When("'"+Gap+"'", reach+" < "+from)
	return c
}
