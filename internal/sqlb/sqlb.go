// Package sqlb builds SELECT statements and named CTEs. Expressions are text, and
// the dialect spells the clauses in which engines differ.
package sqlb

import (
	"strings"

	"github.com/incremental/incremental/dialect"
)

// Select is a query. A clause that is empty is left out.
type Select struct {
	With     []CTE
	Distinct bool
	Items    []string
	From     string   // a relation and its alias
	Joins    []string // whole JOIN clauses
	Where    []string // conditions, of which "" is ignored
	GroupBy  []string
	Having   []string
	OrderBy  []string
	Limit    int
}

// CTE is a query with a name, which later CTEs and the final SELECT may read.
type CTE struct {
	Name  string
	Query string
}

// lineWidth is the longest list of items that is written on one line.
const lineWidth = 100

// SQL returns the query in a dialect.
func (s Select) SQL(q dialect.SQL) string {
	var b strings.Builder
	for i, cte := range s.With {
		lead := "WITH "
		if i > 0 {
			lead = ",\n"
		}
		b.WriteString(lead + cte.Name + " AS " + dialect.Subquery(cte.Query))
	}
	if len(s.With) > 0 {
		b.WriteString("\n")
	}
	b.WriteString("SELECT")
	if s.Distinct {
		b.WriteString(" DISTINCT")
	}
	if items := strings.Join(s.Items, ", "); len(items) <= lineWidth {
		b.WriteString(" " + items)
	} else {
		b.WriteString("\n  " + strings.Join(s.Items, ",\n  "))
	}
	clause := func(keyword, separator string, parts ...string) {
		if text := strings.Join(parts, separator); text != "" {
			b.WriteString("\n" + keyword + text)
		}
	}
	clause("FROM ", "", s.From)
	clause("", "\n", s.Joins...)
	b.WriteString(dialect.Where(s.Where...))
	clause("GROUP BY ", ", ", s.GroupBy...)
	clause("HAVING ", " AND ", s.Having...)
	clause("ORDER BY ", ", ", s.OrderBy...)
	if s.Limit > 0 {
		clause("", "", q.Limit(s.Limit))
	}
	return b.String()
}

// Relation returns the query in parentheses, for a FROM clause.
func (s Select) Relation(q dialect.SQL) string { return dialect.Subquery(s.SQL(q)) }

// Bit turns a condition into 1 or 0, which every engine can store and sum.
func Bit(condition string) string { return "CASE WHEN " + condition + " THEN 1 ELSE 0 END" }

// CountIf counts the rows that meet a condition.
func CountIf(condition string) string { return "COUNT(CASE WHEN " + condition + " THEN 1 END)" }
