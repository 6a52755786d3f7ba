// Package drift writes the SQL that compares a source with its target, and the
// SQL that brings the target level.
package drift

import (
	"fmt"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// Conditions on the rows s of the table of drift, which has one row for each
// key or partition that is not level.
const (
	Missing   = "s._inc_source > 0 AND s._inc_target = 0"
	Extra     = "s._inc_source = 0 AND s._inc_target > 0"
	Differing = "s._inc_source > 0 AND s._inc_target > 0 AND s._inc_differs = 1"
	Repeated  = "s._inc_held > 1"
	HasNull   = "s._inc_null = 1"
)

// Comparison sets a source's rows against a target's.
type Comparison struct {
	strategy.Load
	Current strategy.Current

	// Expected has the source's rows with their verdicts against an empty target.
	Expected strategy.Summary

	By     dialect.Columns // identifies a key or a partition
	Grain  watermark.Grain // cuts the first of By
	Keyed  bool
	Within dialect.Filter // the rows to compare, on either side
}

func (c Comparison) identity(alias string) []string {
	exprs := c.SQL.Keys(alias, c.By)
	if c.Grain != 0 {
		exprs[0] = c.SQL.Trunc(exprs[0], c.By[0], c.Grain)
	}
	return exprs
}

// Find returns the step that makes the table of drift, and that table's name.
// The two sides are grouped together, because a join could not match every type
// of column, nor count the copies of a row.
func (c Comparison) Find() (strategy.Step, string) {
	q := c.SQL
	compared := c.Stored.Without(c.Current.Ignored)
	side := func(alias string, counts ...string) string {
		items := c.identity(alias)
		for i := range items {
			items[i] += " AS " + q.Ref("", c.By[i])
		}
		for i, column := range compared {
			items = append(items, fmt.Sprintf("%s AS _inc_%d", q.Ref(alias, column), i))
		}
		for i, name := range []string{"source", "invalid", "target", "held", "within"} {
			items = append(items, counts[i]+" AS _inc_"+name)
		}
		return "SELECT " + strings.Join(items, ", ")
	}
	// A key may have moved into the window or out of it, so both its rows are needed.
	bounds := c.Within
	if c.Keyed {
		bounds = nil
	}
	valid, invalid := strategy.Is(revision.Inserted), strategy.Is(revision.Rejected)
	held := "1"
	if c.Current.Reload { // rows that are not current are history, not repeats
		held = sqlb.Bit(c.Current.Rows.On("t"))
	}
	both := side("s", sqlb.Bit(valid), sqlb.Bit(invalid), "0", "0", sqlb.Bit(c.Within.On("s"))) +
		"\nFROM " + c.Expected.Verdicts + " AS s" + dialect.Where(dialect.Or(valid, invalid), c.Scope.And(bounds).On("s")) +
		"\nUNION ALL\n" + side("t", "0", "0", sqlb.Bit(c.Current.Rows.On("t")), held, sqlb.Bit(c.Within.On("t"))) +
		"\nFROM " + q.Table(c.Target.Table) + " AS t" + dialect.Where(c.Scope.And(bounds).On("t"))

	keys := q.Keys("s", c.By)
	variant := slices.Clone(keys)
	var named, anyNull []string
	for i, column := range c.By {
		named, anyNull = append(named, keys[i]+" AS "+q.Ref("", column)), append(anyNull, keys[i]+" IS NULL")
	}
	for i, column := range compared {
		variant = append(variant, q.Exact(fmt.Sprint("s._inc_", i), column))
	}
	const totals = "SUM(s._inc_source) AS _inc_source, SUM(s._inc_invalid) AS _inc_invalid, SUM(s._inc_target) AS _inc_target, " +
		"SUM(s._inc_held) AS _inc_held, MAX(s._inc_within) AS _inc_within"
	group := func(from, more string, by []string) string {
		return fmt.Sprintf("SELECT %s, %s%s\nFROM %s AS s\nGROUP BY %s", strings.Join(named, ", "), totals, more, dialect.Subquery(from), strings.Join(by, ", "))
	}
	each := group(group(both, "", variant), ", MAX("+sqlb.Bit("s._inc_source <> s._inc_target")+") AS _inc_differs", keys)

	drifts := "s._inc_differs = 1"
	if c.Keyed {
		// With an invalid row, the source does not say what its key should be.
		drifts = dialect.Or(Repeated, drifts) + " AND " + dialect.Or("s._inc_invalid = 0", dialect.Or(anyNull...))
	}
	return c.Stash("drift", fmt.Sprintf("SELECT s.*, %s AS _inc_null\nFROM %s AS s\nWHERE s._inc_within = 1 AND %s",
		sqlb.Bit(dialect.Or(anyNull...)), dialect.Subquery(each), drifts))
}

// Bury is like Repair, for the deletes that the source has of extra keys. Its
// writes come first.
func (c Comparison) Bury(table string, nulls bool) (prepare, writes []strategy.Step, err error) {
	if c.Current.Bury == nil {
		return nil, nil, nil
	}
	deletes := c.Load
	deletes.Work = c.Work.Named(c.Work.Name + "_bury")
	// Against an empty target, only a delete changes nothing.
	deletes.Batch = dialect.Subquery(fmt.Sprintf("SELECT %s\nFROM %s AS e\nJOIN %s AS s ON %s%s", c.SQL.List("e", c.Columns),
		c.Expected.Rows(revision.Unchanged), table, c.SQL.Match("e", "s", c.By, nulls), dialect.Where(Extra, "s._inc_held = 1")))
	judged, err := c.Current.Bury.Classify(deletes)
	if err != nil {
		return nil, nil, err
	}
	w, err := c.Current.Bury.Write(deletes, strategy.Summary{Verdicts: judged.Verdicts})
	return judged.Steps, w.Steps, err
}

// Repair returns the step that keeps the rows to write in a work table, and the
// steps that then write them. If nulls is false, no key or partition holds a NULL.
func (c Comparison) Repair(table string, nulls bool) (prepare strategy.Step, writes []strategy.Step) {
	q := c.SQL
	// joins matches a table of the target's columns to the drift, by the alias s.
	joins := func(alias string) string {
		if c.Grain == 0 {
			return q.Match(alias, "s", c.By, nulls)
		}
		cut, own := c.identity(alias)[0], q.Ref("s", c.By[0])
		if nulls {
			return dialect.And("NOT ("+q.Differ(cut, own)+")", q.Match(alias, "s", c.By[1:], true))
		}
		return dialect.And(cut+" = "+own, q.Match(alias, "s", c.By[1:], false))
	}
	bounds := c.Within
	if c.Keyed {
		bounds = nil
	}
	step, rows := c.Stash("repairs", fmt.Sprintf("SELECT %s, s._inc_held\nFROM %s AS e\nJOIN (SELECT DISTINCT %s, s._inc_held FROM %s AS s) AS s ON %s%s",
		q.List("e", c.Columns), c.Expected.Rows(revision.Inserted), q.List("s", c.By), table, joins("e"), dialect.Where(bounds.On("e"))))
	part := c.Scope.And(bounds)
	remove := dialect.Merge{Into: c.Target, From: table, On: part.And(joins), Delete: Extra}
	if !c.Keyed {
		replace := dialect.Replace{Into: c.Target, Where: part, By: c.By, Grain: c.Grain, NullSafe: nulls, From: rows, Columns: c.Stored}
		return step, strategy.Steps("repair", slices.Concat(q.Replace(replace), q.Merge(remove))...)
	}

	// A repeated key is deleted and inserted anew. Any other keeps its row, and
	// with it the columns that only the target has.
	remove.Delete = dialect.Or(Repeated, Extra)
	if len(c.Current.Retire) > 0 {
		remove.Delete, remove.Update, remove.Set = Repeated, Extra+" AND s._inc_held = 1", c.Current.Retire
	}
	var own dialect.Columns
	for _, a := range c.Current.Revive {
		own = append(own, a.Column)
	}
	write := dialect.Merge{
		Into: c.Target, From: rows, On: part.And(joins),
		Update: "s._inc_held = 1", Set: append(q.Assign(c.Stored.Without(c.Current.Ignored, own)), c.Current.Revive...),
		Insert: "s._inc_held <> 1", Values: append(q.Assign(c.Stored.Without(own)), c.Current.Revive...),
	}
	return step, strategy.Steps("repair", slices.Concat(q.Merge(remove), q.Merge(write))...)
}
