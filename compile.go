package incremental

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/digest"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/run"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// Inputs are the facts that a run would read from the database.
type Inputs struct {
	// Columns are the source's, in the target's order and with its types.
	Columns []dialect.Column

	// Mode is ModeInitial to create the target. If empty, it is ModeIncremental.
	Mode Mode

	// Range bounds the selector's first column, or the strategy's if there is no
	// selector; see [watermark.HighWater.Next]. If zero, every row is read.
	Range watermark.Range

	// Partitions, in place of Range, gives values of all the selector's columns.
	Partitions [][]watermark.Value

	// Now is the run's clock. If zero, it is the present.
	Now time.Time
}

// Compile returns the SQL of one load, with no database, for a host that keeps
// its own progress and keeps runs from overlapping. The source must be a Query
// or a Template.
//
// Run the steps in order on one connection, and stop at the first error. Checks
// that only warn are left out.
func Compile(d dialect.Dialect, m Model, in Inputs) (Plan, error) {
	if d == nil {
		return Plan{}, fault.New(ErrModel, "Compile: choose a dialect, such as dialect.Postgres()")
	}
	now := cmp.Or(in.Now, time.Now())
	options := []Option{RunID(digest.Of(m.Target.String(), m.Name, now.UTC().String()))}
	if in.Mode == ModeFullRefresh {
		options = append(options, FullRefresh())
	}
	if !in.Range.To.IsZero() {
		options = append(options, Window(in.Range.From, in.Range.To))
	}
	c, err := (&Runner{config: Config{Dialect: d, Clock: func() time.Time { return now }}}).newCall(m, options)
	if err == nil {
		err = in.validate(c.job.Model)
	}
	if err != nil {
		return Plan{}, c.fail(err)
	}
	given := run.Given{Columns: in.Columns, Exists: in.Mode != ModeInitial, Range: in.Range, Partitions: in.Partitions}
	return c.plan(c.job.Compile(context.Background(), given))
}

func (in Inputs) validate(m run.Model) error {
	var problems fault.List
	problems.If(m.Query == nil, "Source", "only a Query or a Template can be compiled; upload the rows, and select from their table")
	problems.If(len(m.Follow) > 0, "Follow", "a follower needs a Runner, which reads its inputs' logs")
	problems.If(len(in.Columns) == 0, "Inputs.Columns", "list the source's columns")
	for _, c := range in.Columns {
		problems.If(c.Type == "" && !m.SQL.UntypedColumns(), "Inputs.Columns", "%q has no type", c.Name)
	}
	problems.If(!slices.Contains([]Mode{"", ModeInitial, ModeIncremental, ModeFullRefresh}, in.Mode), "Inputs.Mode", "%q is not a Mode", in.Mode)
	problems.Add("Inputs.Range", in.Range.Validate())
	bounded := !in.Range.IsZero() || len(in.Partitions) > 0
	problems.If(!in.Range.IsZero() && len(in.Partitions) > 0, "Inputs.Partitions", "set either Range or Partitions")
	problems.If(bounded && in.Mode == ModeFullRefresh, "Inputs.Range", "a full refresh would lose the rows outside it")
	problems.If(bounded && m.Selector == nil && (m.Spec.Column == "" || m.Spec.Unit == strategy.WholeTable || len(m.Spec.Only.Columns) > 0),
		"Inputs.Range", "there is no column to bound; give the model a selector")
	return problems.Err()
}
