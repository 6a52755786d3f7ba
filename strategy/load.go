package strategy

import (
	"fmt"
	"strings"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/watermark"
)

// Load describes one batch and its target.
type Load struct {
	SQL    dialect.SQL
	Target dialect.Target // it has no columns if it does not exist yet

	// Fresh says that the target and the side tables hold nothing for this load,
	// or will be emptied by the host before Write. Classify must not read them.
	Fresh bool

	// Batch is a relation, that is, a table's name or a query in parentheses,
	// with the candidates. Its Columns have the target's names and types.
	Batch   string
	Columns dialect.Columns

	Stored   dialect.Columns // those of Columns that the target stores
	Unfilled dialect.Columns // those of Stored that older rows lack

	// Probe says that the batch is likely to be small beside the target.
	Probe bool

	// Near keeps at least the target rows that share a key with the batch. It is
	// set where literal bounds spare a scan.
	Near dialect.Filter

	// Scope is the part of the target and the side tables that the load may
	// touch, and ScopeColumns are the columns that it is on.
	Scope        dialect.Filter
	ScopeColumns dialect.Columns

	// Selection is what was read. Rereads says that an earlier run may have read
	// some of the same rows.
	Selection watermark.Selection
	Rereads   bool

	Sides map[string]dialect.Target // by role
	Work  dialect.Table             // its name is the prefix of work tables' names
	Now   time.Time
}

// Stash returns the step that keeps a query's rows in a work table, and that
// table's name. The role is a lower-case word, different for each table.
func (l Load) Stash(role, query string) (Step, string) {
	t := l.work(role)
	return Step{Name: role, SQL: l.SQL.CreateWorkAs(t, query), Creates: t}, l.SQL.Table(t)
}

func (l Load) work(role string) dialect.Table { return l.Work.Named(l.Work.Name + "_" + role) }

// Steps makes a step of each statement.
func Steps(name string, statements ...string) []Step {
	steps := make([]Step, len(statements))
	for i, statement := range statements {
		steps[i] = Step{Name: name, SQL: statement}
	}
	return steps
}

// InsertAll returns the classification in which every row in the load's scope
// is inserted, and any other is rejected.
func (l Load) InsertAll() Classification { return l.insertAll(l.rules()) }

func (l Load) insertAll(invalid rules) Classification {
	verdict := l.SQL.Constant(revision.Inserted.String())
	if len(invalid) > 0 {
		verdict = fmt.Sprintf("CASE WHEN %s > 0 THEN %s ELSE %s END", invalid.fault(), name(revision.Rejected), name(revision.Inserted))
	}
	return Classification{
		Verdicts: dialect.Subquery(fmt.Sprintf("SELECT %s, %s AS %s, %s AS %s\nFROM %s AS s",
			l.SQL.List("s", l.Columns), verdict, VerdictColumn, invalid.reason(l.SQL, invalid.fault(), ""), ReasonColumn, l.Batch)),
		Tally: []string{Is(revision.Inserted)},
	}
}

// Rows returns the relation of the rows that have one of the verdicts.
func (s Summary) Rows(verdicts ...revision.Verdict) string {
	return dialect.Subquery("SELECT * FROM " + s.Verdicts + " AS s WHERE " + Is(verdicts...))
}

// pick finds configured columns in the batch.
func (l Load) pick(problems *fault.List, field string, names ...string) dialect.Columns {
	columns, err := l.Columns.Pick(names...)
	problems.Add(field, err)
	return columns
}

// pickStored finds configured columns that the target must store as well.
func (l Load) pickStored(problems *fault.List, field string, names ...string) dialect.Columns {
	columns := l.pick(problems, field, names...)
	for _, c := range columns.Without(l.Stored) {
		problems.If(true, field, "the target must store %q; do not omit it", c.Name)
	}
	return columns
}

// own returns the target's column of c's name if there is one, and else c.
func (l Load) own(c dialect.Column) dialect.Column {
	if existing, ok := l.Target.Columns.Find(c.Name); ok {
		return existing
	}
	return c.Named(l.SQL.FoldName(c.Name))
}

// selected returns the filter for the target's rows that the run has read the
// source of.
func (l Load) selected() (dialect.Filter, error) {
	within, err := l.SQL.Filter(l.Selection, l.Stored)
	if err != nil {
		return nil, fmt.Errorf("the target must store the columns that rows are selected by: %w", err)
	}
	return l.Scope.And(within), nil
}

// exact returns the columns of s in the form that shows any difference. They
// are NULL in a row of which the condition blank is true, if there is one.
func (l Load) exact(columns dialect.Columns, blank string) []string {
	exprs := l.SQL.Refs("s", columns)
	for i, c := range columns {
		if blank != "" {
			exprs[i] = fmt.Sprintf("CASE WHEN %s THEN NULL ELSE %s END", blank, exprs[i])
		}
		exprs[i] = l.SQL.Exact(exprs[i], c)
	}
	return exprs
}

// anyNull returns the condition that one of the columns of s is NULL.
func (l Load) anyNull(columns dialect.Columns) string {
	terms := l.SQL.Refs("s", columns)
	for i := range terms {
		terms[i] += " IS NULL"
	}
	return dialect.Or(terms...)
}

func commas(items ...string) string { return strings.Join(items, ", ") }

// layer returns a query that adds items to those of the query inner.
func layer(inner string, items ...string) string {
	return "SELECT s.*,\n  " + strings.Join(items, ",\n  ") + "\nFROM " + dialect.Subquery(inner) + " AS s"
}

// over returns a window clause.
func over(partition []string, order ...string) string {
	var parts []string
	if len(partition) > 0 {
		parts = append(parts, "PARTITION BY "+commas(partition...))
	}
	if len(order) > 0 {
		parts = append(parts, "ORDER BY "+commas(order...))
	}
	return "OVER (" + strings.Join(parts, " ") + ")"
}
