package validity

import (
	"fmt"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/measure"
	"github.com/incremental/incremental/internal/sqlb"
)

// The columns that the query adds to a row's key.
const (
	colFrom    = "_inc_from"
	colUntil   = "_inc_until"   // NULL for an open end
	colOpen    = "_inc_open"    // 1 for an open end
	colCurrent = "_inc_current" // 1 for a current row
	colBad     = "_inc_bad"     // 1 if an end has no place in any order
	colEmpty   = "_inc_empty"   // 1 if the window covers nothing

	colReach     = "_inc_reach"      // the latest end of the key's earlier windows
	colAfterOpen = "_inc_after_open" // 1 if one of those is open; NULL if there are none
	colCurrents  = "_inc_currents"   // how many of the key's rows are current
	colPlace     = "_inc_place"      // numbers the key's rows by their start

	colKind   = "_inc_kind"
	colTotal  = "_inc_total"  // how many flaws have the kind
	colNumber = "_inc_number" // numbers them
)

// query returns the first flaws of each kind. A window is compared with the
// furthest reach of all the earlier ones, since one long window may span many.
func (t table) query(limit int) string {
	q := t.q
	key := strings.Join(q.Keys("s", t.key), ", ")
	byStart := strings.Join([]string{sqlb.Bit(colFrom + " IS NOT NULL"), colFrom, colOpen, colUntil}, ", ")
	earlier := fmt.Sprintf("OVER (PARTITION BY %s, %s ORDER BY %s ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)", key, colEmpty, byStart)

	var with []sqlb.CTE
	add := func(name string, s sqlb.Select) {
		if s.From == "" {
			s.From, s.Items = with[len(with)-1].Name+" AS s", append([]string{"s.*"}, s.Items...)
		}
		with = append(with, sqlb.CTE{Name: name, Query: s.SQL(q.SQL)})
	}
	add("_inc_windows", sqlb.Select{From: q.Table(t.name) + " AS s", Items: append(q.Refs("s", t.key),
		t.ordered(t.from)+" AS "+colFrom,
		"CASE WHEN NOT ("+t.open+") THEN "+t.ordered(t.until)+" END AS "+colUntil,
		sqlb.Bit(t.open)+" AS "+colOpen,
		sqlb.Bit(t.current)+" AS "+colCurrent,
		sqlb.Bit(dialect.Or(q.Invalid(q.Ref("s", t.from), t.from), q.Invalid(q.Ref("s", t.until), t.until)))+" AS "+colBad,
	)})
	add("_inc_sized", sqlb.Select{Items: []string{sqlb.Bit(colUntil+" <= "+colFrom) + " AS " + colEmpty}})
	add("_inc_ordered", sqlb.Select{Items: []string{
		"MAX(" + colUntil + ") " + earlier + " AS " + colReach,
		"MAX(" + colOpen + ") " + earlier + " AS " + colAfterOpen,
		"SUM(" + colCurrent + ") OVER (PARTITION BY " + key + ") AS " + colCurrents,
		"ROW_NUMBER() OVER (PARTITION BY " + key + " ORDER BY " + byStart + ") AS " + colPlace,
	}})
	// Each row is looked at twice: for its window, and for its key.
	add("_inc_judged", sqlb.Select{Items: []string{kind() + " AS " + colKind}, Joins: []string{"CROSS JOIN (SELECT 1 AS n UNION ALL SELECT 2) AS pass"}})
	add("_inc_flaws", sqlb.Select{Where: []string{colKind + " IS NOT NULL"}, Items: []string{
		"COUNT(*) OVER (PARTITION BY " + colKind + ") AS " + colTotal,
		"ROW_NUMBER() OVER (PARTITION BY " + colKind + " ORDER BY " + key + ", " + colPlace + ") AS " + colNumber,
	}})
	return sqlb.Select{
		With: with,
		Items: append([]string{
			colKind, colTotal, q.Text(colFrom, t.from), q.Text(colUntil, t.until),
			"CASE WHEN " + colAfterOpen + " = 0 THEN " + q.Text(colReach, t.until) + " END",
		}, measure.KeyItems(q, t.key)...),
		From: "_inc_flaws AS s", Where: []string{fmt.Sprint(colNumber, " <= ", limit)}, OrderBy: []string{colKind, colNumber},
	}.SQL(q.SQL)
}

// kind returns the expression for a row's flaw, which is NULL if it has none.
func kind() string {
	var b strings.Builder
	when := func(condition, result string) { b.WriteString("\n    WHEN " + condition + " THEN " + result) }
	when("pass.n = 2", "CASE WHEN "+colPlace+" = 1 AND "+colCurrents+" > 1 THEN '"+SeveralCurrent+"' END")
	when(colBad+" = 1", "'"+unreadable+"'")
	when(colUntil+" < "+colFrom, "'"+Inverted+"'")
	when(colEmpty+" = 1 OR "+colAfterOpen+" IS NULL", "NULL")
	when(colAfterOpen+" = 1 OR "+colFrom+" IS NULL OR "+colReach+" > "+colFrom, "'"+Overlap+"'")
	when(colReach+" < "+colFrom, "'"+Gap+"'")
	return "CASE" + b.String() + "\n  END"
}
