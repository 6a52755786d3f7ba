package incremental

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/session"
	"github.com/incremental/incremental/internal/state"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// job is one call of the Runner: a validated model, and what its commits share.
type job struct {
	*Runner
	model Model
	options
	tx *sql.Tx // the caller's, or nil
	q  hostsql.SQL

	strategy strategy.Spec
	selector watermark.Spec // zero if there is none
	origin   sourceSpec

	queue []watermark.Selection // still to be loaded
	total int                   // commits in all
	paged bool                  // pages were fetched for the next commit

	report  Report
	started time.Time // by the real clock
	waited  time.Duration

	observing sync.Mutex // a lease is renewed on a goroutine of its own
	steps     []StepTime
}

// newJob returns a job even with an error, so that the failure can be reported.
func (r *Runner) newJob(m Model, options []Option) (*job, error) {
	if r == nil || r.config.Dialect == nil {
		return &job{Runner: &Runner{config: Config{Logger: slog.New(slog.DiscardHandler)}}, started: time.Now()},
			fmt.Errorf("%w: a Runner must come from New", ErrModel)
	}
	j := &job{Runner: r, model: m, q: hostsql.For(r.config.Dialect), started: time.Now()}
	j.q.Location = m.Location
	for _, o := range options {
		if o.apply != nil {
			o.apply(&j.options)
		}
	}
	j.report = Report{RunID: cmp.Or(j.runID, session.NewToken()), Target: m.Target, Started: r.config.Clock()}
	return j, j.validate()
}

// newRun is newJob for a load, which takes every option but Repair.
func (r *Runner) newRun(m Model, options []Option) (*job, error) {
	j, err := r.newJob(m, options)
	if err == nil && j.repair {
		err = fault.New(ErrModel, "Repair: is an option of Reconcile")
	}
	return j, err
}

// attempt does some work in a session of its own.
func (j *job) attempt(ctx context.Context, lock bool, work func(*load, context.Context) error) (err error) {
	s, err := session.Open(ctx, session.Config{
		DB: j.db, Tx: j.tx, SQL: j.q, Target: j.model.Target,
		Lock: lock, Lease: j.config.Lease, Clock: j.config.Clock, Observe: j.observe,
	})
	l := j.newLoad(s.Target, s.Work())
	l.session = s
	defer func() {
		if closeErr := s.Close(ctx); closeErr != nil && err == nil {
			j.report.warn(WarnCleanup, "tidying up failed, and the next run will do it: %v", closeErr)
		}
	}()
	if err != nil {
		return err
	}
	if j.report.Commits == 0 {
		j.waited = time.Since(j.started)
	}
	if err = s.Blame(work(l, ctx)); err != nil && !Retryable(err) && !j.q.Contended(err) {
		j.report = l.report // what was found, for the caller to see
	}
	return err
}

// observe times a statement, logs it, and gives its error the step's name.
func (j *job) observe(ctx context.Context, step, statement string) func(error) error {
	if step != "lock" {
		j.progress(step)
	}
	start := time.Now()
	return func(err error) error {
		took := time.Since(start)
		j.config.Logger.LogAttrs(ctx, slog.LevelDebug, "statement",
			slog.String("target", j.model.Target.Name), slog.String("step", step), slog.Duration("duration", took))
		j.observing.Lock()
		defer j.observing.Unlock()
		i := slices.IndexFunc(j.steps, func(s StepTime) bool { return s.Step == step })
		if i < 0 {
			i, j.steps = len(j.steps), append(j.steps, StepTime{Step: step})
		}
		j.steps[i].Duration += took
		if err == nil {
			return nil
		}
		if ended := ctx.Err(); ended != nil && !errors.Is(err, ended) {
			err = fmt.Errorf("%w: %w", ended, err) // drivers word this in their own ways
		}
		return &StepError{Step: step, SQL: statement, Err: err}
	}
}

func (j *job) progress(step string) {
	if j.config.OnProgress != nil {
		j.config.OnProgress(Progress{Target: j.model.Target, Step: step, Done: j.report.Commits, Total: j.total})
	}
}

// timed returns a report with the times so far.
func (j *job) timed(r Report) Report {
	j.observing.Lock()
	defer j.observing.Unlock()
	r.Duration, r.Steps = time.Since(j.started), slices.Clone(j.steps)
	return r
}

// named says which model an error is about.
func (j *job) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", strings.TrimSpace(cmp.Or(j.strategy.Name, "model")+" "+j.model.Target.String()), err)
}

// finish completes the report, logs the run, and records a failure.
func (j *job) finish(ctx context.Context, err error) (Report, error) {
	if !j.report.Repeated {
		j.report = j.timed(j.report)
	}
	log := j.config.Logger.With("target", j.model.Target.String(), "run_id", j.report.RunID, "mode", j.report.Mode, "duration", j.report.Duration)
	for _, w := range j.report.Warnings {
		log.WarnContext(ctx, w.Message, "kind", w.Kind)
	}
	if err == nil {
		log.InfoContext(ctx, "run finished", "reason", j.report.Reason, "counts", j.report.Counts.String())
		return j.report, nil
	}
	// The error may quote keys, so it goes to the caller and not to the log.
	log.ErrorContext(ctx, "run failed", "retryable", Retryable(err))
	j.report.Error = strings.ToValidUTF8(strings.ReplaceAll(err.Error(), "\x00", ""), "?")
	report := j.report
	refused := slices.ContainsFunc([]error{ErrModel, ErrUnsupported, ErrFormat, ErrBusy}, func(kind error) bool { return errors.Is(err, kind) })
	if !refused && j.tx == nil {
		if err := j.recordFailure(ctx, report); err != nil {
			log.WarnContext(ctx, "the failure could not be added to the history")
		}
	}
	return report, j.named(err)
}

func (j *job) recordFailure(ctx context.Context, report Report) error {
	patience := time.Minute
	if ctx.Err() != nil {
		patience = time.Second
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	return j.attempt(ctx, false, func(l *load, ctx context.Context) error {
		return l.do(ctx, l.openState, func(ctx context.Context) error { return l.store.Create(ctx) }, func(ctx context.Context) error {
			return l.session.Run(ctx, l.record(report, true)...)
		}, l.session.Finish)
	})
}

// record returns the steps that add a report to the history.
func (l *load) record(report Report, prune bool) []strategy.Step {
	text, err := json.Marshal(report)
	if err != nil { // a value that JSON cannot hold is no reason to lose the run
		text, _ = json.Marshal(Report{RunID: report.RunID, Mode: report.Mode, Counts: report.Counts, Error: report.Error})
	}
	steps := []strategy.Step{l.store.Record(report.RunID, report.Error != "", text)}
	if prune {
		steps = append(steps, l.store.Prune(l.config.History))
	}
	return steps
}

// recall ends the job if a run with its id has succeeded before.
func (l *load) recall(ctx context.Context) (repeated bool, err error) {
	if l.runID == "" || l.report.Commits > 0 {
		return false, nil
	}
	reports, err := l.store.Succeeded(ctx, l.runID)
	if err != nil || len(reports) == 0 {
		return false, err
	}
	earlier, err := decodeReport(reports[0])
	if err != nil {
		return false, err
	}
	earlier.Repeated = true
	l.job.report = earlier
	return true, nil
}

func decodeReport(text string) (r Report, err error) {
	if err = json.Unmarshal([]byte(text), &r); err != nil {
		err = fmt.Errorf("%w: a report in the history: %w", ErrFormat, err)
	}
	return r, err
}

// scopeKey is the scope as the state records it.
func (j *job) scopeKey() string {
	var parts []string
	for name, value := range j.model.Scope {
		parts = append(parts, fmt.Sprintf("%+q=%+q", strings.ToLower(name), value))
	}
	slices.Sort(parts)
	return strings.Join(parts, ",")
}

func (l *load) openState(ctx context.Context) (err error) {
	l.store, err = state.Open(ctx, l.session, l.model.Name, l.scopeKey())
	return err
}

func (l *load) readState(ctx context.Context) (err error) {
	if err = l.openState(ctx); err == nil {
		l.state, err = l.store.Read(ctx)
	}
	return err
}
