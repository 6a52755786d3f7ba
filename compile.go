package incremental

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/digest"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/session"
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
	j, err := (&Runner{config: Config{Dialect: d, Clock: func() time.Time { return now }}}).newJob(m, options)
	if err == nil {
		err = j.checkInputs(in)
	}
	if err != nil {
		return Plan{}, j.named(err)
	}
	p, err := j.compile(context.Background(), in)
	return p, j.named(err)
}

func (j *job) checkInputs(in Inputs) error {
	var problems fault.List
	_, isSQL := j.model.Source.source.(sqlSource)
	problems.If(!isSQL, "Source", "only a Query or a Template can be compiled; upload the rows, and select from their table")
	problems.If(len(in.Columns) == 0, "Inputs.Columns", "list the source's columns")
	for _, c := range in.Columns {
		problems.If(c.Type == "" && !j.q.Traits.Dynamic, "Inputs.Columns", "%q has no type", c.Name)
	}
	problems.If(!slices.Contains([]Mode{"", ModeInitial, ModeIncremental, ModeFullRefresh}, in.Mode), "Inputs.Mode", "%q is not a Mode", in.Mode)
	problems.Add("Inputs.Range", in.Range.Validate())
	bounded := !in.Range.IsZero() || len(in.Partitions) > 0
	problems.If(!in.Range.IsZero() && len(in.Partitions) > 0, "Inputs.Partitions", "set either Range or Partitions")
	problems.If(bounded && in.Mode == ModeFullRefresh, "Inputs.Range", "a full refresh would lose the rows outside it")
	problems.If(bounded && j.model.Select == nil && (j.strategy.Column == "" || j.strategy.Unit == strategy.WholeTable || len(j.strategy.Only.Columns) > 0),
		"Inputs.Range", "there is no column to bound; give the model a selector")
	for _, c := range j.model.Checks {
		if !c.warns && (c.offenders == nil || c.onTarget && j.q.Traits.Commit == dialect.ByStatement) {
			return fault.New(ErrUnsupported, "Checks: %s needs a Runner here; leave it out of a compiled model", c.name)
		}
	}
	return problems.Err()
}

func (j *job) compile(ctx context.Context, in Inputs) (Plan, error) {
	start := func() *load {
		l := j.newLoad(j.model.Target, session.Work(j.q, j.model.Target, j.runID))
		l.source, l.planning = in.Columns, true
		return l
	}
	// The target is taken to be what a first run would have made.
	l := start()
	if err := l.checkSource(); err != nil {
		return Plan{}, err
	}
	if err := l.decide(ctx); err != nil {
		return Plan{}, err
	}
	if made := l; in.Mode != ModeInitial {
		l = start()
		l.target.Columns, l.state.Columns, l.occupied = made.batch.Target.Columns, made.batch.Stored, true
		l.batch.Target.Indexed = true
		if err := l.decide(ctx); err != nil {
			return Plan{}, err
		}
	}
	l.report.Reason = "as compiled"
	selection, err := l.given(ctx, in)
	if err == nil {
		l.batch.Rereads = l.batch.Rereads || !selection.All()
		err = l.read(selection)
	}
	if err != nil {
		return Plan{}, err
	}
	return l.plan(ctx)
}

// given returns the selection that the inputs describe.
func (l *load) given(ctx context.Context, in Inputs) (watermark.Selection, error) {
	s := watermark.Selection{Columns: l.selector.Columns, Declared: true}
	if l.model.Select == nil {
		s.Columns = []string{l.strategy.Column}
	}
	for _, values := range in.Partitions {
		s.Partitions = append(s.Partitions, watermark.Partition{Values: values})
	}
	if len(s.Partitions) > 0 {
		return s, nil
	}
	if _, marked := l.cursor(); marked && in.Range.To.IsZero() {
		// An open range is read as after a mark, under the selector's policy for NULL.
		all, err := l.everything()
		if !in.Range.IsZero() {
			all.Ranges = watermark.Ranges{in.Range}
		}
		return all, err
	}
	switch {
	case !in.Range.IsZero():
		s.Columns, s.Ranges = s.Columns[:1], watermark.Ranges{in.Range}
	case l.model.Select == nil:
		selections, err := l.ask(ctx)
		if err != nil {
			return s, err
		}
		s = selections[0]
	default:
		s.Columns = nil
	}
	return s, nil
}

// everything returns what the model's first run would read.
func (l *load) everything() (watermark.Selection, error) {
	if l.model.Select == nil {
		return l.strategy.Only, nil
	}
	run := watermark.Run{Now: l.now, Fresh: true, Atomic: true}
	if len(l.selector.Columns) > 0 {
		c, _ := l.source.Find(l.selector.Columns[0])
		run.Kind, _ = l.q.Kind(c)
	}
	selections, err := l.model.Select.Select(run, make([][]watermark.Partition, len(l.model.Select.Probes(run))))
	if err != nil || len(selections) == 0 {
		return watermark.Selection{}, asModel(err)
	}
	return selections[0], nil
}
