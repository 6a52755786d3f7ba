// Package verify learns whether the engine did to the target what a commit's writes
// asked. A policy, a trigger or a conflict clause can drop a write with no error.
//
// Each write has its effects. Where the driver reports as many rows as they call for,
// that costs nothing. Otherwise the rows are read back.
package verify

import (
	"context"
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/catalog"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/effect"
	"github.com/incremental/incremental/internal/outcome"
	"github.com/incremental/incremental/strategy"
)

// Steps makes a step of each statement, with its effects.
func Steps(name string, statements ...[]effect.Statement) (steps []strategy.Step) {
	for _, s := range slices.Concat(statements...) {
		steps = append(steps, strategy.Step{Name: name, SQL: s.SQL, Effects: s.Effects})
	}
	return steps
}

// Verifier verifies the writes of one commit.
type Verifier struct {
	Target     dialect.Table
	Properties catalog.Properties
	Counted    map[string]int64 // the results of count queries that have been run already

	Recount   bool // inserts are always read back, since another writer could double a key
	Contested bool // a write that is missed may be another writer's doing
	Lenient   bool // a dropped write is only a warning
}

// Run runs steps in a transaction, and verifies each.
func (v Verifier) Run(ctx context.Context, c *conn.Conn, steps ...strategy.Step) (warnings []outcome.Warning, err error) {
	for {
		i := slices.IndexFunc(steps, func(s strategy.Step) bool { return len(s.Effects) > 0 })
		if i < 0 {
			return warnings, c.Run(ctx, steps...)
		}
		if err := c.Run(ctx, steps[:i]...); err != nil {
			return nil, err
		}
		missed, err := v.write(ctx, c, steps[i])
		if err != nil {
			return nil, err
		}
		for _, m := range missed {
			if !v.Lenient || m.doubled() {
				return nil, v.explain(m)
			}
			warnings = append(warnings, outcome.Warn(outcome.WarnDropped, "%v, so the counts are of what was asked", m)...)
		}
		steps = steps[i+1:]
	}
}

// write runs one step, and returns the effects that it did not have.
func (v Verifier) write(ctx context.Context, c *conn.Conn, step strategy.Step) ([]miss, error) {
	var expected []expectation
	var asked, gain int64
	trusted, displaces := c.SQL.Traits.Affected != dialect.CountsNothing, false
	for _, e := range step.Effects {
		own := e.Table == v.Target
		// A trigger may set a column, so an update that is counted is taken for done.
		if own && (v.Properties.Miscounts && e.Action != dialect.Updates || v.Recount && e.Action == dialect.Inserts) {
			trusted = false
		}
		x, err := v.expect(ctx, c, e, trusted)
		if err != nil {
			return nil, err
		}
		if expected, asked = append(expected, x), asked+x.rows; e.Action == dialect.Inserts {
			gain += x.rows
		}
		displaces = own && v.Properties.Displaces && e.Action != dialect.Deletes
	}
	var size string
	if displaces {
		size = "SELECT COUNT(*) FROM " + c.SQL.Table(v.Target)
	}
	before, err := c.Count(ctx, stepName, size)
	if err != nil {
		return nil, err
	}

	affected, counted, err := c.Affect(ctx, step)
	if err != nil {
		return nil, err
	}
	var missed []miss
	switch {
	case trusted && counted && affected == asked:
	case trusted && counted && step.Effects[0].Cumulative: // nothing tells its rows from older ones
		missed = []miss{{Action: dialect.Inserts, Found: affected, Wanted: asked}}
	default:
		missed, err = readBack(ctx, c, expected)
	}
	if err != nil || len(missed) > 0 || !displaces {
		return missed, err
	}
	after, err := c.Count(ctx, stepName, size)
	if lost := before + gain - after; lost > 0 {
		missed = []miss{{Displaced: lost}}
	}
	return missed, err
}

// expect reads what must be known of an effect before its statement runs. If the
// driver's figure is trusted, that is only what to compare the figure with.
func (v Verifier) expect(ctx context.Context, c *conn.Conn, e dialect.Effect, trusted bool) (x expectation, err error) {
	x = expectation{Effect: e, rows: e.Rows}
	if rows, known := v.Counted[e.Count]; known && e.Count != "" {
		x.rows = rows
	} else if e.Count != "" && (trusted || e.Action != dialect.Deletes) {
		if x.rows, err = c.Count(ctx, stepName, e.Count); err != nil {
			return x, err
		}
	}
	if e.Cumulative && !trusted {
		x.before, err = c.Count(ctx, stepName, countStored(c.SQL.SQL, e))
	}
	return x, err
}

// Ahead is for writes that are not run one by one in a transaction. It returns, by the
// SQL of each, a query that has rows afterwards if the write was missed.
func (v Verifier) Ahead(ctx context.Context, c *conn.Conn, steps []strategy.Step) (map[string]string, error) {
	missed := map[string]string{}
	for _, step := range steps {
		if v.Lenient || len(step.Effects) == 0 {
			continue
		}
		expected := make([]expectation, len(step.Effects))
		for i, e := range step.Effects {
			known := e
			known.Count = "" // which may depend on the writes before this one
			x, err := v.expect(ctx, c, known, false)
			if err != nil {
				return nil, err
			}
			x.Effect, x.later = e, e.Count != ""
			expected[i] = x
		}
		missed[step.SQL] = misses(c.SQL.SQL, expected)
	}
	return missed, nil
}
