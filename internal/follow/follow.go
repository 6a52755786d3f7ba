// Package follow settles what a follower recomputes: nothing, the slices that its inputs'
// changes pick, or everything.
//
// The order of its reads is what makes a follower right while its inputs change. It reads
// their versions first, then stages what they logged, then looks whether the logs were
// whole, and only then is its query evaluated. So a change that the query may have missed
// has a version above the one that is stored, and the next run sees it.
package follow

import (
	"cmp"
	"context"
	"fmt"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/decide"
	"github.com/incremental/incremental/internal/digest"
	"github.com/incremental/incremental/internal/names"
	"github.com/incremental/incremental/internal/outcome"
	"github.com/incremental/incremental/internal/source"
	"github.com/incremental/incremental/internal/state"
	"github.com/incremental/incremental/strategy"
)

// Input is a table that a model follows.
type Input struct {
	Table dialect.Table
	On    []string // its columns; none if any change can alter any row
	As    []string // the follower's column for each
}

// Inputs are those of one model.
type Inputs []Input

// Columns returns the follower's columns by which slices are picked, once each.
func (inputs Inputs) Columns() (columns []string) {
	for _, in := range inputs {
		for _, name := range in.As {
			if !names.Has(columns, name) {
				columns = append(columns, name)
			}
		}
	}
	return columns
}

// How much a follower recomputes.
const (
	Nothing    = "nothing"
	Slices     = "slices"
	Everything = "everything"
)

// Env is what a follower's commit has settled before it looks at its inputs.
type Env struct {
	source.Access
	Query    *source.SQL
	Whole    source.Reader // of the query
	Facts    decide.Facts
	Decision decide.Decision
}

// Choice is what one commit recomputes.
type Choice struct {
	outcome.Following

	// Unregistered are the inputs that must learn of the follower. Until they have, all
	// that it can do is to recompute everything.
	Unregistered []Registration

	Staged []strategy.Step // have been run, and made the tables that the slices read
	After  []strategy.Step // follow the commit's claim

	slices []slice
	next   state.Following
}

// Registration is what an input must be told of a follower.
type Registration struct {
	Table    dialect.Table
	Follower state.Follower
	Columns  []string
}

// Choose reads the inputs' logs, and settles what to recompute.
func (inputs Inputs) Choose(ctx context.Context, env Env) (c Choice, err error) {
	if err := checkIdentity(ctx, env); err != nil {
		return c, err
	}
	tables, err := inputs.read(ctx, env)
	if err != nil {
		return c, err
	}
	follower := env.Store.Follower()
	c.next = state.Following{Definition: inputs.definition(env.Query), Inputs: map[string]state.Position{}, Rows: env.State.Following.Rows}
	c.Recomputed, c.Reason = Everything, ownReason(env, c.next.Definition)
	for _, t := range tables {
		c.next.Inputs[t.name] = t.now
		if t.now.Version != t.registration.Version {
			c.After = append(c.After, t.store.Acknowledge(follower, t.now))
		}
		if !t.registered {
			c.Unregistered = append(c.Unregistered, Registration{t.table, follower, t.followed.Names()})
		}
		if why := t.gap(); why != "" && c.Reason == "" {
			c.Reason = fmt.Sprint(t.table, " ", why)
		}
	}
	if env.Decision.Fresh() || env.State.Following.Definition != c.next.Definition {
		return c, nil
	}

	for _, t := range tables {
		if err := c.stage(ctx, env, t); err != nil {
			return c, err
		}
	}
	if c.Reason == "" {
		c.Reason, err = c.inexact(ctx, env)
	}
	if c.Reason == "" && err == nil {
		c.Reason, err = c.costlier(ctx, env)
	}
	switch {
	case err != nil || c.Reason != "":
		c.slices = nil
	case len(c.slices) == 0:
		c.Recomputed, c.Reason = Nothing, "no input changed"
	default:
		c.Recomputed, c.Reason = Slices, "the changes affect less than a third of the rows"
		err = c.prepare(ctx, env)
	}
	return c, err
}

// definition changes when stored rows may no longer be what the query gives.
func (inputs Inputs) definition(query *source.SQL) string {
	return digest.Of(query.Identity(), fmt.Sprintf("%q", inputs))
}

// ownReason says why the follower must recompute everything whatever its inputs did, or
// is "".
func ownReason(env Env, definition string) string {
	switch d, was := env.Decision, env.State.Following; {
	case d.Fresh() || d.Anew:
		return d.Reason
	case was.Definition == "" || len(was.Inputs) == 0:
		return "the model has no place in its inputs' logs"
	case was.Definition != definition:
		return "its query, arguments or inputs changed"
	case d.Alters() || len(d.Load.Unfilled) > 0:
		return "its columns changed"
	}
	return ""
}

// stage notes how an input table has changed, and stages the values that pick its slices.
func (c *Choice) stage(ctx context.Context, env Env, t table) error {
	why := t.gap()
	var changed []outcome.InputChange
	for _, in := range t.inputs {
		if why != "" || t.now.Version == t.was.Version {
			break
		}
		staged, err := stageValues(ctx, env, t, in, len(c.Staged))
		if err != nil {
			return err
		}
		c.Staged, c.slices = append(c.Staged, staged.step), append(c.slices, staged.slices()...)
		if staged.probed() {
			index := staged.index()
			c.Staged = append(c.Staged, index...)
			if err := env.Session.Conn.Run(ctx, index...); err != nil {
				return err
			}
		}
		if staged.count > 0 {
			changed = append(changed, outcome.InputChange{Table: t.table, Values: staged.count, Everything: len(in.on) == 0})
		}
		if staged.count > 0 && len(in.on) == 0 && c.Reason == "" {
			c.Reason = fmt.Sprint(t.table, " changed, and is followed on no columns")
		}
	}
	if why == "" && t.now.Version != t.was.Version {
		// The log may have been pruned or replaced while it was read.
		var err error
		if t.log, t.registration, err = t.store.ReadLog(ctx, env.Store.Follower()); err != nil {
			return err
		}
		why = t.gap()
	}
	if why != "" {
		changed, c.Reason = []outcome.InputChange{{Table: t.table, Everything: true}}, cmp.Or(c.Reason, fmt.Sprint(t.table, " ", why))
	}
	c.Inputs = append(c.Inputs, changed...)
	return nil
}

type alwaysSlices struct{}

// AlwaysSlices returns a context in which followers take slices to be the cheaper. It is
// for tests, whose tables are too small for that to be true.
func AlwaysSlices(ctx context.Context) context.Context {
	return context.WithValue(ctx, alwaysSlices{}, true)
}

func alwaysSliced(ctx context.Context) bool { return ctx.Value(alwaysSlices{}) != nil }

// costlier says why the slices would cost more than everything, or is "".
func (c *Choice) costlier(ctx context.Context, env Env) (string, error) {
	const share = 3 // slices are the cheaper for up to a third of the rows
	if len(c.slices) > 1 && !env.Query.Repeatable() {
		return "several slices changed, and the query's arguments cannot be bound more than once", nil
	}
	if len(c.slices) == 0 || alwaysSliced(ctx) {
		return "", nil
	}
	// A value that picks no stored row probably brings a new one.
	var affected int64
	for _, s := range c.slices {
		rows := s.count
		if d := env.Decision; (affected+rows)*share <= c.next.Rows && (len(d.Spec.Key) == 0 || !names.Within(d.Spec.Key, s.stored.Names())) {
			stored, err := env.Session.Conn.Count(ctx, stepName, countStored(d, s.alone(), c.next.Rows/share+1))
			if err != nil {
				return "", err
			}
			rows = max(rows, stored)
		}
		if affected += rows; affected*share > c.next.Rows {
			return "the changes affect over a third of the rows, so that is cheaper than slices", nil
		}
	}
	return "", nil
}

// Next returns what to store once the choice has been loaded with some counts.
func (c Choice) Next(counts outcome.Counts) state.Following {
	next := c.next
	if next.Rows += counts.Inserted - counts.Removed; c.Recomputed == Everything {
		next.Rows = counts.Candidates
	}
	return next
}

// Expected returns about how many rows the query gives, or 0 if it gives only slices.
func (c Choice) Expected() int64 {
	if c.Recomputed == Slices {
		return 0
	}
	return c.next.Rows
}

// Selected says in words which rows are read.
func (c Choice) Selected() string {
	return map[string]string{Nothing: "no row", Slices: "the slices that changed", Everything: "every row"}[c.Recomputed]
}
