package incrementaltest

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/incrementaltest/internal/tables"
	"github.com/incremental/incremental/internal/source"
	"github.com/incremental/incremental/internal/upload"
)

// Sample is the rows that [Converges] feeds to a model.
type Sample[T any] struct {
	// Rows are structs as [Seed] takes them. A handful will do, if some share a
	// key, a group or a time.
	Rows []T

	// Table is the one that the model's source reads, to which each batch is
	// added. If it has no Name, each batch in turn takes the place of the model's
	// source, as an [incremental.Slice].
	Table incremental.Table

	// Stamp sets what a row is given on arrival, such as a sequence number or a
	// load time, in a shallow copy of the nth row to arrive, from 1. If nil,
	// rows arrive as they are.
	Stamp func(row *T, n int)

	// Ignore names target columns that a rebuild may fill differently.
	Ignore []string

	// Orders is how many orders are tried, at most. If zero, it is 30, which is
	// all that there are for three rows.
	Orders int
}

// Converges checks that a model is safe to rerun, and gives the table that one
// rebuild gives, however the sample's rows are ordered and batched. If not, it
// reports the smallest order that it finds to break the model: one from which no
// row can be dropped. It tries the same orders every time.
//
// The target and the sample's table must be missing or empty, and are left empty.
// The model's Checks are not run, since a batch may have any of the rows.
func Converges[T any](t testing.TB, db *sql.DB, config incremental.Config, m incremental.Model, sample Sample[T]) {
	t.Helper()
	ctx := t.Context()
	x, err := newExperiment(ctx, db, config, m, sample)
	if err != nil {
		t.Fatalf("Converges %v: %v", m.Target, err)
	}
	if o, found := x.search(ctx); found != nil {
		t.Errorf("%v %s when rows arrive like this:\n%s%s", m.Target, found.what, x.describe(o), found.detail)
	} else if !x.filled {
		t.Errorf("Converges %v: no order left a row in it, so nothing was compared; check that the source reads Sample.Table", m.Target)
	}
	if err := x.empty(ctx, m.Target, sample.Table); err != nil {
		t.Errorf("Converges %v: emptying the tables: %v", m.Target, err)
	}
}

// experiment feeds one sample to one model.
type experiment[T any] struct {
	Sample[T]
	database
	model  incremental.Model
	shape  upload.Shape[T]
	filled bool // some load has left a row in the target
}

func newExperiment[T any](ctx context.Context, db *sql.DB, config incremental.Config, m incremental.Model, sample Sample[T]) (*experiment[T], error) {
	switch {
	case len(sample.Rows) == 0:
		return nil, errors.New("Sample.Rows: there are none, so nothing would be checked")
	case sample.Orders < 0:
		return nil, errors.New("Sample.Orders: cannot be negative")
	}
	m.Refresh, m.AllowEmpty, m.Checks = incremental.RefreshAllowed, true, nil
	d, err := newDatabase(db, config)
	if err != nil {
		return nil, err
	}
	x := &experiment[T]{Sample: sample, database: d, model: m}
	x.q.Location = m.Location
	if x.shape, err = upload.ShapeOf[T](nil); err != nil {
		return nil, fmt.Errorf("Sample.Rows: %w", err)
	}
	return x, x.requireEmpty(ctx, m.Target, sample.Table)
}

// search returns the first order that breaks the model, shrunk, or a nil finding.
func (x *experiment[T]) search(ctx context.Context) (order, *finding) {
	for _, o := range orders(len(x.Rows), cmp.Or(x.Orders, 30)) {
		if found := x.try(ctx, o); found != nil {
			return smallest(o, found, func(o order) *finding { return x.try(ctx, o) })
		}
	}
	return nil, nil
}

// try loads each batch twice and then rebuilds. It returns nil if all is well.
func (x *experiment[T]) try(ctx context.Context, o order) *finding {
	if err := x.empty(ctx, x.Table); err != nil {
		return failure(err)
	}
	batches := x.arrivals(o)
	// The first load is a refresh, so that the last order's mark and tombstones go.
	options := []incremental.Option{incremental.FullRefresh()}
	var loaded []string
	for i, batch := range batches {
		if x.Table.Name != "" {
			if err := tables.Insert(ctx, x.db, x.q, x.Table, batch); err != nil {
				return failure(err)
			}
		}
		var err error
		if loaded, err = x.load(ctx, batch, options...); err != nil {
			return failure(err)
		}
		options = nil
		again, err := x.load(ctx, batch)
		if err != nil {
			return failure(err)
		}
		if diff := tables.Difference(loaded, again); diff != "" {
			return &finding{"is not safe to rerun", fmt.Sprintf("after batch %d (-one run +two runs):\n%s", i+1, diff)}
		}
	}
	rebuilt, err := x.load(ctx, slices.Concat(batches...), incremental.FullRefresh())
	if err != nil {
		return failure(fmt.Errorf("the rebuild: %w", err))
	}
	if diff := tables.Difference(rebuilt, loaded); diff != "" {
		return &finding{"differs from a rebuild", "(-rebuilt +loaded):\n" + diff}
	}
	return nil
}

// arrivals returns the stamped rows of each batch.
func (x *experiment[T]) arrivals(o order) [][]T {
	batches, n := make([][]T, len(o)), 0
	for b, indexes := range o {
		for _, i := range indexes {
			row := x.Rows[i]
			if n++; x.Stamp != nil {
				x.Stamp(&row, n)
			}
			batches[b] = append(batches[b], row)
		}
	}
	return batches
}

// load runs the model, and returns the target's rows as text.
func (x *experiment[T]) load(ctx context.Context, batch []T, options ...incremental.Option) (all []string, err error) {
	m := x.model
	if x.Table.Name == "" {
		m.Source = incremental.Slice(batch)
	}
	if _, err := x.runner.Run(ctx, m, options...); err != nil {
		return nil, err
	}
	all, err = x.read(ctx, m.Target, x.Ignore)
	x.filled = x.filled || len(all) > 0
	return all, err
}

// describe lists an order's rows by batch.
func (x *experiment[T]) describe(o order) string {
	names := fieldNames(x.shape)
	var b strings.Builder
	for i, batch := range x.arrivals(o) {
		for values, err := range x.shape.Rows(source.Each(batch)) {
			if err == nil { // or else the finding names the row
				fmt.Fprintf(&b, "  batch %d: %s\n", i+1, rowText(names, values))
			}
		}
	}
	return b.String()
}
