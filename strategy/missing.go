package strategy

import (
	"fmt"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/sqlb"
)

// findMissing returns the step that stashes the keys of the live rows that the run
// should have read and did not. A rejected row still shows that its key is there.
func findMissing(k keyed) (Step, error) {
	q := k.SQL
	read, err := k.selected()
	if err != nil {
		return Step{}, fmt.Errorf("Merge.DeleteMissing: %w", err)
	}
	if !k.nullSafe {
		// A key equals itself unless it holds a NULL, and such a row is left alone.
		read = read.And(func(alias string) string { return q.Match(alias, alias, k.key, false) })
	}
	live := sqlb.Select{
		Items: q.Refs("t", k.key.With(k.watched...)),
		From:  q.Table(k.Target.Table) + " AS t",
		Where: []string{read.And(k.filter).And(k.unflagged()).On("t")},
	}
	query := missingByJoin
	if len(k.Slices) > 0 {
		query = missingFromSlices
	}
	step, _ := k.Stash("missing", query(k, live))
	return step, nil
}

// missingByJoin returns the query for those of some stored rows whose keys the batch lacks.
func missingByJoin(k keyed, live sqlb.Select) string {
	q, with := k.SQL, sqlb.NewWith(k.SQL)
	seen := with.Add("batch_keys", sqlb.Select{
		Distinct: true,
		Items:    []string{q.List("s", k.key), colSeen.As("1")},
		From:     k.verdicts() + " AS s",
		Where:    []string{k.Scope.On("s")},
	})
	live.Joins = []string{"LEFT JOIN " + seen + " AS s ON " + q.Match("t", "s", k.key, k.nullSafe)}
	live.Where = append([]string{colSeen.Ref() + " IS NULL"}, live.Where...)
	return with.Query(live)
}

// missingFromSlices is missingByJoin for the rows in the load's slices. It has no join, since
// a planner that expects a few rows there would compare each with the whole batch.
func missingFromSlices(k keyed, live sqlb.Select) string {
	q, with, columns := k.SQL, sqlb.NewWith(k.SQL), k.key.With(k.watched...)
	stored := sqlb.Extend(with.Add("in_slices", k.inSlices(live)), colInTarget.As("1"))
	batch := sqlb.Select{Items: append(q.Refs("s", columns), "0"), From: k.verdicts() + " AS s", Where: []string{k.Scope.On("s")}}
	compared := with.Add("compared", sqlb.Extend(with.Add("batch_and_target", sqlb.UnionAll(stored, batch)),
		colSeen.As(sqlb.Over("MAX(1 - "+colInTarget.Ref()+")", q.Keys("s", k.key)))))
	return with.Query(sqlb.Select{Items: q.Refs("s", columns), From: compared + " AS s", Where: []string{colSeen.Is(0)}})
}

// missingValues returns the query, if one is wanted, for the watched values of the rows
// that findMissing found.
func missingValues(k keyed) []string {
	if len(k.watched) == 0 {
		return nil
	}
	return []string{sqlb.Select{Items: k.SQL.Refs("s", k.watched), From: k.SQL.Table(k.work("missing")) + " AS s"}.SQL(k.SQL)}
}

// removeMissing returns the steps that delete or flag the rows that findMissing
// found, and the query for their number.
func removeMissing(k keyed) (steps []Step, count string) {
	missing := k.SQL.Table(k.work("missing"))
	// The batch's tally does not say whether these keys hold a NULL, so none is used.
	m := dialect.Merge{From: missing, On: keyedWriter{keyed: k}.onKey()}
	if k.soft() {
		m.Update, m.Set = dialect.True, k.setFlag(true)
	} else {
		m.Delete = dialect.True
	}
	count = countRows(k.SQL, missing)
	return withCount(keyedWriter{keyed: k}.write("missing", m), count), count
}

// withCount gives the effects of some steps a query for their rows that the host has run already.
func withCount(steps []Step, count string) []Step {
	for _, step := range steps {
		for i := range step.Effects {
			step.Effects[i].Count = count
		}
	}
	return steps
}
