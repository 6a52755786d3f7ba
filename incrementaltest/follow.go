package incrementaltest

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/incrementaltest/internal/tables"
	"github.com/incremental/incremental/internal/follow"
	"github.com/incremental/incremental/internal/names"
	"github.com/incremental/incremental/internal/source"
	"github.com/incremental/incremental/internal/upload"
	"github.com/incremental/incremental/strategy"
)

// Input is a table that [Follows] changes. Make one with [InputOf].
type Input struct {
	table incremental.Table
	rows  []inputRow
	err   error

	source func(rows []int) incremental.Source
}

// inputRow is a row in words. Rows with one key are versions of each other.
type inputRow struct{ key, text string }

// InputOf returns an input that may have any of some rows, which are structs as [Seed] takes
// them. Of the rows that agree in the key's columns, it has at most one at a time.
//
// A handful of rows will do. Give some a NULL, and some no match in the other inputs.
func InputOf[T any](table incremental.Table, rows []T, key ...string) Input {
	in := Input{table: table, source: func(indexes []int) incremental.Source {
		chosen := make([]T, len(indexes))
		for i, n := range indexes {
			chosen[i] = rows[n]
		}
		return incremental.Slice(chosen)
	}}
	in.rows, in.err = describeRows(rows, key)
	return in
}

func describeRows[T any](rows []T, key []string) (all []inputRow, err error) {
	shape, err := upload.ShapeOf[T](nil)
	if err != nil {
		return nil, err
	}
	columns := fieldNames(shape)
	if !names.Within(key, columns) {
		return nil, fmt.Errorf("the key (%s) is not among the columns (%s)", strings.Join(key, ", "), strings.Join(columns, ", "))
	}
	for values, err := range shape.Rows(source.Each(rows)) {
		if err != nil {
			return nil, err
		}
		row := inputRow{text: rowText(columns, values)}
		for i, name := range columns {
			if names.Has(key, name) {
				row.key += rowText(columns[i:i+1], values[i:i+1])
			}
		}
		row.key = cmp.Or(row.key, strconv.Itoa(len(all)))
		all = append(all, row)
	}
	return all, nil
}

// Follows checks that followers keep the promise of their [incremental.Input.On]. It inserts,
// updates and deletes the inputs' rows at random, and after each few changes it runs the
// followers by slices and compares them with their rebuilds. If one differs, it reports the
// fewest changes that it finds to break it. It makes the same changes every time.
//
// Follows loads the inputs itself, so it needs none of their models. All the tables must be
// missing or empty, and are left empty. The followers' Checks are not run.
func Follows(t testing.TB, db *sql.DB, config incremental.Config, followers []incremental.Model, inputs ...Input) {
	t.Helper()
	ctx := follow.AlwaysSlices(t.Context())
	x, err := newGraphTrial(ctx, db, config, followers, inputs)
	if err != nil {
		t.Fatalf("Follows: %v", err)
	}
	if tried, found := x.try(ctx, x.batches); found != nil {
		o, found := smallest(tried, found, func(o order) *finding {
			_, found := x.try(ctx, o)
			return found
		})
		t.Errorf("%s after these changes:\n%s%s", found.what, x.describe(o), found.detail)
	} else if i := slices.Index(x.filled, false); i >= 0 {
		t.Errorf("Follows: no change left a row in %v, so nothing was compared; give the inputs rows that match", followers[i].Target)
	}
	if err := x.empty(ctx, x.tables()...); err != nil {
		t.Errorf("Follows: emptying the tables: %v", err)
	}
}

// change puts a row in an input, or deletes the one that has its key.
type change struct {
	input, row int
	deletes    bool
}

// graphTrial feeds changes to some followers.
type graphTrial struct {
	database
	followers []incremental.Model
	inputs    []Input

	changes []change
	batches order  // of the changes
	filled  []bool // for each follower, whether some load has left a row in its target
}

func newGraphTrial(ctx context.Context, db *sql.DB, config incremental.Config, followers []incremental.Model, inputs []Input) (*graphTrial, error) {
	d, err := newDatabase(db, config)
	if err != nil {
		return nil, err
	}
	x := &graphTrial{database: d, inputs: inputs, filled: make([]bool, len(followers))}
	for _, m := range followers {
		if len(m.Follow) == 0 {
			return nil, fmt.Errorf("%v has no Follow; give its rows with InputOf, and leave its model out", m.Target)
		}
		m.Refresh, m.Checks = incremental.RefreshAllowed, nil
		x.followers = append(x.followers, m)
	}
	var all []change
	for i, in := range inputs {
		if in.err != nil {
			return nil, fmt.Errorf("the input %v: %w", in.table, in.err)
		}
		for row := range in.rows {
			all = append(all, change{input: i, row: row})
		}
	}
	if len(all) == 0 || len(followers) == 0 {
		return nil, errors.New("with no follower or no rows, nothing would be checked")
	}
	x.draw(all)
	return x, x.requireEmpty(ctx, x.tables()...)
}

// draw picks the changes, from one that puts each row. Most batches have one, because a
// second can recompute the very row that the first left wrong.
func (x *graphTrial) draw(puts []change) {
	const changesOfARow = 12
	random := rand.New(rand.NewPCG(1, uint64(len(puts))))
	state := x.noRows()
	for i := range changesOfARow * len(puts) {
		c := puts[random.IntN(len(puts))]
		c.deletes = slices.Contains(state[c.input], c.row)
		x.changes, state[c.input] = append(x.changes, c), x.apply(c, state[c.input])
		if i == 0 || random.IntN(4) > 0 {
			x.batches = append(x.batches, nil)
		}
		last := len(x.batches) - 1
		x.batches[last] = append(x.batches[last], i)
	}
}

func (x *graphTrial) noRows() [][]int { return make([][]int, len(x.inputs)) }

// apply returns the rows that an input has after a change.
func (x *graphTrial) apply(c change, rows []int) []int {
	all := x.inputs[c.input].rows
	if rows = slices.DeleteFunc(rows, func(row int) bool { return all[row].key == all[c.row].key }); c.deletes {
		return rows
	}
	return append(rows, c.row)
}

func (x *graphTrial) tables() (all []incremental.Table) {
	for _, m := range x.followers {
		all = append(all, m.Target)
	}
	for _, in := range x.inputs {
		all = append(all, in.table)
	}
	return all
}

// try starts from empty inputs, and stops at the first batch that breaks a follower. It
// returns the batches up to that one, or a nil finding.
func (x *graphTrial) try(ctx context.Context, o order) (order, *finding) {
	state := x.noRows()
	for n := range len(o) + 1 {
		changed := slices.Repeat([]bool{n == 0}, len(x.inputs))
		var options []incremental.Option
		if n == 0 {
			options = append(options, incremental.FullRefresh())
		} else {
			for _, i := range o[n-1] {
				c := x.changes[i]
				state[c.input], changed[c.input] = x.apply(c, state[c.input]), true
			}
		}
		models := slices.Clone(x.followers)
		for i, in := range x.inputs {
			if changed[i] {
				models = append(models, incremental.Model{
					Target: in.table, Source: in.source(state[i]), Strategy: strategy.TruncateInsert{}, AllowEmpty: true, Refresh: incremental.RefreshAllowed,
				})
			}
		}
		reports, err := x.runner.RunAll(ctx, models, options...)
		if err != nil {
			return o[:n], &finding{"the graph fails to load", err.Error()}
		}
		if found := x.compare(ctx, reports); found != nil {
			return o[:n], found
		}
	}
	return o, nil
}

// compare rebuilds each follower from its inputs as they are, so only one that is at fault differs.
func (x *graphTrial) compare(ctx context.Context, reports []incremental.Report) *finding {
	for i, m := range x.followers {
		loaded, err := x.read(ctx, m.Target, nil)
		_, refreshErr := x.runner.Run(ctx, m, incremental.FullRefresh())
		rebuilt, readErr := x.read(ctx, m.Target, nil)
		if err := errors.Join(err, refreshErr, readErr); err != nil {
			return &finding{fmt.Sprint(m.Target, " fails to rebuild"), err.Error()}
		}
		if diff := tables.Difference(rebuilt, loaded); diff != "" {
			return &finding{fmt.Sprint(m.Target, " differs from a rebuild"), fmt.Sprintf("It recomputed %s (-rebuilt +loaded):\n%s", reports[i].Following.Recomputed, diff)}
		}
		x.filled[i] = x.filled[i] || len(loaded) > 0
	}
	return nil
}

// describe lists an order's changes by batch.
func (x *graphTrial) describe(o order) string {
	var b strings.Builder
	for n, batch := range o {
		for _, i := range batch {
			c, verb := x.changes[i], "put in"
			if c.deletes {
				verb = "delete from"
			}
			fmt.Fprintf(&b, "  batch %d: %s %v: %s\n", n+1, verb, x.inputs[c.input].table, x.inputs[c.input].rows[c.row].text)
		}
	}
	return b.String()
}
