// Package batch stages a commit's source rows, measures them, and reads the verdicts
// that a strategy gives them.
package batch

import (
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/decide"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/internal/workcol"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

const (
	// smallBatch is the most rows for which an index probe for each is taken to
	// beat one scan of the target, when the whole source is read.
	smallBatch = 100_000

	// cursorColumn has the cursor's values in the source's type, if the target's differs.
	cursorColumn = workcol.Prefix + "cursor"
)

// Input is what a batch is made from.
type Input struct {
	SQL      hostsql.SQL
	Decision decide.Decision

	Source dialect.Columns
	Query  string // for at least the selected rows
	Args   []any

	Selection watermark.Selection
	Filter    dialect.Filter // keeps the selected rows of Query
	Cursor    string         // the source column that moves the mark, or ""

	Indexed  bool  // an index of the target leads to the rows of a key
	OnePass  bool  // the strategy's first step may evaluate the source
	Expected int64 // how many rows there are likely to be
}

// Batch is the candidates of one commit.
type Batch struct {
	Load    strategy.Load
	Steps   []strategy.Step // evaluate the source
	Respell []strategy.Step // then give times in keys the spelling that the target has

	// Inline says that there are no Steps: the strategy's first step evaluates the source.
	Inline bool

	q    hostsql.SQL
	spec strategy.Spec
	args []any // of the source, if Inline

	// watched is the source column that moves the mark or must not be NULL, if there
	// is one, and staged is the column of the batch that has its values unconverted.
	watched, staged dialect.Column
	marks           bool
}

// Stage plans to evaluate the source, once, into a work table of the target's types.
func Stage(in Input) Batch {
	q, d := in.SQL, in.Decision
	b := Batch{Load: d.Load, q: q, spec: d.Spec}
	b.Load.Selection, b.Load.Target.Indexed = in.Selection, in.Indexed
	b = b.withSize(in.Expected)

	from, into := in.Source, d.Load.Columns
	if b.watched, b.marks = in.Source.Find(in.Cursor); !b.marks && in.Selection.Nulls != nil && len(in.Selection.Columns) > 0 {
		b.watched, _ = in.Source.Find(in.Selection.Columns[0])
	}
	if b.HasCursor() {
		if b.staged = into[slices.Index(from, b.watched)]; !sameType(b.watched, b.staged) {
			b.staged = b.watched.Named(cursorColumn)
			from, into = append(slices.Clip(from), b.watched), into.With(b.staged)
		}
	}
	rows := sqlb.Select{Items: q.Refs("s", from), From: dialect.Subquery(in.Query) + " AS s", Where: []string{in.Filter.On("s")}}
	for i := range from {
		if from[i].Name != into[i].Name {
			rows.Items[i] += " AS " + q.Ref("", into[i])
		}
	}

	table := b.table()
	b.Respell = respell(q, d, table)
	if in.OnePass && slices.EqualFunc(in.Source, d.Load.Columns, sameType) && !b.policyIs(watermark.SkipNulls) && len(b.Respell) == 0 {
		b.Inline, b.Load.Batch, b.args = true, rows.Relation(q.SQL), in.Args
		return b
	}
	b.Load.Batch = q.Table(table)
	b.Steps = []strategy.Step{
		{Name: "stage", SQL: q.CreateWork(table, into), Creates: table},
		// An INSERT converts values as the target would, where a CAST might cut them.
		{Name: "stage", SQL: sqlb.Insert(q.SQL, table, into, rows.SQL(q.SQL)), Args: in.Args},
	}
	return b
}

func (b Batch) table() dialect.Table { return b.Load.Work.Named(b.Load.Work.Name + "_stage") }

// withSize returns the batch, told how many rows it has.
func (b Batch) withSize(rows int64) Batch {
	b.Load.Probe = !b.Load.Selection.All() || rows <= smallBatch
	return b
}

func (b Batch) policyIs(nulls watermark.Nulls) bool {
	policy := b.Load.Selection.Nulls
	return b.HasCursor() && policy != nil && *policy == nulls
}

func sameType(a, b dialect.Column) bool {
	return strings.EqualFold(a.Type, b.Type) && a.Collation == b.Collation
}

// respell returns the steps that make equal times in a key equal as text.
func respell(q hostsql.SQL, d decide.Decision, stage dialect.Table) []strategy.Step {
	// A follower's rows must keep their inputs' spelling, by which slices find them.
	if d.Follows || d.Spec.Grain != 0 || d.Spec.Unit == strategy.EachRange {
		return nil
	}
	var steps []strategy.Step
	for _, name := range slices.Concat(d.Spec.Key, d.Spec.Group) {
		c, _ := d.Load.Stored.Find(name)
		var stored []dialect.Table
		for _, t := range append(d.Sides(), d.Load.Target) {
			if !d.Fresh() && t.Columns.Has(c.Name) {
				stored = append(stored, t.Table)
			}
		}
		if statement := q.Respell(stage, c, stored...); statement != "" {
			steps = append(steps, strategy.Step{Name: "stage", SQL: statement})
		}
	}
	return steps
}

// sampleKey returns the columns that name a row in a message.
func (b Batch) sampleKey() dialect.Columns {
	columns := b.Load.Columns
	if key, _ := columns.Pick(b.spec.Key...); len(key) > 0 {
		return key
	}
	return b.Load.ScopeColumns.With(columns[:min(3, len(columns))]...)
}
