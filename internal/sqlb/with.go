package sqlb

import (
	"regexp"
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/workcol"
)

// CTE is a query with a name, which later CTEs and the final SELECT may read.
type CTE struct {
	Name  string
	Query string
}

// With collects the CTEs of one query.
//
// Use that query as a whole statement, or as the query of CREATE TABLE AS or of
// INSERT: every engine takes a WITH there. Do not make a relation of it.
//
// Read each CTE once. Trino and Spark evaluate a CTE at each use, PostgreSQL
// materializes one that is used twice, and MySQL cannot open a temporary table
// twice in one query.
type With struct {
	q    dialect.SQL
	ctes []CTE
}

// NewWith returns a With that has no CTEs yet.
func NewWith(q dialect.SQL) *With { return &With{q: q} }

// Add names a query, and returns the relation by which a later query reads it.
//
// That is the name with the reserved prefix, so that it cannot hide a table from a
// user's SQL. But if the query holds a WITH, as a user's SQL may, and the engine
// allows none inside a CTE, the relation is the query itself in parentheses.
func (w *With) Add(name string, s Select) string {
	if !w.q.Traits.NestedWith && holdsWith(s.Commented("").SQL(w.q)) {
		return s.Relation(w.q)
	}
	name = workcol.Prefix + name
	w.ctes = append(w.ctes, CTE{Name: name, Query: indented(s.lines(w.q))})
	return name
}

// Query returns the text of s, after the CTEs that were added.
func (w *With) Query(s Select) string {
	s.With = slices.Concat(w.ctes, s.With)
	return s.SQL(w.q)
}

// withKeyword matches WITH, and captures the rest of a type's name if it is in one.
var withKeyword = regexp.MustCompile(`(?i)\bWITH\b(\s+TIME\s+ZONE\b)?`)

// holdsWith reports whether a query may have a WITH clause. The word also counts
// inside a literal or a comment, which only makes the SQL less readable.
func holdsWith(query string) bool {
	return slices.ContainsFunc(withKeyword.FindAllStringSubmatch(query, -1), func(match []string) bool { return match[1] == "" })
}

func withLines(ctes []CTE) []string {
	lines := make([]string, len(ctes))
	for i, cte := range ctes {
		lines[i] = cte.Name + " AS " + dialect.Subquery(cte.Query)
		if i == 0 {
			lines[i] = "WITH " + lines[i]
		}
		if i < len(ctes)-1 {
			lines[i] += ","
		}
	}
	return lines
}
