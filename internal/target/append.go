package target

import (
	"context"
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/strategy"
)

// Append is rows that a commit adds to a table of the library's own, once each.
type Append struct {
	Role     string // names its steps and its work tables
	Unsure   bool   // there may turn out to be no rows
	Index    dialect.Columns
	Strategy strategy.Append
	Load     strategy.Load // its SQL and Work are filled in
}

// AppendSteps are the steps of an Append.
type AppendSteps struct {
	Ready    []strategy.Step // creates or extends the table
	Classify []strategy.Step // finds the rows that it lacks
	Write    []strategy.Step // commits with the load
}

// Append plans an Append.
func (t Tables) Append(ctx context.Context, describe Describe, a Append) (steps AppendSteps, err error) {
	load, work := a.Load, t.Decision.Load.Work
	load.SQL, load.Rereads, load.Work = t.SQL.SQL, true, work.Named(work.Name+"_"+a.Role)
	have, err := describe(ctx, load.Target.Table)
	if err != nil {
		return steps, err
	}
	if steps.Ready, err = t.ready(load.Target, have, a.Index); err != nil && !a.Unsure { // a table that gets no rows need not fit them
		return steps, err
	}
	classified, err := a.Strategy.Classify(load)
	if err != nil {
		return steps, err
	}
	writes, err := a.Strategy.Write(load, strategy.Summary{Verdicts: classified.Verdicts})
	steps.Classify = classified.Steps
	for _, step := range writes.Steps {
		steps.Write = append(steps.Write, strategy.Steps(a.Role, step.SQL)...)
	}
	return steps, err
}

// Quarantine returns the Append of a relation of rejected rows to a table. A row is
// there already if its own columns match, whatever the run and the reason.
func (t Tables) Quarantine(table dialect.Table, rejected, runID string) Append {
	q, load := t.SQL, t.Decision.Load
	if table.Schema == "" {
		table = load.Target.Table.Named(table.Name)
	}
	// Their types are guesses, which later rows may not fit.
	load.Columns = slices.DeleteFunc(slices.Clone(load.Columns), func(c dialect.Column) bool { return slices.Contains(t.Decision.Waiting, c.Name) })
	text := q.Column("", dialect.Type{Class: dialect.Text})
	reason, run := text.Named("_incremental_reason"), text.Named("_incremental_run_id")
	columns := load.Columns.With(reason, run)
	for i := range columns {
		columns[i].Identity = false // the engine numbers only the target's
	}
	rows := sqlb.Select{
		Items: append(q.Refs("s", load.Columns), "s."+strategy.ReasonColumn+" AS "+q.Ref("", reason), q.Constant(runID)+" AS "+q.Ref("", run)),
		From:  rejected + " AS s",
	}
	return Append{Role: "quarantine", Load: strategy.Load{
		Target: dialect.Target{Table: table, Columns: columns}, Batch: rows.Relation(q.SQL),
		Columns: columns, Stored: columns, Unfilled: dialect.Columns{reason, run},
	}}
}
