package incremental

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// smallBatch is the most rows for which an index probe for each is taken to
// beat one scan of the target, when the whole source is read.
const smallBatch = 100_000

// stage evaluates the source into a work table of the target's types, or has the
// strategy's first step evaluate it.
func (l *load) stage(ctx context.Context) error {
	steps, err := l.stageSteps(ctx)
	if err != nil {
		return err
	}
	if err := l.session.Run(ctx, steps...); err != nil || l.inline {
		return err
	}
	if err := l.measureBatch(ctx); err != nil {
		return err
	}
	l.batch.Probe = !l.batch.Selection.All() || l.measured <= smallBatch
	if l.counts.Skipped > 0 {
		if err := l.session.Run(ctx, l.skipNulls()); err != nil {
			return err
		}
	}
	return l.boundKeys(ctx)
}

func (l *load) stageTable() Table { return l.batch.Work.Named(l.batch.Work.Name + "_stage") }

// watched returns the source column that must not be NULL or moves the mark, and
// the staged column that has its values unconverted.
func (l *load) watched() (original, staged dialect.Column, ok bool) {
	original, ok = l.cursor()
	if s := l.batch.Selection; !ok && s.Nulls != nil {
		original, ok = l.source.Find(s.Columns[0])
	}
	if !ok {
		return original, staged, false
	}
	if staged = l.batch.Columns[slices.Index(l.source, original)]; !sameType(original, staged) {
		staged = original.Named("_inc_cursor")
	}
	return original, staged, true
}

func sameType(a, b dialect.Column) bool {
	return strings.EqualFold(a.Type, b.Type) && a.Collation == b.Collation
}

func (l *load) skipsNulls() bool {
	nulls := l.batch.Selection.Nulls
	return nulls != nil && *nulls == watermark.SkipNulls
}

func (l *load) skipNulls() strategy.Step {
	_, c, _ := l.watched()
	return strategy.Step{Name: "stage", SQL: l.q.Delete(l.stageTable(), func(alias string) string { return l.q.Ref(alias, c) + " IS NULL" })}
}

func (l *load) stageSteps(ctx context.Context) ([]strategy.Step, error) {
	q, b := l.q, &l.batch
	query, args, err := l.model.Source.query(ctx, l, b.Selection)
	if err != nil {
		return nil, err
	}
	selected, err := q.Filter(b.Selection, l.source)
	if err != nil {
		return nil, asModel(err)
	}
	from, into := l.source, b.Columns
	if original, staged, ok := l.watched(); ok && !into.Has(staged.Name) {
		from, into = append(slices.Clip(from), original), into.With(staged)
	}
	items := q.Refs("s", from)
	for i := range items {
		if from[i].Name != into[i].Name {
			items[i] += " AS " + q.Ref("", into[i])
		}
	}
	rows := fmt.Sprintf("SELECT %s\nFROM %s AS s%s", strings.Join(items, ", "), dialect.Subquery(query), dialect.Where(selected.On("s")))

	var freeze []strategy.Step
	if statement := q.Freeze(l.target.Table); statement != "" && l.exists() && l.session != nil {
		freeze = strategy.Steps("lock", statement)
	}
	respell := l.respell()
	// One pass does when nothing is converted, and when the join cannot multiply
	// rows, which only a count of the stage would show.
	l.inline = l.strategy.SinglePass && slices.EqualFunc(l.source, b.Columns, sameType) &&
		(l.fresh || l.index.Unique && !l.strategy.NullSafe) && !l.skipsNulls() && len(respell) == 0
	if l.inline {
		recent := l.state.Recent
		b.Batch, l.args = dialect.Subquery(rows), args
		b.Probe = !b.Selection.All() || len(recent) == 0 || recent[len(recent)-1].Candidates <= smallBatch
		return freeze, nil
	}
	table := l.stageTable()
	b.Batch, l.staged = q.Table(table), q.Table(table)
	return slices.Concat([]strategy.Step{
		{Name: "stage", SQL: q.CreateWork(table, into), Creates: table},
		// An INSERT converts values as the target would, where a CAST might cut them.
		{Name: "stage", SQL: fmt.Sprintf("INSERT INTO %s (%s)\n%s", b.Batch, q.List("", into), rows), Args: args},
	}, respell, freeze), nil
}

// respell returns the steps that make equal times in a key equal as text.
func (l *load) respell() []strategy.Step {
	var steps []strategy.Step
	for _, name := range slices.Concat(l.strategy.Key, l.strategy.Group) {
		c, _ := l.batch.Stored.Find(name)
		var stored []Table
		for _, t := range append(l.sides(), l.batch.Target) {
			if !l.fresh && t.Columns.Has(c.Name) {
				stored = append(stored, t.Table)
			}
		}
		if statement := l.q.Respell(l.stageTable(), c, stored...); statement != "" && l.strategy.Grain == 0 && l.strategy.Unit != strategy.EachRange {
			steps = append(steps, strategy.Step{Name: "stage", SQL: statement})
		}
	}
	return steps
}

// measureBatch counts the staged rows, and finds the next mark among them.
func (l *load) measureBatch(ctx context.Context) (err error) {
	m := l.batchMeasure()
	if l.inline && len(m.max) == 0 {
		return nil // the tally will count the rows
	}
	if l.outcome.Writers, err = l.writers(ctx); err != nil {
		return err
	}
	found, err := l.measure(ctx, m)
	if err != nil {
		return err
	}
	l.measured, l.counts.Future = 0, found.future
	for _, g := range found.groups {
		l.measured += g.Rows
		if inScope := len(g.Values) == 0 || g.Values[0] == watermark.Int(1); inScope {
			l.outcome.Max = g.Max
		}
	}
	l.noteFuture(found)
	if m.cursor {
		if err := l.checkCursorKind(); err != nil {
			return err
		}
	}
	return l.applyNullPolicy(ctx, found.nulls)
}

func (l *load) batchMeasure() measure {
	m := measure{step: "measure", from: l.staged}
	_, staged, ok := l.watched()
	if !ok {
		return m
	}
	m.max = dialect.Columns{staged}
	_, m.cursor = l.cursor()
	if l.batch.Scope != nil {
		// Rows outside the scope are counted, and do not move its mark.
		m.group = []string{sqlb.Bit(l.batch.Scope("s"))}
		m.types = dialect.Columns{l.q.Column("scoped", dialect.Type{Class: dialect.Integer})}
	}
	return m
}

// checkCursorKind checks the batch's cursor against the mark and the selector.
// Where only values tell a column's kind, this is the first chance to.
func (l *load) checkCursorKind() error {
	mark, seen := l.selection.Mark, l.outcome.Max
	if seen.IsZero() {
		return nil
	}
	if !mark.IsZero() && !mark.Kind().Comparable(seen.Kind()) {
		return fault.New(ErrData, "the cursor %q has the %s %.80q, and its mark is the %s %v; give times in ISO 8601, or reset the mark",
			l.selector.Cursor, seen.Kind(), seen, mark.Kind(), mark)
	}
	if l.asked.Kind != "" {
		return nil
	}
	run := l.asked
	run.Kind = seen.Kind()
	_, err := l.model.Select.Select(run, nil)
	return asModel(err)
}

// applyNullPolicy deals with the n staged rows whose cursor is NULL.
func (l *load) applyNullPolicy(ctx context.Context, n int64) error {
	switch policy := l.batch.Selection.Nulls; {
	case n == 0 || policy == nil || *policy == watermark.IncludeNulls:
		return nil
	case *policy == watermark.SkipNulls:
		l.counts.Skipped = n
		l.measured -= n
		return nil
	default:
		return l.guard(ctx, l.nullCursors())
	}
}

func (l *load) nullCursors() strategy.Guard {
	original, staged, _ := l.watched()
	key := l.sampleKey()
	return strategy.Guard{
		Key:     key,
		Query:   fmt.Sprintf("SELECT %s FROM %s AS s WHERE %s IS NULL", l.q.List("s", key), l.staged, l.q.Ref("s", staged)),
		Message: fmt.Sprintf("the cursor %q is NULL; fill it in, or set %s.Nulls", original.Name, l.selector.Name),
	}
}

// boundKeys gives the strategy literal bounds on the batch's keys, on an engine
// that prunes by them.
func (l *load) boundKeys(ctx context.Context) error {
	if !l.q.Traits.Prunes || l.fresh || len(l.strategy.Key) == 0 || l.strategy.NullSafe || l.readsAll() {
		return nil
	}
	c, _ := l.batch.Stored.Find(l.strategy.Key[0])
	// A time in the hour that a zone skips would not come back as it went.
	q := l.q
	q.Location = nil
	bounds, err := l.extentIn(ctx, q, l.staged+" AS t", c)
	if err != nil || bounds.IsZero() {
		return err
	}
	from, fromErr := q.Literal(bounds.From, c)
	to, toErr := q.Literal(bounds.To, c)
	if fromErr == nil && toErr == nil {
		l.batch.Near = func(alias string) string { return l.q.Ref(alias, c) + " BETWEEN " + from + " AND " + to }
	}
	return nil
}

// extent returns the least and the greatest value of a column of t, given what
// follows FROM. It is zero if they are not both exact values.
func (l *load) extent(ctx context.Context, from string, c dialect.Column) (watermark.Range, error) {
	return l.extentIn(ctx, l.q, from, c)
}

func (l *load) extentIn(ctx context.Context, q hostsql.SQL, from string, c dialect.Column) (watermark.Range, error) {
	if _, ordered := q.Kind(c); !ordered {
		return watermark.Range{}, nil
	}
	_, rows, err := l.session.Texts(ctx, "measure", fmt.Sprintf("SELECT %s, %s\nFROM (SELECT MIN(%s) AS low, MAX(%[3]s) AS high FROM %s) AS s",
		q.Text("low", c), q.Text("high", c), q.Order(q.Ref("t", c), c), from))
	if err != nil || len(rows) == 0 {
		return watermark.Range{}, err
	}
	ends, err := parseValues(q, rows[0], dialect.Columns{c, c})
	if err != nil {
		return watermark.Range{}, nil //nolint:nilerr // bounds are optional
	}
	return watermark.Range{From: ends[0], To: ends[1]}, nil
}
