package incremental

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// Plan is what a run would do.
type Plan struct {
	Target Table  `json:"target"`
	Mode   Mode   `json:"mode"`
	Reason string `json:"reason"`

	// Selected, Range and Steps are those of the first of the run's commits.
	Commits  int             `json:"commits"`
	Selected string          `json:"selected"`
	Range    watermark.Range `json:"range,omitzero"`

	Schema   []SchemaChange `json:"schema,omitempty"`
	Warnings []Warning      `json:"warnings,omitempty"`

	// Steps suit any batch. A run leaves out those that its verdicts make
	// needless, and adds its own bookkeeping. Those of Runner.Plan are for
	// reading, since they count on a run's locks; Compile's are for running.
	Steps []Step `json:"steps"`
}

// Step is one statement of a plan. Its text may change from release to release.
type Step struct {
	Phase Phase  `json:"phase"`
	SQL   string `json:"sql"`
	Args  []any  `json:"args,omitempty"`
}

// Phase is the part of a load that a step belongs to.
type Phase string

// The phases, in their order. The write steps belong in one transaction. Where
// DDL commits, no step of another phase does.
const (
	PhasePrepare  Phase = "prepare"  // creates or extends tables
	PhaseStage    Phase = "stage"    // evaluates the source
	PhaseClassify Phase = "classify" // gives each row its verdict
	PhaseGuard    Phase = "guard"    // a query that fails if the load must not go on
	PhaseDefine   Phase = "define"   // changes to tables that had to wait for the guards
	PhaseWrite    Phase = "write"
	PhaseCleanUp  Phase = "clean up" // is safe to run after a failure too
)

// String returns the plan as a commented SQL script.
func (p Plan) String() string {
	var b strings.Builder
	summary := Report{Target: p.Target, Mode: p.Mode, Reason: p.Reason, Schema: p.Schema, Warnings: p.Warnings}.String()
	summary += fmt.Sprintf("\n  %-9s %s", "read", p.Selected)
	if p.Commits > 1 {
		summary += fmt.Sprintf(", in the first of %d commits", p.Commits)
	}
	b.WriteString("-- " + strings.NewReplacer("\n", "\n-- ", "\r", "\n-- ").Replace(summary) + "\n")
	for i, step := range p.Steps {
		if i == 0 || step.Phase != p.Steps[i-1].Phase {
			fmt.Fprintf(&b, "\n-- %s\n", step.Phase)
		}
		b.WriteString(step.SQL + ";\n")
	}
	return b.String()
}

// Plan returns what Run would do, or the error with which it would refuse to
// start. It changes nothing, and does not wait for other runs.
func (r *Runner) Plan(ctx context.Context, m Model, options ...Option) (p Plan, err error) {
	j, err := r.newRun(m, options)
	if err == nil {
		err = j.attempt(ctx, false, func(l *load, ctx context.Context) (err error) {
			l.planning = true
			if err = l.do(ctx, l.readState, l.inspect, l.decide, l.selectRows, l.findIndex); err == nil {
				p, err = l.plan(ctx)
			}
			return err
		})
	}
	return p, j.named(err)
}

// plan writes out a load whose mode and selection are settled.
func (l *load) plan(ctx context.Context) (Plan, error) {
	p := Plan{
		Target: l.model.Target, Mode: l.mode, Reason: l.report.Reason, Commits: 1 + len(l.pending),
		Selected: l.report.Selected, Range: l.report.Range, Schema: l.report.Schema, Warnings: l.report.Warnings,
	}
	var cleanUp []strategy.Step
	add := func(phase Phase, steps ...strategy.Step) {
		for _, step := range steps {
			p.Steps = append(p.Steps, Step{phase, step.SQL, step.Args})
			if drop := l.q.DropWork(step.Creates); step.Creates.Name != "" && !slices.ContainsFunc(cleanUp, func(s strategy.Step) bool { return s.SQL == drop }) {
				cleanUp = append(cleanUp, strategy.Step{SQL: drop})
			}
		}
	}

	add(PhasePrepare, l.extend(l.target.Table, l.columns)...)
	for _, side := range l.storage.Sides {
		add(PhasePrepare, l.createSide(l.batch.Sides[side.Role], l.batch.ScopeColumns.With(side.Index...))...)
	}
	staging, err := l.stageSteps(ctx)
	if err == nil {
		err = l.askVerdicts()
	}
	if err == nil {
		err = l.askWrites()
	}
	if err != nil {
		return Plan{}, err
	}
	var quarantining []strategy.Step
	if l.model.Quarantine.Name != "" {
		into := l.quarantineLoad()
		add(PhasePrepare, l.createSide(into.Target, nil)...)
		if quarantining, err = l.appendTo("quarantine", strategy.Append{}, into); err != nil {
			return Plan{}, err
		}
	}
	if l.skipsNulls() {
		staging = append(staging, l.skipNulls())
	}
	add(PhaseStage, staging...)
	add(PhaseClassify, slices.Concat(l.classified.Steps, quarantining)...)
	before, after := l.assertions()
	add(PhaseGuard, before...)

	define, writes, err := l.arrange()
	if err != nil {
		return Plan{}, err
	}
	add(PhaseDefine, define...)
	writes = append(writes, after...)
	if l.q.Traits.Commit == dialect.InScript && len(writes) > 1 {
		statements := make([]string, len(writes))
		for i, step := range writes {
			statements[i] = step.SQL
		}
		writes = strategy.Steps("write", l.q.Script(statements))
	}
	add(PhaseWrite, writes...)
	add(PhaseCleanUp, cleanUp...)
	return p, nil
}

// assertions returns, as statements that fail, what a run checks in Go: before
// the writes and after them.
func (l *load) assertions() (before, after []strategy.Step) {
	assert := func(into *[]strategy.Step, offenders, message string) {
		*into = append(*into, strategy.Step{SQL: l.q.Assert(offenders, message)})
	}
	if nulls := l.batch.Selection.Nulls; nulls != nil && *nulls == watermark.FailNulls {
		g := l.nullCursors()
		assert(&before, g.Query, g.Message)
	}
	if l.model.Quarantine.Name == "" {
		assert(&before, "SELECT 1 AS one FROM "+l.summary.Rows(revision.Rejected)+" AS s", "the batch has invalid rows")
	}
	for _, g := range l.writes.Guards {
		assert(&before, g.Query, g.Message)
	}
	clears := l.fresh || l.strategy.Absence || l.strategy.Unit == strategy.WholeTable || l.batch.Selection.Declared
	if l.exists() && l.writes.Removed+l.writes.Closed != "" && clears && l.mustNotBeEmpty() {
		stored := dialect.Where(l.batch.Scope.And(l.storage.Current.Rows).On("t"))
		assert(&before, fmt.Sprintf("SELECT n FROM (SELECT %s AS n FROM %s AS s) AS s\nWHERE n = 0 AND EXISTS (SELECT 1 FROM %s AS t%s)",
			countIf("NOT ("+strategy.Is(revision.Rejected)+")"), l.summary.Verdicts, l.q.Table(l.target.Table), stored), emptySource+"; "+allowEmpty)
	}
	for _, c := range l.model.Checks {
		switch message := "the check " + c.name + " failed"; {
		case c.warns || c.offenders == nil:
		case !c.onTarget:
			assert(&before, l.checkQuery(c, l.accepted()), message)
		case l.writes.Swap != "":
			assert(&before, l.checkQuery(c, "SELECT * FROM "+l.writes.Swap+" AS s"), message)
		default:
			assert(&after, l.checkQuery(c, l.scoped("*", l.target.Table)), message)
		}
	}
	return before, after
}
