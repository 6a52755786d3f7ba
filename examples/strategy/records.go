package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
)

// Records is a strategy that keeps each key's best row: the one with the
// greatest Score. A row that only equals the record leaves it standing.
type Records struct {
	Key   []string
	Score string
}

var _ strategy.Strategy = Records{}

// Spec validates the fields, before the database is touched.
func (r Records) Spec() (strategy.Spec, error) {
	if len(r.Key) == 0 || r.Score == "" {
		return strategy.Spec{}, errors.New("set both Records.Key and Records.Score")
	}
	return strategy.Spec{Name: "Records", Key: r.Key, Order: []string{r.Score}}, nil
}

func (r Records) columns(l strategy.Load) (key dialect.Columns, score dialect.Column, err error) {
	key, keyErr := l.Stored.Pick(r.Key...)
	scores, scoreErr := l.Stored.Pick(r.Score)
	if err := errors.Join(keyErr, scoreErr); err != nil {
		return nil, score, err
	}
	return key, scores[0], nil
}

// Storage checks the columns, and asks for a unique index on the key.
func (r Records) Storage(l strategy.Load) (strategy.Storage, error) {
	key, _, err := r.columns(l)
	return strategy.Storage{Index: key, Unique: true}, err
}

// Classify gives each row of the batch a verdict. The runner counts them for the
// report, and fails the run or quarantines the rows that are rejected.
func (r Records) Classify(l strategy.Load) (strategy.Classification, error) {
	key, score, err := r.columns(l)
	if err != nil {
		return strategy.Classification{}, err
	}
	q := l.SQL
	verdict := func(v revision.Verdict) string { return q.String(v.String()) }
	valid := dialect.And(q.Match("s", "s", key, false), q.Ref("s", score)+" IS NOT NULL", l.Scope.On("s"))
	offered := q.Order(q.Ref("s", score), score)

	record, join := "NULL", ""
	if !l.Fresh { // otherwise the target may not exist yet
		record = q.Order(q.Ref("t", score), score)
		join = q.Lookup(dialect.Lookup{In: l.Target, Alias: "t", Key: key, Where: l.Scope, Probe: l.Probe})
	}
	ranked := fmt.Sprintf(`SELECT s.*, ROW_NUMBER() OVER (PARTITION BY %s, s._inc_valid ORDER BY %s DESC) AS _inc_place
FROM (SELECT s.*, CASE WHEN %s THEN 1 ELSE 0 END AS _inc_valid FROM %s AS s) AS s`, q.List("s", key), offered, valid, l.Batch)
	step, verdicts := l.Stash("verdicts", fmt.Sprintf(`SELECT %s,
  CASE
    WHEN s._inc_valid = 0 THEN %s
    WHEN s._inc_place > 1 THEN %s
    WHEN %[4]s IS NULL THEN %[6]s
    WHEN %[5]s > %[4]s THEN %[7]s
    WHEN %[5]s = %[4]s THEN %[8]s
    ELSE %[9]s
  END AS %[10]s,
  'the row has no key or no score, or is outside the scope' AS %[11]s
FROM %[12]s AS s
%[13]s`,
		q.List("s", l.Columns), verdict(revision.Rejected), verdict(revision.Superseded), record, offered,
		verdict(revision.Inserted), verdict(revision.Updated), verdict(revision.Unchanged), verdict(revision.Stale),
		strategy.VerdictColumn, strategy.ReasonColumn, dialect.Subquery(ranked), join))
	return strategy.Classification{Steps: []strategy.Step{step}, Verdicts: verdicts}, nil
}

// Write acts on the verdicts. The dialect spells each change for its engine. The runner
// fails unless the target then has as many of the rows as an Effect says.
func (r Records) Write(l strategy.Load, s strategy.Summary) (strategy.Writes, error) {
	key, score, err := r.columns(l)
	if err != nil {
		return strategy.Writes{}, err
	}
	q := l.SQL
	on := l.Scope.And(func(t string) string { return q.Match(t, "s", key, false) })
	write := func(action dialect.Action, v revision.Verdict, m dialect.Merge) []strategy.Step {
		m.Into, m.From, m.On = l.Target, s.Verdicts, on
		steps := strategy.Steps("write", q.Merge(m)...)
		steps[len(steps)-1].Effects = []dialect.Effect{{
			Table: l.Target.Table, Action: action,
			Count: fmt.Sprintf("SELECT COUNT(*) FROM %s AS s", s.Rows(v)),
			Stored: fmt.Sprintf("SELECT t.* FROM %s AS s JOIN %s AS t ON %s AND %s",
				s.Rows(v), q.Table(l.Target.Table), on("t"), q.Match("t", "s", dialect.Columns{score}, false)),
		}}
		return steps
	}
	return strategy.Writes{Steps: slices.Concat(
		write(dialect.Updates, revision.Updated, dialect.Merge{Update: strategy.Is(revision.Updated), Set: q.Assign(l.Stored.Without(key))}),
		write(dialect.Inserts, revision.Inserted, dialect.Merge{Insert: strategy.Is(revision.Inserted), Values: q.Assign(l.Stored)}),
	)}, nil
}
