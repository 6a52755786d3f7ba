// Package effect pairs the statements that write a target with what each must do to
// it, so that a run can verify them.
package effect

import (
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/sqlb"
)

// Statement is one write.
type Statement struct {
	SQL     string
	Effects []dialect.Effect
}

// last gives the effects to the last of some statements. Any before it only prepare.
func last(texts []string, effects ...dialect.Effect) []Statement {
	statements := make([]Statement, len(texts))
	for i, text := range texts {
		if statements[i].SQL = text; i == len(texts)-1 {
			statements[i].Effects = effects
		}
	}
	return statements
}

// Size is the number of a relation's rows, if it is known.
type Size struct {
	Rows  int64
	Known bool
}

// sized returns e with its number of rows, or else with a query for it.
func sized(e dialect.Effect, size Size, count string) dialect.Effect {
	if e.Rows = size.Rows; !size.Known {
		e.Count = count
	}
	return e
}

func count(q dialect.SQL, relation string, where ...string) string {
	return sqlb.Select{Items: []string{"COUNT(*)"}, From: relation + " AS s", Where: where}.SQL(q)
}

// Delete deletes the rows of t that a filter keeps.
func Delete(q dialect.SQL, t dialect.Target, f dialect.Filter) []Statement {
	return last([]string{q.Delete(t.Table, f)}, emptied(q, dialect.Replace{Into: t, Where: f}))
}

// Replace makes a replacement by so many rows.
func Replace(q dialect.SQL, r dialect.Replace, size Size) []Statement {
	texts := q.Replace(r)
	n := len(texts) - 1
	if texts[n] != q.Insert(r.Into.Table, r.Columns, r.From) { // the part is never empty
		return last(texts, filled(q, r, size))
	}
	return append(last(texts[:n], emptied(q, r)), Fill(q, r, size)...)
}

// Fill is like Replace, for a part that has no rows.
func Fill(q dialect.SQL, r dialect.Replace, size Size) []Statement {
	return last([]string{q.Insert(r.Into.Table, r.Columns, r.From)}, filled(q, r, size))
}

// Append makes a statement that adds r's rows to its part, which may have rows already
// unless it is known to be empty.
func Append(q dialect.SQL, statement string, r dialect.Replace, size Size, empty bool) []Statement {
	e := filled(q, r, size)
	e.Cumulative = !empty
	return last([]string{statement}, e)
}

func emptied(q dialect.SQL, r dialect.Replace) dialect.Effect {
	return dialect.Effect{Table: r.Into.Table, Action: dialect.Deletes, Count: q.Replaced(r), Stored: q.Part(r), Touched: q.Part(r)}
}

func filled(q dialect.SQL, r dialect.Replace, size Size) dialect.Effect {
	return sized(dialect.Effect{Table: r.Into.Table, Action: dialect.Inserts, Stored: q.Part(r), Touched: q.Part(r)}, size, count(q, r.From))
}
