package strategy

import (
	"fmt"
	"slices"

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
// from before a truncate of the batch and their latest payload from after it. Such a column is emptied.
func (a assembler) findEmptied() []Step {
	q, at, cut := a.SQL, a.SQL.Refs("p", a.order), a.SQL.Refs("x", a.order)
	query := sqlb.Select{Items: q.Refs("t", a.key), From: q.Table(a.Sides[side.Parts].Table) + " AS p"}
	var emptied []string
	for _, c := range a.partial.stored() {
		ended := "COALESCE(" + a.below(a.seriesOf("p", given(c)), cut) + ", " + colAdopted.Of("p") + " = 1)"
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
	query.Where = []string{colSeen.Of("x") + " = 1", a.Scope.On("p"), a.Scope.On("t"), colSeen.Ref() + " IS NULL", described, dialect.Or(emptied...)}
	steps, _ := a.stashIf("emptied", truncater(a).inBatch(), query)
	return steps
}

// assign returns the assignments of an update by the verdicts. A partial column that keeps its value
// is not written again, since it may be large, and another writer may have changed it.
func (k keyed) assign(columns dialect.Columns) []dialect.Assignment {
	set := k.SQL.Assign(columns)
	for i, a := range set {
		if n := slices.Index(k.partial.columns, a.Column); n >= 0 {
			set[i].Value = sqlb.If(colPick.Nth(n).Is(fromTarget), k.SQL.Ref("t", a.Column), a.Value)
		}
	}
	return set
}

// writeParts returns the steps that change only the partial columns of stored rows, and those
// that keep the side tables.
func (w keyedWriter) writeParts() (steps []Step) {
	q, s := w.SQL, w.summary
	if !w.Fresh {
		late, on := w, w.onKey().And(w.filter).And(w.Near)
		late.order, late.set = nil, nil // it writes neither
		if w.Shared {                   // leave out a row that another writer has made newer
			on = on.And(func(alias string) string {
				return "NOT " + isTrue(dialect.And(w.unflagged().On(alias), w.below(w.seriesOf("s", colHeld), q.Refs(alias, w.order))))
			})
		}
		steps = late.write("parts", dialect.Merge{
			On: on, Update: s.needed(toRefill),
			Set: w.assign(w.partial.stored().With(w.Audit.Without(w.Audit.Without(w.compared))...)),
		})
	}
	if w.truncates != "" && !w.Fresh && s.Any(isValidTruncate) {
		all := keyedWriter{keyed: truncater{w.keyed}.deletion()}
		all.order = nil
		steps = append(steps, all.write("parts", dialect.Merge{
			From: q.Table(w.work("emptied")), On: all.onKey(), Update: dialect.True, Set: q.Assign(w.partial.stored()),
		})...)
	}

	set, key := q.Assign(w.notes()), w.ScopeColumns.With(w.key...)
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
