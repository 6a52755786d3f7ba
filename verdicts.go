package incremental

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
)

const (
	maxSamples       = 10
	maxLiteralGroups = 1000
)

// classify has the strategy judge the batch, and reads the verdicts.
func (l *load) classify(ctx context.Context) error {
	if err := l.askVerdicts(); err != nil {
		return err
	}
	if err := l.session.Run(ctx, l.classified.Steps...); err != nil {
		return err
	}
	if l.inline {
		if err := l.measureBatch(ctx); err != nil {
			return err
		}
	}
	if err := l.do(ctx, l.tally, l.readGroups, l.sample, l.collect); err != nil {
		return err
	}
	switch {
	case l.counts.Rejected == 0:
		return nil
	case l.model.Quarantine.Name == "":
		l.report.Counts.add(l.counts)
		return fmt.Errorf("%w. To load the other rows, set Model.Quarantine", &DataError{Rows: l.counts.Rejected, Samples: l.report.Rejected})
	}
	return l.quarantine(ctx)
}

func (l *load) askVerdicts() (err error) {
	if l.classified, err = l.model.Strategy.Classify(l.batch); err != nil {
		return asModel(err)
	}
	l.summary = strategy.Summary{Verdicts: l.classified.Verdicts}
	if l.inline {
		if len(l.classified.Steps) == 0 {
			return fault.New(ErrModel, "Strategy: %s claims SinglePass, and has no step to read the batch", l.strategy.Name)
		}
		l.classified.Steps[0].Args, l.staged = l.args, l.classified.Verdicts
	}
	return nil
}

// tally counts the verdicts, and the strategy's own conditions, in one pass.
func (l *load) tally(ctx context.Context) error {
	counts := l.counts.verdicts()
	var conditions []string
	for i := range counts {
		conditions = append(conditions, strategy.Is(revision.Verdict(i+1)))
	}
	for _, condition := range l.classified.Tally {
		if !slices.Contains(conditions, condition) {
			conditions = append(conditions, condition)
		}
	}
	items := make([]string, len(conditions))
	for i, condition := range conditions {
		items[i] = countIf(condition)
	}
	_, rows, err := l.session.Texts(ctx, "tally", "SELECT\n  "+strings.Join(items, ",\n  ")+"\nFROM "+l.classified.Verdicts+" AS s")
	if err != nil {
		return err
	}
	if len(rows) != 1 {
		return errors.New("tally: the database gave no counts")
	}
	tallies, err := parseCounts(rows[0])
	if err != nil {
		return fmt.Errorf("tally: %w", err)
	}
	l.summary.Tally = make(map[string]int64, len(conditions))
	for i, condition := range conditions {
		l.summary.Tally[condition] = tallies[i]
	}
	for i, c := range counts {
		*c.n = tallies[i]
		l.counts.Candidates += tallies[i]
	}
	if l.measured >= 0 && l.measured != l.counts.Candidates {
		return fault.New(ErrData, "%s got %s; if the target has a key twice, repair it with Reconcile",
			plural(l.measured, "row"), plural(l.counts.Candidates, "verdict"))
	}
	return nil
}

// readGroups reads the groups that the strategy asks about.
func (l *load) readGroups(ctx context.Context) error {
	c := l.classified
	if len(c.Group) == 0 {
		return nil
	}
	m := measure{step: "groups", from: c.Verdicts, where: strategy.Is(revision.Inserted), group: c.Group, types: c.GroupTypes, limit: maxLiteralGroups}
	exact := !slices.ContainsFunc(c.GroupTypes, func(c dialect.Column) bool {
		// Where values have the types, a boolean may be any number or text.
		return !hasLiterals(l.q, c) || l.q.Traits.Dynamic && l.q.Type(c).Class == dialect.Bool
	})
	found, err := measurement{}, ErrData
	if exact {
		found, err = l.measure(ctx, m)
	}
	if errors.Is(err, ErrData) { // the groups cannot be named, only counted
		groups := strings.Join(c.Group, ", ")
		found = measurement{}
		found.count, err = l.session.Count(ctx, m.step,
			fmt.Sprintf("SELECT COUNT(*) FROM (SELECT 1 AS one FROM %s AS s WHERE %s GROUP BY %s) AS s", m.from, m.where, groups))
	}
	if found.count <= maxLiteralGroups {
		l.summary.Groups = found.groups
	}
	l.report.Partitions += max(found.count, int64(len(l.batch.Selection.Partitions)))
	return err
}

// sampleKey returns the columns that name a row in a message.
func (l *load) sampleKey() dialect.Columns {
	if key, _ := l.batch.Columns.Pick(l.strategy.Key...); len(key) > 0 {
		return key
	}
	return l.batch.ScopeColumns.With(l.batch.Columns[:min(3, len(l.batch.Columns))]...)
}

// samples names the first rows of a relation. Their reason is an expression.
func (l *load) samples(ctx context.Context, key dialect.Columns, from, reason string, limit int) (samples []Sample, total int64, err error) {
	items := []string{"COUNT(*) OVER ()", reason}
	var order []string
	for _, c := range key {
		ref := l.q.Ref("s", c)
		if items = append(items, ref); !l.q.Traits.Dynamic && l.q.Type(c).Class != dialect.Nested {
			items[len(items)-1] = l.q.Text(ref, c)
		}
		order = append(order, l.q.Exact(ref, c))
	}
	query := fmt.Sprintf("SELECT %s\nFROM %s AS s\nORDER BY %s\nLIMIT %d", strings.Join(items, ", "), from, strings.Join(order, ", "), limit)
	err = l.session.Query(ctx, "sample", query, func(rows *sql.Rows) error {
		values := make([]any, len(key))
		for rows.Next() {
			var s Sample
			into := []any{&total, &s.Reason}
			for i := range values {
				into = append(into, &values[i])
			}
			if err := rows.Scan(into...); err != nil {
				return err
			}
			s.Key = keyText(key, values)
			samples = append(samples, s)
		}
		return nil
	})
	return samples, total, err
}

func keyText(key dialect.Columns, values []any) string {
	parts := make([]string, len(key))
	for i, value := range values {
		switch v := value.(type) {
		case nil:
			value = "NULL"
		case []byte:
			value = string(v)
		}
		parts[i] = fmt.Sprintf("%s=%.100s", key[i].Name, strings.ToValidUTF8(fmt.Sprint(value), "?"))
	}
	return strings.Join(parts, ", ")
}

func (l *load) sample(ctx context.Context) error {
	for _, kind := range []struct {
		verdict revision.Verdict
		count   int64
		reason  string
		into    *[]Sample
	}{
		{revision.Stale, l.counts.Stale, "''", &l.report.Stale},
		{revision.Rejected, l.counts.Rejected, "s." + strategy.ReasonColumn, &l.report.Rejected},
	} {
		if room := maxSamples - len(*kind.into); kind.count > 0 && room > 0 {
			samples, _, err := l.samples(ctx, l.sampleKey(), l.summary.Rows(kind.verdict), kind.reason, room)
			if err != nil {
				return err
			}
			*kind.into = append(*kind.into, samples...)
		}
	}
	return nil
}

// guard fails with the offending keys if a guard's query has rows.
func (l *load) guard(ctx context.Context, g strategy.Guard) error {
	if len(g.Key) == 0 {
		if offends, err := l.session.Exists(ctx, "guard", "SELECT 1 FROM "+dialect.Subquery(g.Query)+" AS s"); !offends {
			return err
		}
		return fault.New(ErrData, "%s", g.Message)
	}
	samples, total, err := l.samples(ctx, g.Key, dialect.Subquery(g.Query), l.q.String(g.Message), maxSamples)
	if err != nil || total == 0 {
		return err
	}
	return &DataError{Rows: total, Samples: samples}
}

// collect reads the rows that CollectRows asks for.
func (l *load) collect(ctx context.Context) error {
	room := l.rows - len(l.report.Rows)
	if room <= 0 || l.counts.Stale+l.counts.Rejected == 0 {
		return nil
	}
	// The comment keeps a driver from reusing a statement prepared for other column types.
	query := fmt.Sprintf("SELECT s.%s, s.%s, %s\nFROM %s AS s\nORDER BY 1\nLIMIT %d -- %s", strategy.VerdictColumn, strategy.ReasonColumn,
		l.q.List("s", l.batch.Columns), l.summary.Rows(revision.Stale, revision.Rejected), room, l.session.Token)
	return l.session.Query(ctx, "sample", query, func(rows *sql.Rows) error {
		for rows.Next() {
			values, err := sqlx.SliceScan(rows)
			if err != nil {
				return err
			}
			row := Row{Verdict: revision.Stale, Values: make(map[string]any, len(values))}
			if fmt.Sprintf("%s", values[0]) == revision.Rejected.String() {
				row.Verdict, row.Reason = revision.Rejected, fmt.Sprintf("%s", values[1])
			}
			for i, c := range l.batch.Columns {
				row.Values[c.Name] = values[2+i]
			}
			l.report.Rows = append(l.report.Rows, row)
		}
		return nil
	})
}

// quarantineLoad describes the rejected rows as a load of the quarantine table.
// A row is there already if its own columns match, whatever the run and reason.
func (l *load) quarantineLoad() strategy.Load {
	table := l.model.Quarantine
	if table.Schema == "" {
		table = l.target.Table.Named(table.Name)
	}
	text := l.q.Column("", dialect.Type{Class: dialect.Text})
	notes := dialect.Columns{text.Named("_incremental_reason"), text.Named("_incremental_run_id")}
	columns := l.batch.Columns.With(notes...)
	return strategy.Load{
		Target: dialect.Target{Table: table, Columns: columns}, Columns: columns, Stored: columns, Unfilled: notes,
		Batch: dialect.Subquery(fmt.Sprintf("SELECT %s, s.%s AS %s, %s AS %s\nFROM %s AS s", l.q.List("s", l.batch.Columns),
			strategy.ReasonColumn, l.q.Ref("", notes[0]), l.q.Constant(l.report.RunID), l.q.Ref("", notes[1]), l.summary.Rows(revision.Rejected))),
	}
}

func (l *load) quarantine(ctx context.Context) error {
	into := l.quarantineLoad()
	l.report.warn(WarnQuarantine, "invalid rows were set aside in %v", l.model.Quarantine)
	if err := l.ensure(ctx, into.Target, nil); err != nil {
		return err
	}
	steps, err := l.appendTo("quarantine", strategy.Append{}, into)
	if err != nil {
		return err
	}
	return l.session.Run(ctx, steps...)
}
