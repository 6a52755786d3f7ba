package strategy

import (
	"fmt"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/sqlb"
)

// findMissing returns the step that stashes the keys of the live rows that the run
// should have read and did not. A rejected row still shows that its key is there.
func findMissing(k keyed) (Step, error) {
	q, with := k.SQL, sqlb.NewWith(k.SQL)
	read, err := k.selected()
	if err != nil {
		return Step{}, fmt.Errorf("Merge.DeleteMissing: %w", err)
	}
	if !k.nullSafe {
		// A key equals itself unless it holds a NULL, and such a row is left alone.
		read = read.And(func(alias string) string { return q.Match(alias, alias, k.key, false) })
	}
	seen := with.Add("batch_keys", sqlb.Select{
		Distinct: true,
		Items:    []string{q.List("s", k.key), colSeen.As("1")},
		From:     k.verdicts() + " AS s",
		Where:    []string{k.Scope.On("s")},
	})
	kept, stored := q.Refs("t", k.key.With(k.watched...)), q.Table(k.Target.Table)+" AS t"
	if read = read.And(k.filter).And(k.unflagged()); len(k.Slices) > 0 {
		stored, read = with.Add("in_slices", k.inSlices(sqlb.Select{Items: kept, From: stored, Where: []string{read.On("t")}}))+" AS t", nil
	}
	step, _ := k.Stash("missing", with.Query(sqlb.Select{
		Items: kept,
		From:  stored,
		Joins: []string{"LEFT JOIN " + seen + " AS s ON " + q.Match("t", "s", k.key, k.nullSafe)},
		Where: []string{colSeen.Ref() + " IS NULL", read.On("t")},
	}))
	return step, nil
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
	steps, count = keyedWriter{keyed: k}.write("missing", m), countRows(k.SQL, missing)
	for _, step := range steps {
		for i := range step.Effects {
			step.Effects[i].Count = count // which the host has run already
		}
	}
	return steps, count
}
