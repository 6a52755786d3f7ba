package conformance

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/watermark"
)

func planStatusHistoryTests() []test {
	return []test{
		{"PlanShowsTheRunAndChangesNothing", planShowsTheRunAndChangesNothing},
		{"MarkCanBeReadSetAndReset", markCanBeReadSetAndReset},
		{"StatusGivesGapsAndPendingBackfills", statusGivesGapsAndPendingBackfills},
		{"HistoryKeepsFailuresToo", historyKeepsFailuresToo},
		{"HistoryIsBounded", historyIsBounded},
		{"UnusualRunCarriesAWarning", unusualRunCarriesAWarning},
	}
}

func statusOf(e *env, m incremental.Model) incremental.Status {
	e.Helper()
	status, err := e.runner.Status(e.Context(), m)
	e.check(err)
	return status
}

func historyOf(e *env, m incremental.Model) []incremental.Report {
	e.Helper()
	runs, err := e.runner.History(e.Context(), m)
	e.check(err)
	return runs
}

// leavesAlone checks that an action changes no table, column or row of the schema.
func leavesAlone(e *env, action func()) {
	e.Helper()
	snapshot := func() map[string][]string {
		all := map[string][]string{}
		for _, table := range e.tables("") {
			all[table] = append(e.rows(table), fmt.Sprint(e.columns(table)))
		}
		return all
	}
	before := snapshot()
	action()
	equal(e, "the schema's tables", snapshot(), before)
}

func planShowsTheRunAndChangesNothing(e *env) {
	m := sequenced(e, row{1, 7, "a"})
	plan := func() (p incremental.Plan) {
		leavesAlone(e, func() {
			var err error
			p, err = e.runner.Plan(e.Context(), m)
			e.check(err)
		})
		return p
	}
	equal(e, "the first mode", plan().Mode, incremental.ModeInitial)
	e.load(m)

	addDouble(e, &m)
	p := plan()
	report := e.load(m)
	equal(e, "the mode and reason", []string{string(p.Mode), p.Reason}, []string{string(report.Mode), report.Reason})
	equal(e, "the range", p.Range, watermark.Range{From: watermark.Int(7)})
	wantActions(e, p.Schema, "doubled added")
	for _, phase := range []incremental.Phase{incremental.PhasePrepare, incremental.PhaseWrite} {
		if !slices.ContainsFunc(p.Steps, func(s incremental.Step) bool { return s.Phase == phase && strings.Contains(s.SQL, "doubled") }) {
			e.Fatalf("no step to %s the new column:\n%v", phase, p)
		}
	}

	m.Refresh = incremental.RefreshNever
	if _, err := e.runner.Plan(e.Context(), m, incremental.FullRefresh()); !errors.Is(err, incremental.ErrProtected) {
		e.Fatalf("the plan to refresh a protected model gave the error %v", err)
	}
}

func markCanBeReadSetAndReset(e *env) {
	m := sequenced(e, row{1, 1, "a"}, row{2, 5, "b"}, row{3, 9, "c"})
	equal(e, "the status at first", statusOf(e, m), incremental.Status{Target: m.Target})
	if err := e.runner.SetMark(e.Context(), m, watermark.Time(march(1, 0))); !errors.Is(err, incremental.ErrModel) {
		e.Fatalf("a time as the mark of an integer gave the error %v", err)
	}
	e.check(e.runner.SetMark(e.Context(), m, watermark.Int(9)))
	e.loads(m, counts{Inserted: 1})

	e.check(e.runner.SetMark(e.Context(), m, watermark.Int(5)))
	equal(e, "the mark that was set", statusOf(e, m).Mark, watermark.Int(5))
	e.loads(m, counts{Inserted: 1, Unchanged: 1})

	e.check(e.runner.ResetMark(e.Context(), m))
	equal(e, "the mode after a reset", e.loads(m, counts{Inserted: 1, Unchanged: 2}).Mode, incremental.ModeIncremental)
	equal(e, "the mark", statusOf(e, m).Mark, watermark.Int(9))
}

func statusGivesGapsAndPendingBackfills(e *env) {
	m, days := dailyIntervals(e, row{1, inMarch(1, 9)}, row{2, inMarch(2, 9)}, row{3, inMarch(3, 9)})
	days.Batch = 10
	m.Select, e.now = days, march(5, 12)
	e.load(m, windowOf(marchDays(2, 4)))
	equal(e, "the gaps", statusOf(e, m).Gaps, watermark.Ranges{marchDays(1, 2), marchDays(4, 5)})

	addDouble(e, &m)
	report := e.load(m)
	status := statusOf(e, m)
	equal(e, "the gaps after a run", status.Gaps, nil)
	equal(e, "the last run", status.LastRun.RunID, report.RunID)
	equal(e, "when the query changed", status.Redefined, e.now)
	equal(e, "the pending backfills", status.Unfilled, map[string]watermark.Ranges{"doubled": {marchDays(2, 4)}})

	e.load(m, windowOf(status.Unfilled["doubled"][0]))
	equal(e, "the pending backfills afterwards", statusOf(e, m).Unfilled, nil)
	e.want("t", "id doubled", "1 2", "2 4", "3 6")
}

func historyKeepsFailuresToo(e *env) {
	m := sequenced(e, row{1, 1, "a"})
	first := e.load(m)
	e.insert("s", row{nil, 2, "no key"})
	e.fails(m, incremental.ErrData, "id=NULL")

	runs := historyOf(e, m)
	equal(e, "the number of runs", len(runs), 2)
	failed, kept := runs[0], runs[1]
	wantMode(e, failed, incremental.ModeIncremental, "loaded before")
	equal(e, "whether the failure has its cause", strings.Contains(failed.Error, "id=NULL"), true)
	equal(e, "the failure's range", failed.Range, watermark.Range{From: watermark.Int(1)})
	equal(e, "the failure's counts", failed.Counts, counts{Candidates: 2, Unchanged: 1, Rejected: 1})
	equal(e, "the run that succeeded", kept.String(), first.String())
	for _, run := range runs {
		if !slices.ContainsFunc(run.Steps, func(s incremental.StepTime) bool { return s.Duration > 0 && s.Duration <= run.Duration }) {
			e.Fatalf("the run of %v has the times %v", run.Duration, run.Steps)
		}
	}
}

func historyIsBounded(e *env) {
	m := sequenced(e, row{1, 1, "a"})
	e.runner = e.newRunner(e.db, incremental.Config{History: 2})
	runs := 25
	if e.slow() {
		runs = 3
	}
	for i := range runs {
		e.check(e.runner.SetMark(e.Context(), m, watermark.Int(1))) // a commit that is no run
		e.load(m, incremental.RunID(fmt.Sprint(i)))
	}
	if stored := len(e.rows("_incremental_runs", "run_id")); stored >= 12 {
		e.Fatalf("%d of %d runs are stored", stored, runs)
	}
	// A failure prunes at once.
	e.insert("s", row{nil, 2, "no key"})
	e.fails(m, incremental.ErrData, "id=NULL", incremental.RunID("failed"))
	e.want("_incremental_runs", "run_id", fmt.Sprint(runs-1), "failed")
}

func unusualRunCarriesAWarning(e *env) {
	m := sequenced(e, row{0, 0, "a"})
	for range 4 {
		equal(e, "the warning of a usual run", warningOf(e.load(m), incremental.WarnUnusual), "")
	}
	e.insert("s", slices.Repeat([]row{{1, 1, "resent"}}, 1199)...)
	warning := warningOf(e.load(m), incremental.WarnUnusual)
	for _, part := range []string{"for 1200 candidates", "for 1;", "most likely the source was restated"} {
		if !strings.Contains(warning, part) {
			e.Fatalf("the warning %q lacks %q", warning, part)
		}
	}
}
