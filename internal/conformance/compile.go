package conformance

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// runByHand runs a plan as a host with a client of its own would: on one
// connection, with the writes in a transaction, and cleaning up whatever happens.
func runByHand(e *env, p incremental.Plan) error {
	e.Helper()
	ctx := e.Context()
	conn, err := e.db.Conn(ctx)
	e.check(err)
	defer conn.Close()
	run := func(on execer, phase incremental.Phase) error {
		for _, step := range p.Steps {
			if step.Phase != phase {
				continue
			}
			if _, err := on.ExecContext(ctx, step.SQL, step.Args...); err != nil {
				return &incremental.StepError{Step: string(phase), SQL: step.SQL, Err: err}
			}
		}
		return nil
	}
	phases := []incremental.Phase{
		incremental.PhasePrepare, incremental.PhaseStage, incremental.PhaseClassify, incremental.PhaseGuard,
		incremental.PhaseDefine, incremental.PhaseWrite, incremental.PhaseCleanUp,
	}
	if !slices.IsSortedFunc(p.Steps, func(a, b incremental.Step) int { return slices.Index(phases, a.Phase) - slices.Index(phases, b.Phase) }) {
		e.Fatalf("the steps are not in the order of their phases:\n%v", p)
	}
	for _, phase := range phases[:len(phases)-1] {
		if phase == incremental.PhaseWrite && e.q.Traits.Commit == dialect.InTransaction {
			tx, beginErr := conn.BeginTx(ctx, nil)
			e.check(beginErr)
			if err = run(tx, phase); err == nil {
				e.check(tx.Commit())
			} else {
				e.check(tx.Rollback())
			}
		} else {
			err = run(conn, phase)
		}
		if err != nil {
			break
		}
	}
	if err := run(conn, incremental.PhaseCleanUp); err != nil {
		e.Fatal(explain(err))
	}

	// A temporary table shows only on its own connection.
	if e.q.Traits.Temporary {
		for _, name := range slices.Compact(slices.Sorted(slices.Values(workTable.FindAllString(p.String(), -1)))) {
			work := e.q.Work(p.Target, name)
			if _, err := conn.ExecContext(ctx, "SELECT 1 FROM "+e.q.Table(work)); err == nil {
				e.Fatalf("%v was left behind", work)
			}
		}
	}
	equal(e, "the tables left behind", slices.Concat(e.tables("_incremental_work"), e.tables("_incremental_next")), nil)
	return err
}

type execer interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

var workTable = regexp.MustCompile(`_incremental_work\w*`)

// compile compiles a model of the source "s", at the test's clock.
func compile(e *env, m incremental.Model, in incremental.Inputs) incremental.Plan {
	e.Helper()
	in.Columns, in.Now = e.columns("s"), e.now
	p, err := incremental.Compile(e.dialect, m, in)
	e.check(err)
	return p
}

// loadsAlike loads a model with Run, and by hand into the table "compiled". Both
// must then have the same columns and rows.
func loadsAlike(e *env, m incremental.Model, in incremental.Inputs, options ...incremental.Option) {
	e.Helper()
	e.load(m, options...)
	twin := m
	if twin.Target = e.table("compiled"); m.Quarantine.Name != "" {
		twin.Quarantine = e.table("compiled_rejects")
	}
	if err := runByHand(e, compile(e, twin, in)); err != nil {
		e.Fatal(explain(err))
	}
	equal(e, "the compiled columns", e.columns("compiled"), e.columns(m.Target.Name))
	equal(e, "the compiled rows", e.rows("compiled"), e.rows(m.Target.Name))
}

func compiledLoadsGiveWhatRunGives(e *env) {
	key, byDay := []string{"id"}, watermark.HighWater{Column: "day"}
	deletes := revision.Tombstone{Column: "op", Value: "D"}
	march := func(day int) watermark.Value { return watermark.Date(2025, time.March, day) }
	fromMark, window := watermark.Range{From: march(2)}, watermark.Range{From: march(2), To: march(4)}
	for _, c := range []struct {
		name     string
		strategy strategy.Strategy
		selector watermark.Selector
		second   watermark.Range
		want     string // the values after the second load
		variant  bool   // of a strategy that another case covers
	}{
		{"Append", strategy.Append{}, byDay, fromMark, "a b c c2 d e f", false},
		{"AppendByKey", strategy.Append{Key: key}, byDay, fromMark, "a b c d f", true},
		{"Merge", strategy.Merge{Key: key, Revision: revision.Greatest("day"), Tombstone: deletes}, byDay, fromMark, "b c2 d f", false},
		{"SoftDeletes", strategy.Merge{Key: key, Revision: revision.Greatest("day"), Tombstone: revision.Tombstone{Column: "op", Value: "D", Flag: "gone"}}, byDay, fromMark, "a b c2 d f", true},
		{"DeleteMissing", strategy.Merge{Key: key, DeleteMissing: true}, nil, watermark.Range{}, "b c2 d e f old", true},
		{"DeleteInsertByKey", strategy.DeleteInsert{Key: key}, byDay, fromMark, "b c2 d e f", true},
		{"DeleteInsert", strategy.DeleteInsert{Group: []string{"day"}}, byDay, window, "a b c2 d e", false},
		{"InsertOverwrite", strategy.InsertOverwrite{Partition: []string{"day"}}, byDay, window, "a b c2 d e", false},
		{"TimeInterval", strategy.TimeInterval{Column: "day"}, nil, window, "a b c2 d e", false},
		{"TruncateInsert", strategy.TruncateInsert{}, nil, watermark.Range{}, "b c2 d e f old", false},
		{"CreateReplace", strategy.CreateReplace{}, nil, watermark.Range{}, "b c2 d e f old", false},
		{"SCD2", strategy.SCD2{Key: key, Time: "day", Tombstone: deletes}, byDay, fromMark, "a b c c2 d f", false},
		{"SCD2ByClock", strategy.SCD2{Key: key, CloseMissing: true}, nil, watermark.Range{}, "a b c c2 d e f old", true},
	} {
		if c.variant && e.slow() && !full() {
			e.Logf("%s runs here only with INCREMENTAL_FULL=1", c.name)
			continue
		}
		e.sub(c.name, func(e *env) {
			e.now = time.Date(2025, time.April, 1, 0, 0, 0, 0, time.UTC)
			e.create("s", []string{"id int", "day date", "value text", "op text"},
				row{1, "2025-03-01", "a", nil}, row{2, "2025-03-02", "b", nil}, row{3, "2025-03-02", "c", nil})
			m := incremental.Model{Target: e.table("t"), Source: e.from("s"), Select: c.selector, Strategy: c.strategy, Refresh: incremental.RefreshAllowed}
			loadsAlike(e, m, incremental.Inputs{Mode: incremental.ModeInitial})

			e.now = e.now.Add(time.Hour)
			e.replace("s", row{9, "2025-03-01", "old", nil}, row{2, "2025-03-02", "b", nil}, row{3, "2025-03-03", "c2", nil},
				row{4, "2025-03-03", "d", nil}, row{1, "2025-03-03", "e", "D"}, row{5, "2025-03-04", "f", nil})
			var options []incremental.Option
			if !c.second.To.IsZero() {
				options = append(options, incremental.Window(c.second.From, c.second.To))
			}
			loadsAlike(e, m, incremental.Inputs{Range: c.second}, options...)
			e.want("compiled", "value", strings.Fields(c.want)...)

			e.now = e.now.Add(time.Hour)
			e.replace("s", row{1, "2025-03-01", "anew", nil})
			refresh := incremental.Inputs{Mode: incremental.ModeFullRefresh}
			for _, step := range compile(e, m, refresh).Steps {
				if e.q.Traits.Commit == dialect.ByStatement && strings.HasPrefix(step.SQL, "DELETE FROM "+e.q.Table(m.Target)) {
					e.Fatalf("a refresh leaves the target empty between two statements:\n%s", step.SQL)
				}
			}
			loadsAlike(e, m, refresh, incremental.FullRefresh())
			e.want("compiled", "value", "anew")
		})
	}
}

func compiledLoadsQuarantine(e *env) {
	m, _ := changes(e, row{1, 1, "a", nil}, row{nil, 1, "no key", nil}, row{2, 2, "x", nil}, row{2, 2, "y", nil})
	m.Quarantine = e.table("rejects")
	loadsAlike(e, m, incremental.Inputs{Mode: incremental.ModeInitial})
	e.insert("s", row{3, nil, "no revision", nil}, row{1, 2, "b", nil})
	loadsAlike(e, m, incremental.Inputs{})
	e.want("compiled", "", "1 2 b")
	e.want("compiled_rejects", "value", "no key", "no revision", "x", "y")
	equal(e, "the reasons", e.rows("compiled_rejects", "value", "_incremental_reason"), e.rows("rejects", "value", "_incremental_reason"))
}

func compiledGuardsStopTheLoad(e *env) {
	base, merge := changes(e, row{1, 1, "a", nil})
	e.check(runByHand(e, compile(e, base, incremental.Inputs{Mode: incremental.ModeInitial})))
	merge.DeleteMissing = true
	type model = incremental.Model
	use := func(s strategy.Strategy) func(*model) { return func(m *model) { m.Strategy = s } }
	check := func(c incremental.Check) func(*model) { return func(m *model) { m.Checks = []incremental.Check{c} } }
	good := row{2, 2, "b", nil}
	for _, c := range []struct {
		name    string
		rows    []row
		change  func(*model)
		mode    incremental.Mode
		mention string
	}{
		{"a NULL key", []row{good, {nil, 2, "c", nil}}, func(*model) {}, "", "invalid rows"},
		{"a conflict with the target", []row{good, {1, 1, "other", nil}}, func(*model) {}, "", "invalid rows"},
		{"a NULL cursor", []row{good, {3, 3, nil, nil}}, func(m *model) { m.Select = watermark.HighWater{Column: "value"} }, "", "is NULL"},
		{"a check of the batch", []row{{2, 2, nil, nil}}, check(incremental.NotNull("value")), "", "NotNull(value)"},
		{"a check of the target", []row{{2, 2, "a", nil}}, check(incremental.Unique("value").OnTarget()), "", "Unique(value)"},
		{"an empty refresh", nil, func(*model) {}, incremental.ModeFullRefresh, "AllowEmpty"},
		{"an empty DeleteMissing", nil, use(merge), "", "AllowEmpty"},
		{"an empty TruncateInsert", nil, use(strategy.TruncateInsert{}), "", "AllowEmpty"},
		{"an empty CreateReplace", nil, use(strategy.CreateReplace{}), "", "AllowEmpty"},
	} {
		m := base
		c.change(&m)
		e.replace("s", c.rows...)
		p, err := incremental.Compile(e.dialect, m, incremental.Inputs{Columns: e.columns("s"), Mode: c.mode})
		if c.name == "a check of the target" && e.q.Traits.Commit == dialect.ByStatement {
			equal(e, "whether a check that cannot be undone is refused", errors.Is(err, incremental.ErrUnsupported), true)
			continue
		}
		e.check(err)
		if err := runByHand(e, p); err == nil || !strings.Contains(err.Error(), c.mention) {
			e.Errorf("%s: got the error %s\nwant one that mentions %q", c.name, explain(err), c.mention)
		}
		equal(e, fmt.Sprint("the rows after ", c.name), e.rows("t"), []string{"1 1 a"})
	}

	base.Strategy, base.AllowEmpty = strategy.TruncateInsert{}, true
	e.check(runByHand(e, compile(e, base, incremental.Inputs{})))
	e.want("t", "")
}

func compiledLoadsKeepToTheirScope(e *env) {
	e.create("s", []string{"tenant int", "id int"}, row{1, 1}, row{1, 2}, row{2, 1})
	tenant := func(n int64) incremental.Model {
		query := "SELECT * FROM {s} WHERE \"tenant\" = " + e.q.Param(1, e.column("tenant int"))
		return incremental.Model{
			Target: e.table("t"), Source: incremental.Query(e.sql(query), n), Scope: map[string]watermark.Value{"tenant": watermark.Int(n)},
			Strategy: strategy.Merge{Key: []string{"id"}},
		}
	}
	loadsAlike(e, tenant(1), incremental.Inputs{Mode: incremental.ModeInitial})
	loadsAlike(e, tenant(2), incremental.Inputs{})
	e.replace("s", row{1, 3})
	loadsAlike(e, tenant(1), incremental.Inputs{Mode: incremental.ModeFullRefresh}, incremental.FullRefresh())
	e.want("compiled", "", "1 3", "2 1")
}
