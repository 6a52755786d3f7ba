package hostsql

import (
	"fmt"

	"github.com/incremental/incremental/dialect"
)

// Respell returns the statement that gives each time in a column of a work
// table the spelling that the other tables, or else its own rows, have for that
// instant. Keys can then be compared as text, through an index. It is "" unless
// the engine keeps times as text and c is a time.
func (q SQL) Respell(work dialect.Table, c dialect.Column, others ...dialect.Table) string {
	if !q.Traits.Dynamic || !q.Type(c).Class.Temporal() {
		return ""
	}
	column, table := q.Ref("", c), q.Table(work)
	day := func(extreme, shift string) string {
		return fmt.Sprintf("(SELECT date(%s(substr(%s, 1, 10)), '%s days') FROM %s)", extreme, column, shift, table)
	}
	spellings := fmt.Sprintf("SELECT DISTINCT %s AS spelling, 1 AS new FROM %s", column, table)
	for _, t := range others {
		spellings += fmt.Sprintf("\nUNION ALL SELECT DISTINCT %[1]s, 0 FROM %[2]s WHERE %[1]s >= COALESCE(%[3]s, '0-') AND %[1]s < COALESCE(%[4]s, 'a')",
			column, q.Table(t), day("MIN", "-2"), day("MAX", "+3"))
	}
	// With MIN, SQLite takes the bare column from the row that has the minimum.
	return fmt.Sprintf("UPDATE %s AS s SET %s = m.spelling\nFROM (SELECT %s AS instant, spelling, MIN(new || spelling) FROM %s GROUP BY 1) AS m\nWHERE m.instant = %s",
		table, column, q.Order("spelling", c), dialect.Subquery(spellings), q.Order(q.Ref("s", c), c))
}
