package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/strategy"
)

// together runs the models at once, each on a connection of its own.
func together(e *env, models []incremental.Model, options ...incremental.Option) []incremental.Report {
	e.Helper()
	reports, errs := make([]incremental.Report, len(models)), make([]error, len(models))
	var runs sync.WaitGroup
	for i, m := range models {
		runs.Go(func() { reports[i], errs[i] = e.runner.Run(e.Context(), m, options...) })
	}
	runs.Wait()
	for _, err := range errs {
		if err != nil {
			e.Fatal(explain(err))
		}
	}
	return reports
}

func overlappingRunsActAsOne(e *env) {
	chosen, rivals := strategyCases(), 3
	if e.slow() {
		chosen, rivals = chosen[:1], 2
	}
	for _, d := range chosen {
		e.sub(d.name, func(e *env) {
			m := d.start(e)
			models := slices.Repeat([]incremental.Model{m}, rivals)
			initial := 0
			for _, report := range together(e, models) {
				if report.Mode == incremental.ModeInitial {
					initial++
				}
			}
			equal(e, "the number of initial runs", initial, 1)
			d.advance(e)
			if e.slow() {
				together(e, models)
				e.want("t", "id n", d.want...)
				return
			}

			restore := checkpoint(e)
			for _, options := range [][]incremental.Option{{incremental.FullRefresh()}, nil} {
				restore()
				e.load(m, options...)
				want := tableContents(e)
				restore()
				together(e, models, options...)
				equal(e, "the tables after overlapping runs", tableContents(e), want)
			}
			e.want("t", "id n", d.want...)
		})
	}
}

// latest makes a source of (id, value), and returns a model that merges it into
// "t". It has no revision, so whichever run writes last wins.
func latest(e *env, source string, rows ...row) incremental.Model {
	e.create(source, []string{"id int", "value text"}, rows...)
	return incremental.Model{Target: e.table("t"), Name: source, Source: e.from(source), Strategy: strategy.Merge{Key: []string{"id"}}}
}

// pause starts a run and returns once it has staged its rows. The run goes on
// when resume is called, which returns its error.
func pause(e *env, m incremental.Model, config incremental.Config) (resume func() error) {
	e.Helper()
	paused, released, done := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	wait := sync.OnceFunc(func() { close(paused); <-released })
	config.OnProgress = func(p incremental.Progress) {
		if p.Step == "tally" {
			wait()
		}
	}
	runner := e.newRunner(e.db, config)
	go func() {
		_, err := runner.Run(e.Context(), m)
		done <- err
	}()
	select {
	case <-paused:
	case err := <-done:
		e.Fatalf("the run ended before it could be paused: %s", explain(err))
	}
	resume = sync.OnceValue(func() error { close(released); return <-done })
	e.Cleanup(func() { _ = resume() }) // matters only if the test has failed already
	return resume
}

// moment is long enough for a run to reach the lock.
func moment(e *env) time.Duration {
	if e.slow() {
		return 10 * time.Second
	}
	return 500 * time.Millisecond
}

// They share the state tables, which neither finds.
func firstRunsOfTwoTargetsOverlap(e *env) {
	a, b := latest(e, "a", row{1, "a"}), latest(e, "b", row{2, "b"})
	b.Target = e.table("u")
	for range repeats(e, 5) {
		together(e, []incremental.Model{a, b})
		e.want("t", "", "1 a")
		e.want("u", "", "2 b")
		equal(e, "the rows of state", len(e.rows(stateTable)), 2)
		dropLoaded(e)
		e.exec("DROP TABLE {u}")
	}
}

// repeats returns n, or 1 on a slow engine.
func repeats(e *env, n int) int {
	if e.slow() {
		return 1
	}
	return n
}

func pausedRunKeepsItsStage(e *env) {
	a, b := latest(e, "a", row{1, "d1"}), latest(e, "b", row{2, "d2"})
	resume := pause(e, a, incremental.Config{})
	var errA error
	var first sync.WaitGroup
	first.Go(func() { time.Sleep(moment(e)); errA = resume() })
	_, errB := e.runner.Run(e.Context(), b)
	first.Wait()
	e.check(errA)
	e.check(errB)
	e.want("t", "", "1 d1", "2 d2")
	equal(e, "the tables left behind", sideTables(e), nil)
}

func poolOfOneServesOverlappingRuns(e *env) {
	a, b := latest(e, "a", row{1, "a"}), latest(e, "b", row{2, "b"})
	e.db.SetMaxOpenConns(1)
	together(e, []incremental.Model{a, b})
	e.want("t", "", "1 a", "2 b")

	// A failure is recorded in a session of its own, which needs the connection back.
	e.insert("a", row{nil, "no key"})
	_ = e.failure(a, incremental.ErrData, "NULL")
	equal(e, "the connections in use", e.db.Stats().InUse, 0)
}

// Behind a pooler in transaction mode, the other traffic moves each transaction
// to another session.
func runsNeedNothingOfTheSession(e *env) {
	m := latest(e, "s", row{1, "a"})
	e.load(m)
	ctx, stop := context.WithCancel(e.Context())
	other := e.connect()
	e.check(other.PingContext(ctx)) // connecting may take a lock that the test's own writes do not wait for
	var traffic sync.WaitGroup
	defer traffic.Wait()
	defer stop()
	traffic.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(moment(e) / 100) {
			if _, err := other.ExecContext(e.Context(), "SELECT 1"); err != nil {
				e.Errorf("the other traffic: %v", err)
				return
			}
		}
	})
	for i := range repeats(e, 50) {
		e.replace("s", row{1, i})
		e.loads(m, counts{Updated: 1})
		e.want("t", "", fmt.Sprint("1 ", i))
	}
}

func oneRunnerServesManyGoroutines(e *env) {
	base, _ := changes(e, row{1, 1, "a", nil}, row{2, 2, "b", nil})
	targets, rivals := 3, 3
	if e.slow() {
		targets, rivals = 2, 2
	}
	reports, errs := make([]incremental.Report, targets*rivals), make([]error, targets*rivals)
	var running sync.WaitGroup
	for i := range reports {
		m := base
		m.Target = e.table(fmt.Sprint("t", i%targets))
		running.Go(func() { reports[i], errs[i] = e.runner.Run(e.Context(), m) })
	}
	running.Wait()
	e.check(errors.Join(errs...))

	inserted := map[string]int64{}
	for _, report := range reports {
		inserted[report.Target.Name] += report.Counts.Inserted
	}
	equal(e, "the number of targets", len(inserted), targets)
	for name, n := range inserted {
		equal(e, "the rows that all runs inserted into "+name, n, 2)
		e.want(name, "", "1 1 a", "2 2 b")
	}
}
