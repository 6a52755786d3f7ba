package conformance

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/commit"
	"github.com/incremental/incremental/internal/interrupt"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// leaseClock moves only when a test moves it, so no test races against a lease.
type leaseClock struct{ milliseconds atomic.Int64 }

func newLeaseClock(e *env) *leaseClock {
	if !usesLeases(e) {
		e.Skip("runs take a lock, and no lease")
	}
	c := new(leaseClock)
	c.milliseconds.Store(time.Now().UnixMilli())
	return c
}

func (c *leaseClock) now() time.Time       { return time.UnixMilli(c.milliseconds.Load()) }
func (c *leaseClock) pass(d time.Duration) { c.milliseconds.Add(d.Milliseconds()) }

func (c *leaseClock) config(lease time.Duration) incremental.Config {
	return incremental.Config{Clock: c.now, Lease: lease}
}

func needsIntents(e *env) {
	if e.q.Traits.Commit != dialect.ByStatement {
		e.Skip("a commit is atomic, so none is left half done")
	}
}

func leaseIsRenewed(e *env) {
	const lease = 300 * time.Millisecond
	clock := newLeaseClock(e)
	m := latest(e, "s", row{1, "a"})
	resume := pause(e, m, clock.config(lease))
	for range 2 {
		clock.pass(lease * 2 / 3)
		renewed := []string{fmt.Sprint(clock.now().Add(lease).UnixMilli())}
		for start := time.Now(); !slices.Equal(e.rows(commit.LeaseTable, "expires"), renewed); time.Sleep(lease / 10) {
			if time.Since(start) > time.Minute {
				e.Fatal("the lease was not renewed")
			}
		}
		// The run counts a renewal only once it has the reply.
		time.Sleep(moment(e) / 2)
	}
	busy(e, e.newRunner(e.db, clock.config(lease)), m)

	e.replace("s", row{1, "only a run that started over would read this"})
	e.check(resume())
	e.want("t", "", "1 a")
	e.want(commit.LeaseTable, "")
}

func expiredRunWritesNothingStale(e *env) {
	clock := newLeaseClock(e)
	m := latest(e, "s", row{1, "first"})
	e.load(m)
	e.replace("s", row{1, "stale"})
	resume := pause(e, m, clock.config(longLease))

	clock.pass(longLease)
	e.replace("s", row{1, "new"})
	e.runner = e.newRunner(e.db, clock.config(longLease))
	e.loads(m, counts{Updated: 1})

	e.check(resume())
	equal(e, "the tables", tableContents(e), map[string][]string{"t": {"1 new"}, commit.LeaseTable: nil})
}

// With no key and no selector, a run that started over would append its batch again.
func expiryAmidWritesLoadsNoRowTwice(e *env) {
	needsIntents(e)
	clock := newLeaseClock(e)
	m := latest(e, "s", row{1, "a"})
	m.Strategy = strategy.Append{}
	config := clock.config(longLease)
	config.OnProgress = func(p incremental.Progress) {
		if p.Step == "write" {
			clock.pass(longLease)
		}
	}
	_, err := e.newRunner(e.db, config).Run(e.Context(), m, incremental.RunID("batch"))
	if !errors.Is(err, incremental.ErrUnknownCommit) || errors.Is(err, incremental.ErrConflict) {
		e.Fatalf("got the error %s\nwant only ErrUnknownCommit", explain(err))
	}
	e.runner = e.newRunner(e.db, clock.config(longLease))
	report, err := e.runner.Run(e.Context(), m, incremental.RunID("batch"))
	e.check(err)
	equal(e, "whether the run is known to be a repeat", report.Repeated, true)
	e.want("t", "", "1 a")
}

// crashAmidWrites leaves a load half done. It returns the model, and the tables
// and the mark that the load would have given.
func crashAmidWrites(e *env) (m incremental.Model, want map[string][]string, mark watermark.Value) {
	needsIntents(e)
	d := strategyCases()[0]
	m = d.start(e)
	e.load(m)
	d.advance(e)
	restore := checkpoint(e)
	db, runner := interruptible(e)
	undisturbed, err := runner.Run(e.Context(), m)
	e.check(err)
	want = tableContents(e)

	restore()
	write := slices.IndexFunc(db.Statements(), func(s interrupt.Statement) bool { return s.Step == "write" })
	db.Arm(interrupt.Fault{At: write + 1, After: true, Crash: true})
	if _, err := runner.Run(e.Context(), m); !errors.Is(err, incremental.ErrUnknownCommit) {
		e.Fatalf("got the error %s\nwant ErrUnknownCommit", explain(err))
	}
	return m, want, undisturbed.Mark
}

// The source no longer has the batch, so only the recorded intent can finish it.
func takeoverFinishesTheWrites(e *env) {
	m, want, mark := crashAmidWrites(e)
	e.replace("s")
	busy(e, e.runner, m)

	// A takeover that fails must leave the intent for the next.
	e.exec(`ALTER TABLE {t} RENAME COLUMN "n" TO "hidden"`)
	if _, err := afterLease(e).Run(e.Context(), m); err == nil || !strings.Contains(err.Error(), commit.LeaseTable) {
		e.Fatalf("got the error %s\nwant one that names the way out", explain(err))
	}
	e.exec(`ALTER TABLE {t} RENAME COLUMN "hidden" TO "n"`)

	e.runner = afterLease(e)
	report := e.loads(m, counts{})
	equal(e, "the tables after the takeover", tableContents(e), want)
	equal(e, "the mark", report.Mark, mark)
}

func takeoverForgetsADroppedTarget(e *env) {
	m, _, _ := crashAmidWrites(e)
	e.exec("DROP TABLE {t}")
	e.runner = afterLease(e)
	equal(e, "the mode", e.load(m).Mode, incremental.ModeInitial)
	e.want("t", "id n", "1 11", "3 30", "5 50", "6 60")
	equal(e, "the work tables", e.tables("_incremental_work"), nil)
}
