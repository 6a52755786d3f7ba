package incremental

import (
	"context"
	"fmt"
	"strings"

	"github.com/incremental/incremental/internal/run"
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

	// Following is nil unless the model has Follow.
	Following *Following `json:"following,omitempty"`

	Schema   []SchemaChange `json:"schema,omitempty"`
	Warnings []Warning      `json:"warnings,omitempty"`

	// Steps are those of a run, for a batch of which nothing is known. A run leaves
	// out what its verdicts make needless, narrows a write to the keys or groups that
	// it has found, and adds its own bookkeeping. Those of Runner.Plan are for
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
	PhasePrepare  Phase = run.Prepare  // creates or extends tables
	PhaseStage    Phase = run.Stage    // evaluates the source
	PhaseClassify Phase = run.Classify // gives each row its verdict
	PhaseGuard    Phase = run.Guard    // a query that fails if the load must not go on
	PhaseDefine   Phase = run.Define   // changes to tables that had to wait for the guards
	PhaseWrite    Phase = run.Write
	PhaseCleanUp  Phase = run.CleanUp // is safe to run after a failure too
)

// String returns the plan as a commented SQL script.
func (p Plan) String() string {
	var b strings.Builder
	summary := Report{Target: p.Target, Mode: p.Mode, Reason: p.Reason, Following: p.Following, Schema: p.Schema, Warnings: p.Warnings}.String()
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
func (r *Runner) Plan(ctx context.Context, m Model, options ...Option) (Plan, error) {
	c, err := r.newLoad(m, options)
	if err != nil {
		return Plan{}, c.fail(err)
	}
	return c.plan(c.job.Plan(ctx))
}

// plan returns the result of planning as the caller sees it.
func (c call) plan(p run.Plan, err error) (Plan, error) {
	if err != nil {
		return Plan{}, c.fail(err)
	}
	return Plan{
		Target: c.job.Model.Target, Mode: Mode(p.Mode), Reason: p.Reason, Commits: p.Total,
		Selected: p.Selected, Range: p.Range, Following: following(p.Following), Schema: schemaChanges(p.Schema), Warnings: warnings(p.Warnings),
		Steps: convert(p.Steps, func(s run.Step) Step { return Step{Phase(s.Phase), s.SQL, s.Args} }),
	}, nil
}
