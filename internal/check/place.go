package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/decide"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/measure"
	"github.com/incremental/incremental/internal/outcome"
	"github.com/incremental/incremental/internal/plural"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/strategy"
)

// Commit says what a commit can show of the target before it is published.
type Commit struct {
	Swaps   bool // the target's next rows are in a relation of their own
	CanUndo bool // the writes can be looked at, and then rolled back
}

// place is where in a load a check is tested.
type place int

const (
	onCounts    place = iota // before the writes, by how many rows they remove
	onBatch                  // before the writes
	onSwap                   // on the rows that are to replace the target
	onCopy                   // on a copy of the target, on which the writes are rehearsed
	afterWrites              // on the target, before the commit
)

// place is the rule for where checks run.
func (c Check) place(at Commit) place {
	switch {
	case c.offenders == nil:
		return onCounts
	case !c.onTarget:
		return onBatch
	case at.Swaps:
		return onSwap
	case at.CanUndo:
		return afterWrites
	default:
		return onCopy
	}
}

// NeedsCopy reports whether some check can look only at a copy of the target.
func (l List) NeedsCopy(at Commit) bool {
	return slices.ContainsFunc(l, func(c Check) bool { return c.place(at) == onCopy })
}

// Subject is what a load gives its checks to look at.
type Subject struct {
	Commit
	Batch string        // a query for the rows that are written
	Swap  string        // a relation, if the load swaps
	Copy  dialect.Table // the target's copy, if one is needed

	// Lost returns by how many rows the target shrinks.
	Lost func(context.Context, *conn.Conn) (int64, error)
}

// Schedule is a load's checks, by when they are tested.
type Schedule struct{ Before, OnCopy, After []Assertion }

// Schedule gives each check its place in a load.
func (l List) Schedule(d decide.Decision, s Subject) (schedule Schedule) {
	q := d.Load.SQL
	for _, c := range l {
		switch c.place(s.Commit) {
		case onCounts:
			schedule.Before = append(schedule.Before, c.onShare(d, s.Lost))
		case onBatch:
			schedule.Before = append(schedule.Before, c.on(d, s.Batch))
		case onSwap:
			schedule.Before = append(schedule.Before, c.on(d, sqlb.Select{Items: q.Refs("s", d.Load.Stored), From: s.Swap + " AS s"}.SQL(q)))
		case onCopy:
			schedule.OnCopy = append(schedule.OnCopy, c.on(d, d.InScope(s.Copy, "*").SQL(q)))
		case afterWrites:
			schedule.After = append(schedule.After, c.on(d, d.InScope(d.Load.Target.Table, "*").SQL(q)))
		}
	}
	return schedule
}

// ForCompile returns the checks that compiled SQL tests, and refuses those that
// need a Runner. Checks that only warn are left out.
func (l List) ForCompile(protocol dialect.Protocol) (kept List, err error) {
	for _, c := range l {
		switch {
		case c.warns:
		case c.offenders == nil || c.onTarget && protocol == dialect.ByStatement:
			return nil, fault.New(fault.ErrUnsupported, "Checks: %s needs a Runner here; leave it out of a compiled model", c.name)
		default:
			kept = append(kept, c)
		}
	}
	return kept, nil
}

// ForRepair returns the checks that apply to a repair. It has no batch to count,
// is not rehearsed, and may write no rows.
func (l List) ForRepair(at Commit, engine string, writes bool) (kept List, err error) {
	for _, c := range l {
		switch where := c.place(at); {
		case where == onCopy && !c.warns:
			return nil, fault.New(fault.ErrUnsupported, "Checks: %s cannot undo a repair that fails %s; leave that check out of the model that you repair", engine, c.name)
		case where == onCopy, where == onBatch && (c.counts || !writes):
		default:
			kept = append(kept, c)
		}
	}
	return kept, nil
}

// on returns the assertion of a check on the rows of a query.
func (c Check) on(d decide.Decision, rows string) Assertion {
	offenders, what := c.query(d, rows), "batch"
	if c.onTarget {
		what = "target"
	}
	a := Assertion{Message: "the check " + c.name + " failed", Test: func(ctx context.Context, db *conn.Conn) ([]outcome.Warning, error) {
		n, err := measure.Count(ctx, db, "check", dialect.Subquery(offenders))
		if err != nil || n == 0 {
			return nil, err
		}
		if !c.counts {
			return c.fail("%s in the %s", plural.Of(n, "offender"), what)
		}
		if n, err = measure.Count(ctx, db, "check", dialect.Subquery(rows)); err != nil {
			return nil, err
		}
		return c.fail("the %s has %s", what, plural.Of(n, "row"))
	}}
	if !c.warns {
		a.Offenders = offenders
	}
	return a
}

// onShare returns the assertion of MaxRemoved.
func (c Check) onShare(d decide.Decision, count func(context.Context, *conn.Conn) (int64, error)) Assertion {
	return Assertion{Test: func(ctx context.Context, db *conn.Conn) ([]outcome.Warning, error) {
		lost, err := count(ctx, db)
		if err != nil || lost == 0 {
			return nil, err
		}
		had, err := db.Count(ctx, "check", d.CurrentRows("COUNT(*)").SQL(d.Load.SQL))
		if err != nil || float64(lost) <= c.maxShare*float64(had) {
			return nil, err
		}
		return c.fail("%d of the target's %s would go", lost, plural.Of(had, "row"))
	}}
}

func (c Check) fail(format string, args ...any) ([]outcome.Warning, error) {
	message := "the check " + c.name + " failed: " + fmt.Sprintf(format, args...)
	if c.warns {
		return outcome.Warn(outcome.WarnCheck, "%s", message), nil
	}
	return nil, fault.New(fault.ErrCheck, "%s; correct the source, or make the check only Warn", message)
}

// Shrinkage returns how many rows a load with these counts takes from the target.
func Shrinkage(d decide.Decision, c outcome.Counts) int64 {
	// Inserted rows make up for removed ones only where they take their place.
	lost := c.Removed + c.Closed
	if d.Fresh() || c.Closed > 0 || d.Spec.Unit != strategy.EachRow {
		lost = max(0, lost-c.Inserted)
	}
	return lost + c.Deleted
}
