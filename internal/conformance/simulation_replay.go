package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/interrupt"
	"github.com/incremental/incremental/internal/simulation"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// storyLease is so short that a story's faults do not move its clock by a day.
const storyLease = 10 * time.Minute

func storyDay(n int) time.Time { return time.Date(2026, time.January, 1+n, 0, 0, 0, 0, time.UTC) }

// storyTime is when a revision was made.
func storyTime(rev int) time.Time { return storyDay(-1).Add(time.Duration(rev) * time.Minute) }

// replayer applies a simulated story's events to the database. It returns what
// goes wrong as an error, so that the story can be replayed as it shrinks.
type replayer struct {
	*env
	scenario
	faulty *interrupt.DB
	tally  struct{ Loads, Runs, Overlapping, Cancelled, Faulted, Shared, CountsChecked int }

	world   *simulation.World
	source  dialect.Columns
	written int // changes that the source has
}

func newReplayer(e *env, s scenario) *replayer {
	faulty, _ := interruptible(e)
	return &replayer{env: e, scenario: s, faulty: faulty}
}

func (p *replayer) play(story []simulation.Event) error {
	for _, name := range p.tables("") {
		p.exec("DROP TABLE {" + name + "}")
	}
	for _, name := range []string{"log", "latest"} {
		p.create(name, []string{"id int", "rev int", "n int", "seq int", "day date", "at time", "op text", "x int"})
	}
	p.source = p.columns("log")
	p.world, p.written, p.now = simulation.NewWorld(p.rules), 0, storyDay(0)
	for _, event := range story {
		switch event := event.(type) {
		case simulation.Change:
			p.world.Write(event)
		case simulation.Incident:
			p.applyIncident(event)
		case simulation.Load:
			p.tally.Loads++
			p.writeSource()
			if err := p.perform(event); err != nil {
				return err
			}
			if err := p.compare(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *replayer) applyIncident(i simulation.Incident) {
	switch w := p.world; {
	case i == simulation.NextDay:
		w.Today++
		p.now = storyDay(w.Today)
	case i == simulation.ToggleColumn:
		w.Wide = !w.Wide
	case i == simulation.DropTarget && w.Exists:
		w.Exists = false
		p.exec("DROP TABLE {t}")
	}
}

// sourceRow returns a row's values in the order of the source's columns.
func sourceRow(r simulation.Row) row {
	values := row{r.ID, r.Rev, r.N, r.Seq, storyDay(r.Day).Format(time.DateOnly), storyTime(r.Rev).Format(time.DateTime), nil, -r.Rev}
	if r.ID == 0 {
		values[0] = nil
	}
	if r.Deleted {
		values[6] = "D"
	}
	return values
}

func (p *replayer) writeSource() {
	asRows := func(from []simulation.Row) (rows []row) {
		for _, r := range from {
			rows = append(rows, sourceRow(r))
		}
		return rows
	}
	if news := p.world.Log[p.written:]; len(news) > 0 {
		p.insertInto("log", p.source, asRows(news))
		if p.written += len(news); p.rules.Snapshot {
			p.execRaw(p.q.Delete(p.table("latest"), nil))
			p.insertInto("latest", p.source, asRows(p.world.Source()))
		}
	}
}

// currentModel gives the scenario's model its tables and the source's columns.
func (p *replayer) currentModel() incremental.Model {
	m, columns, table := p.model, `"id", "rev", "n", "seq", "day", "at", "op"`, "{log}"
	if p.world.Wide {
		columns += `, "x"`
	}
	if p.rules.Snapshot {
		table = "{latest}"
	}
	if p.rules.NullKeys {
		m.Quarantine = p.table("invalid")
	}
	if affected, ok := m.Select.(watermark.Affected); ok {
		affected.Changes = p.sql(`SELECT "id", "day", "seq" FROM {log}`)
		m.Select = affected
	}
	m.Target, m.Source = p.table("t"), incremental.Query(p.sql("SELECT "+columns+" FROM "+table))
	m.Omit = append([]string{"op"}, m.Omit...)
	m.OnSchemaChange, m.Refresh, m.AllowEmpty = incremental.SyncAllColumns, incremental.RefreshAllowed, true
	return m
}

func (p *replayer) options(l simulation.Load) []incremental.Option {
	bound := func(n int) watermark.Value {
		if p.rules.Selector.Daily() {
			return watermark.Date(storyDay(n).Date())
		}
		return watermark.Int(int64(n))
	}
	switch {
	case l.Refresh:
		return []incremental.Option{incremental.FullRefresh()}
	case l.Window != nil:
		return []incremental.Option{incremental.Window(bound(l.Window.From), bound(l.Window.To))}
	}
	return nil
}

// perform makes a load on the database and, if it takes effect, in memory.
func (p *replayer) perform(l simulation.Load) error {
	if l.Rivals > 0 {
		return p.overlap(l)
	}
	if r, ok := p.world.OthersRow(l); ok {
		return p.runBesideWriter(l, r)
	}
	m, options := p.currentModel(), append(p.options(l), incremental.RunID(fmt.Sprint("run-", p.tally.Loads)))
	report, err := p.runWithFault(l, m, options)
	if err == nil {
		return p.compareCounts([]incremental.Counts{report.Counts}, l, true)
	}
	switch {
	case l.CancelAt > 0 && errors.Is(err, context.Canceled):
		p.tally.Cancelled++
	case errors.Is(err, interrupt.ErrInjected):
		p.tally.Faulted++
	default:
		return err
	}

	// Some engines commit a change of columns at once.
	reshapes := !p.world.Exists || p.world.Wide != p.world.TargetWide
	if report.Commits == 0 && !errors.Is(err, incremental.ErrUnknownCommit) && !reshapes {
		return nil // it did nothing, and the story goes on from there
	}
	p.tally.Runs++
	if report, err = p.runner.Run(p.Context(), m, options...); err != nil {
		return fmt.Errorf("the rerun: %w", err)
	}
	// The failed run may have done a part of the work, which the rerun does not count.
	return p.compareCounts([]incremental.Counts{report.Counts}, l, p.atomic())
}

// atomic reports whether a run's writes, progress and report are one commit.
func (p *replayer) atomic() bool {
	_, swaps := p.model.Strategy.(strategy.CreateReplace)
	return !p.rules.Selector.Daily() && p.q.Traits.Commit != dialect.ByStatement && (!swaps || p.q.Traits.DDL == dialect.DDLRollsBack)
}

// runWithFault makes a run with the load's fault or cancellation, if it has one.
func (p *replayer) runWithFault(l simulation.Load, m incremental.Model, options []incremental.Option) (incremental.Report, error) {
	ctx, cancel := context.WithCancel(p.Context())
	defer cancel()
	steps := 0
	runner := p.newRunner(p.faulty.DB, incremental.Config{Lease: storyLease, OnProgress: func(incremental.Progress) {
		if steps++; steps == l.CancelAt {
			cancel()
		}
	}})
	p.faulty.Arm(l.Fault)
	p.tally.Runs++
	report, err := runner.Run(ctx, m, options...)
	p.now = p.now.Add(2 * storyLease) // a lease that was kept runs out
	return report, err
}

func (p *replayer) overlap(l simulation.Load) error {
	counts, errs := make([]incremental.Counts, 1+l.Rivals), make([]error, 1+l.Rivals)
	m, options := p.currentModel(), p.options(l)
	var runs sync.WaitGroup
	for i := range counts {
		runs.Go(func() {
			report, err := p.runner.Run(p.Context(), m, options...)
			counts[i], errs[i] = report.Counts, err
		})
	}
	runs.Wait()
	p.tally.Runs += len(counts)
	p.tally.Overlapping += len(counts)
	if err := errors.Join(errs...); err != nil {
		return err
	}
	// Runs of several commits take turns, and share the work as they come.
	return p.compareCounts(counts, l, !p.rules.Selector.Daily())
}

// compareCounts makes as many runs in memory as there are counts, which must be
// theirs in some order if they are exact.
func (p *replayer) compareCounts(got []incremental.Counts, l simulation.Load, exact bool) error {
	want := make([]incremental.Counts, len(got))
	for i := range want {
		want[i] = p.world.Run(l)
	}
	if !exact {
		return nil
	}
	p.tally.CountsChecked += len(got)
	inOrder := cmpopts.SortSlices(func(a, b incremental.Counts) int { return strings.Compare(a.String(), b.String()) })
	if !cmp.Equal(got, want, inOrder) {
		return fmt.Errorf("the counts are %v, want %v", got, want)
	}
	return nil
}

// compare checks the target and the quarantine against those in memory.
func (p *replayer) compare() error {
	columns := p.columns("t")
	if columns.Has("x") != p.world.TargetWide {
		return fmt.Errorf("the target has the columns %v", columns.Names())
	}
	var want []string
	for _, r := range p.world.Target() {
		values := make([]string, len(columns))
		for i, c := range columns {
			values[i] = storyValue(r, strings.ToLower(c.Name))
		}
		want = append(want, strings.Join(values, " "))
	}
	slices.Sort(want)
	if got := p.rows("t"); !slices.Equal(got, want) {
		return fmt.Errorf("the target's rows %v (-want +got):\n%s", columns.Names(), cmp.Diff(want, got))
	}
	if len(p.world.Rejected) == 0 {
		return nil
	}
	want = nil
	for rev := range p.world.Rejected {
		want = append(want, fmt.Sprint(rev))
	}
	slices.Sort(want)
	// A row that is delivered twice may be there twice.
	if got := slices.Compact(p.rows("invalid", "rev")); !slices.Equal(got, want) {
		return fmt.Errorf("the quarantine has the revisions %v, want %v", got, want)
	}
	return nil
}

// storyValue returns a column of a row as [env.rows] would give it.
func storyValue(r simulation.Row, column string) string {
	at := func(rev int) string { return storyTime(rev).Format(time.RFC3339) }
	bit := map[bool]string{false: "0", true: "1"}
	if column == "x" && !r.Filled || column == "_valid_until" && r.Until == 0 {
		return "NULL"
	}
	return map[string]string{
		"id": fmt.Sprint(r.ID), "rev": fmt.Sprint(max(r.Rev, r.Flagged)), "n": fmt.Sprint(r.N), "seq": fmt.Sprint(r.Seq),
		"day": storyDay(r.Day).Format(time.DateOnly), "at": at(r.Rev), "x": fmt.Sprint(-r.Rev), "gone": bit[r.Flagged > 0],
		"_valid_from": at(r.Rev), "_valid_until": at(r.Until), "_is_current": bit[r.Until == 0],
	}[column]
}
