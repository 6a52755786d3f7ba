package follow

import (
	"context"
	"errors"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/measure"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/watermark"
)

// maxLiterals is the most values of one column that a hint names.
const maxLiterals = 10_000

// findHint returns the hint of one of so many slices of a target that has about so many rows.
// It is nil if none can be given, or if it would not help.
func (s slice) findHint(ctx context.Context, env Env, slices int, rows int64) (func(exprs []string) string, error) {
	c := env.Session.Conn
	q, table := s.q, s.q.Table(s.step.Creates)
	// An engine whose columns have no types pushes a subquery down, and compares literals by other rules.
	if q.UntypedColumns() || len(s.own) == 1 && (s.nulls || s.count > maxLiterals) {
		return nil, nil
	}
	own := q.Refs("s", s.own)
	inSlice := sqlb.AnyNull(own...)
	if !s.nulls {
		inSlice = sqlb.Not(inSlice)
	}

	lists, combinations := make([]watermark.Selection, len(s.own)), 1.0
	for i, column := range s.own {
		if !measure.HasLiterals(q, column) || column.Collation != s.source[i].Collation {
			continue
		}
		found, err := measure.Summary{Step: stepName, From: table, Where: inSlice, Group: own[i : i+1], Types: s.own[i : i+1], Limit: maxLiterals}.Read(ctx, c)
		if err != nil && !errors.Is(err, fault.ErrData) { // which is about a value that has no literal
			return nil, err
		}
		list := watermark.Selection{Columns: []string{column.Name}, Partitions: found.Groups}
		if _, spelled := q.Condition(list, s.own[i:i+1], own[i:i+1]); err == nil && spelled == nil && found.Count <= maxLiterals {
			lists[i], combinations = list, combinations*float64(found.Count)
		}
	}
	hint := func(exprs []string) string {
		terms := make([]string, len(lists))
		for i, list := range lists {
			terms[i], _ = q.Condition(list, s.own[i:i+1], exprs[i:i+1]) // it has been spelled above
		}
		return dialect.And(terms...)
	}
	// The rest is room for the query, for the hints inside it, and for escaping.
	text := hint(own)
	if limit := q.Traits.MaxStatement / 8 / slices; text == dialect.True || limit > 0 && len(text) > limit {
		return nil, nil
	}

	// A value may not have come back as it went, as a time in the hour that a zone repeats.
	missed := sqlb.Select{Items: []string{"1"}, From: table + " AS s", Where: []string{inSlice, sqlb.Bit(text) + " = 0"}}
	if inexact, err := c.Exists(ctx, stepName, missed.SQL(q.SQL)); err != nil || inexact {
		return nil, err
	}

	// Scattered values of several columns can between them name nearly every row. Testing
	// each against the literals then costs more than it saves.
	if most := rows * 2 / 3; len(s.own) > 1 && combinations > float64(most) && !alwaysSliced(ctx) {
		if named, err := c.Count(ctx, stepName, countStored(env.Decision, hint(q.Refs("t", s.stored)), most+1)); err != nil || named > most {
			return nil, err
		}
	}
	return hint, nil
}
