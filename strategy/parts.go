package strategy

import (
	"fmt"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/side"
	"github.com/incremental/incremental/internal/sqlb"
)

// The values of colNotes.
const (
	keepParts = iota
	addParts
	updateParts
	dropParts
)

// Conditions on the verdicts of a Merge with Partial.
var (
	toRefill = colRefills.Is(1)

	toAddParts    = colNotes.Is(addParts)
	toUpdateParts = colNotes.Is(updateParts)
	toDropParts   = colNotes.Is(dropParts)

	meetsDelete = dialect.Or(isDelete, fmt.Sprint(colTombstone.Ref(), " <> ", noTombstone))
)

// findEmptied returns the steps that stash the rows, other than the batch's, that have a column
// from before a new truncate and their latest payload from after it. Such a column is emptied.
func (a assembler) findEmptied() []Step {
	q, at, cut := a.SQL, a.SQL.Refs("p", a.order), a.SQL.Refs("x", a.order)
	query := sqlb.Select{Items: q.Refs("t", a.key), From: q.Table(a.Sides[side.Parts].Table) + " AS p"}
	var emptied []string
	for _, c := range a.partial.columns {
		ended := a.below(a.seriesOf("p", given(c)), cut)
		query.Items = append(query.Items, sqlb.If(ended, "NULL", q.Ref("t", c))+" AS "+q.Ref("", c))
		emptied = append(emptied, dialect.And(ended, q.Ref("t", c)+" IS NOT NULL"))
	}
	leaders := sqlb.Select{Items: []string{q.List("s", a.key), colSeen.As("1")}, From: a.judged() + " AS s", Where: []string{isLeader}}
	query.Joins = []string{
		"JOIN " + truncater(a).table() + " AS x ON " + truncater(a).isLastBefore(at),
		"JOIN " + q.Table(a.Target.Table) + " AS t ON " + q.Match("t", "p", a.key, a.nullSafe),
		"LEFT JOIN " + leaders.Relation(q) + " AS s ON " + q.Match("t", "s", a.key, a.nullSafe),
	}
	// A flagged row has its delete's revision. Unless deletes are soft, only the newest truncate leaves rows.
	described := dialect.And(a.equal(at, q.Refs("t", a.order)), colPlace.Of("x")+" = 1")
	if a.soft() {
		described = dialect.Or(a.equal(at, q.Refs("t", a.order)), sqlb.Not(a.unflagged()("t")))
	}
	query.Where = []string{colNew.Of("x") + " = 1", a.Scope.On("p"), a.Scope.On("t"), colSeen.Ref() + " IS NULL", described, dialect.Or(emptied...)}
	steps, _ := a.stashIf("emptied", truncater(a).anyNew(), query)
	return steps
}

// writeParts returns the steps that change only the partial columns of stored rows, and those
// that keep the side tables.
func (w keyedWriter) writeParts() (steps []Step) {
	q, s := w.SQL, w.summary
	if !w.Fresh {
		// The leading row may be older than the stored one, and its key is locked.
		late := w
		late.order, late.set = nil, nil
		steps = late.write("parts", dialect.Merge{
			On: w.onKey().And(w.filter).And(w.Near), Update: s.needed(toRefill),
			Set: q.Assign(w.partial.columns.With(w.Audit.Without(w.Audit.Without(w.compared))...)),
		})
	}
	if w.truncates != "" && !w.Fresh && s.Any(isValidTruncate) {
		all := keyedWriter{keyed: truncater{w.keyed}.deletion()}
		all.order = nil
		steps = append(steps, all.write("parts", dialect.Merge{
			From: q.Table(w.work("emptied")), On: all.onKey(), Update: dialect.True, Set: q.Assign(w.partial.columns),
		})...)
	}

	set, key := q.Assign(w.allGiven()), w.ScopeColumns.With(w.key...)
	for i, at := range w.seriesOf("s", colPayload) {
		set = append(set, dialect.Assignment{Column: w.order[i], Value: at})
	}
	m := dialect.Merge{Into: w.Sides[side.Parts], From: w.verdicts(), On: w.onKey(), Insert: s.needed(toAddParts), Values: append(q.Assign(key), set...)}
	if !w.Fresh {
		m.Update, m.Set, m.Delete = s.needed(toUpdateParts), set, s.needed(toDropParts)
	}
	steps = append(steps, Steps(side.Parts, q.Merge(m)...)...)

	if w.keepsTombstones() && s.Any(meetsDelete) {
		columns := key.With(w.order...)
		unknown := sqlb.Select{
			Items: q.Refs("s", columns), From: q.Table(w.work("deletes")) + " AS s",
			GroupBy: q.Refs("s", columns), Having: []string{"MIN(" + colNew.Ref() + ") = 1"},
		}
		steps = append(steps, Steps(side.Deletes, q.Merge(dialect.Merge{
			Into: w.Sides[side.Deletes], From: unknown.Relation(q), On: w.onKey().And(w.sameRevision), Insert: dialect.True, Values: q.Assign(columns),
		})...)...)
	}
	return steps
}
