package drift

import (
	"context"
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/decide"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/measure"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
)

// New describes the comparison of a staged source with its target. It returns the
// steps that pick, from the staged rows, those that the target should have, and
// that compare its history with them.
func New(q hostsql.SQL, d decide.Decision, staged strategy.Load, within dialect.Filter) (Comparison, []strategy.Step, error) {
	c := Comparison{Load: staged, Current: d.Storage.Current, Keyed: len(d.Spec.Key) > 0, Within: within}
	alone := staged
	alone.Fresh = true
	expected := alone.InsertAll()
	if c.Current.Latest != nil {
		// A revision need not be stored to choose among the source's rows.
		order, _ := alone.Columns.Pick(d.Spec.Order...)
		alone.Stored = alone.Stored.With(order...)
		var err error
		if expected, err = c.Current.Latest.Classify(alone); err != nil {
			return c, nil, fault.InModel(err)
		}
	}
	c.Expected = strategy.Summary{Verdicts: expected.Verdicts}

	switch {
	case c.Keyed:
		c.By, _ = c.Stored.Pick(d.Spec.Key...)
	case len(d.Storage.Index) > 0:
		c.By, c.Grain = d.Storage.Index, d.Spec.Grain
	default: // each distinct row is a partition of its own
		c.By = slices.DeleteFunc(slices.Clone(c.Stored), func(column dialect.Column) bool { return !measure.HasLiterals(q, column) })
	}
	if len(c.By) == 0 {
		return c, nil, fault.New(fault.ErrModel, "Strategy: no column could name a row that differs; give it a key")
	}
	if c.Current.Past == nil {
		return c, expected.Steps, nil
	}

	if within != nil { // as a repair would read them
		staged.Batch = sqlb.Rows(staged.Batch, within.On("s")).Relation(q.SQL)
	}
	steps, past, err := c.Current.Past(staged)
	if err != nil {
		return c, nil, fault.InModel(err)
	}
	c.past = past
	return c, slices.Concat(expected.Steps, steps), nil
}

// Finding is the keys or partitions that differ in one way.
type Finding struct {
	Count int64
	Keys  []string
}

// Findings is how a target differs from its source. The root package documents the fields.
type Findings struct {
	By                                             []string
	Missing, Extra, Differing, Duplicate, NullKeys Finding
	Invalid                                        int64
}

// Level reports whether nothing was found.
func (f Findings) Level() bool {
	return f.Missing.Count+f.Extra.Count+f.Differing.Count+f.Duplicate.Count+f.NullKeys.Count == 0
}

// Read reads a table of drift, and names up to limit keys of each kind.
func (c Comparison) Read(ctx context.Context, db *conn.Conn, table string, nullSafe bool, limit int) (Findings, error) {
	found := Findings{By: c.By.Names()}
	extra, differing, repeated, nullKey := isExtra, isDiffering, "", ""
	if c.Keyed {
		differing, repeated = dialect.And(isDiffering, targetRows+" <= 1"), isRepeated
	}
	if c.Keyed && !nullSafe {
		extra, nullKey = dialect.And(isExtra, sqlb.Not(hasNull)), hasNull
	}
	for _, kind := range []struct {
		condition string
		into      *Finding
	}{{isMissing, &found.Missing}, {extra, &found.Extra}, {differing, &found.Differing}, {repeated, &found.Duplicate}, {nullKey, &found.NullKeys}} {
		if kind.condition == "" {
			continue
		}
		samples, count, err := measure.Samples{From: sqlb.Rows(table, kind.condition).Relation(c.SQL), Key: c.By, Limit: limit}.Read(ctx, db)
		if err != nil {
			return found, err
		}
		kind.into.Count = count
		for _, s := range samples {
			kind.into.Keys = append(kind.into.Keys, s.Key)
		}
	}
	var err error
	found.Invalid, err = measure.Count(ctx, db, "count", c.Expected.Rows(revision.Rejected))
	return found, err
}

// HasValidRows reports whether the source has a row that a run would not reject.
func (c Comparison) HasValidRows(ctx context.Context, db *conn.Conn) (bool, error) {
	return db.Exists(ctx, "count", "SELECT 1 FROM "+c.Expected.Rows(revision.Inserted, revision.Unchanged)+" AS s")
}

// HasNulls reports whether a key or a partition in a table of drift holds a NULL.
func HasNulls(ctx context.Context, db *conn.Conn, table string) (bool, error) {
	return db.Exists(ctx, "count", "SELECT 1 FROM "+table+" AS s WHERE "+hasNull)
}

// Surplus returns how many rows a repair of a table of drift takes from the target.
func Surplus(ctx context.Context, db *conn.Conn, table string) (int64, error) {
	q := db.SQL
	// As text, because engines differ in the type of a sum.
	sum := q.Text("COALESCE(SUM("+targetRows+" - "+sourceRows+"), 0)", q.Column("", dialect.Type{Class: dialect.Integer}))
	return db.Count(ctx, "check", sqlb.Select{Items: []string{sum}, From: table + " AS s", Where: []string{targetRows + " > " + sourceRows}}.SQL(q.SQL))
}
