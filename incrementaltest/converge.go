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
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementaltest/internal/tables"
	"github.com/incremental/incremental/internal/commit"
	"github.com/incremental/incremental/internal/hostsql"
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
	db     *sql.DB
	q      hostsql.SQL
	runner *incremental.Runner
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
	x := &experiment[T]{Sample: sample, db: db, q: hostsql.For(config.Dialect), model: m}
	x.q.Location = m.Location
	var err error
	if x.runner, err = incremental.New(db, config); err != nil {
		return nil, err
	}
	if x.shape, err = upload.ShapeOf[T](nil); err != nil {
		return nil, fmt.Errorf("Sample.Rows: %w", err)
	}
	return x, x.each(ctx, []incremental.Table{m.Target, sample.Table}, func(s *commit.Session, table incremental.Table) error {
		occupied, err := s.Conn.Exists(ctx, "inspect", "SELECT 1 FROM "+x.q.Table(table))
		if occupied {
			return fmt.Errorf("%v has rows, which would be lost; use an empty table", table)
		}
		return err
	})
}

// each does some work on those of the tables that exist.
func (x *experiment[T]) each(ctx context.Context, names []incremental.Table, work func(*commit.Session, incremental.Table) error) error {
	for _, table := range names {
		if table.Name == "" {
			continue
		}
		if err := tables.InSession(ctx, x.db, x.q, table, func(s *commit.Session, found dialect.Target) error {
			if len(found.Columns) == 0 {
				return nil
			}
			return work(s, found.Table)
		}); err != nil {
			return err
		}
	}
	return nil
}

func (x *experiment[T]) empty(ctx context.Context, names ...incremental.Table) error {
	return x.each(ctx, names, func(s *commit.Session, table incremental.Table) error {
		return s.Conn.Exec(ctx, "clear", x.q.Delete(table, nil))
	})
}

// finding is how an order breaks a model.
type finding struct{ what, detail string }

func failure(err error) *finding { return &finding{"fails to load", err.Error()} }

// search returns the first order that breaks the model, shrunk, or a nil finding.
func (x *experiment[T]) search(ctx context.Context) (order, *finding) {
	for _, o := range orders(len(x.Rows), cmp.Or(x.Orders, 30)) {
		found := x.try(ctx, o)
		if found == nil {
			continue
		}
		o = o.shrink(func(smaller order) bool {
			again := x.try(ctx, smaller)
			same := again != nil && again.what == found.what
			if same {
				found = again
			}
			return same
		})
		return o, found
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
	err = tables.InSession(ctx, x.db, x.q, m.Target, func(s *commit.Session, found dialect.Target) error {
		ignored, err := found.Columns.Pick(x.Ignore...)
		if err != nil {
			return fmt.Errorf("Sample.Ignore: %w", err)
		}
		columns := found.Columns.Without(ignored)
		if len(columns) == 0 {
			return errors.New("Sample.Ignore: no column is left to compare")
		}
		rows, err := s.Conn.Values(ctx, "read", "SELECT "+x.q.List("", columns)+" FROM "+x.q.Table(found.Table))
		for _, values := range rows {
			all = append(all, rowText(columns.Names(), values))
		}
		return err
	})
	x.filled = x.filled || len(all) > 0
	return all, err
}

// describe lists an order's rows by batch.
func (x *experiment[T]) describe(o order) string {
	var names []string
	for _, field := range x.shape.Fields {
		names = append(names, field.Name)
	}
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

// rowText spells a row so that different values have different texts.
func rowText(names []string, values []any) string {
	parts := make([]string, len(values))
	for i, value := range values {
		switch v := value.(type) {
		case nil:
			value = "NULL"
		case string, []byte:
			value = dialect.SQL{}.String(fmt.Sprintf("%s", v))
		case time.Time:
			value = v.UTC().Format(time.RFC3339Nano)
		}
		parts[i] = fmt.Sprintf("%s=%v", names[i], value)
	}
	return strings.Join(parts, " ")
}
