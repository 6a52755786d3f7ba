package strategy

import (
	"fmt"
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/revision"
)

// Tombstones is the role of the side table in which [Merge] remembers the key
// and the revision of each delete.
const Tombstones = "tombstones"

var (
	winningDelete = dialect.And(isDelete, Is(revision.Deleted, revision.Unchanged))

	toBury   = dialect.And(winningDelete, "s._inc_grave = 0")
	toRebury = dialect.And(winningDelete, "s._inc_grave = 1")
	toUnbury = dialect.And(Is(revision.Inserted, revision.Updated), "s._inc_grave > 0")

	// isLate is true of a live row that lost, perhaps to a delete.
	isLate = dialect.And("s._inc_deleted = 0", Is(revision.Stale, revision.Superseded))
)

// kept returns the tombstone's columns for the revision of the payload that a
// soft-deleted row keeps. They are NULL while the key has no row.
func (k keyed) kept() dialect.Columns {
	var columns dialect.Columns
	for i, c := range k.order {
		if k.soft() {
			columns = append(columns, c.Named(fmt.Sprint("_inc_kept_", i)))
		}
	}
	return columns
}

func (k keyed) setFlag(value string) []dialect.Assignment {
	if !k.soft() {
		return nil
	}
	flag := k.flag[0]
	if k.SQL.Type(flag).Class == dialect.Integer {
		value = sqlb.Bit(value)
	}
	return []dialect.Assignment{{Column: flag, Value: value}}
}

// toFlag is true of a delete that changes a row's flag or its revision.
func (k keyed) toFlag() string {
	if !k.remembers() {
		return toDelete
	}
	return dialect.And(winningDelete, "s._inc_found = 1", "s._inc_grave < 2")
}

// writeDeletes returns the steps that flag rows and remember tombstones.
func (k keyed) writeDeletes(s Summary) []Step {
	q := k.SQL
	var steps []Step
	if k.soft() && k.deletes != "" && !k.Fresh {
		steps = Steps("flag", q.Merge(dialect.Merge{
			Into: k.Target, From: k.verdicts(), On: k.finds(s),
			Update: s.needed(k.toFlag()), Set: append(q.Assign(k.order), k.setFlag("TRUE")...),
		})...)
	}
	if !k.remembers() {
		return steps
	}
	m := dialect.Merge{
		Into: k.Sides[Tombstones], From: k.verdicts(), On: k.joins(s),
		Insert: s.needed(toBury), Values: q.Assign(k.ScopeColumns.With(slices.Concat(k.key, k.order)...)),
	}
	if !k.Fresh {
		m.Values = append(m.Values, q.Assign(k.kept())...)
		m.Update, m.Set, m.Delete = s.needed(toRebury), q.Assign(k.order), s.needed(toUnbury)
	}
	steps = append(steps, Steps(Tombstones, q.Merge(m)...)...)
	if k.soft() && s.Any(isLate) {
		steps = append(steps, k.writeLatePayloads(s)...)
	}
	return steps
}

// writeLatePayloads gives each soft-deleted row the latest payload from before its
// delete, which may arrive with the delete or after it. It runs once the
// tombstones are written, and reads them.
func (k keyed) writeLatePayloads(s Summary) []Step {
	q, kept := k.SQL, k.kept()
	noRow := q.Ref("g", kept[0]) + " IS NULL"
	newer := dialect.Or(noRow, k.below(q.Refs("g", kept), q.Refs("s", k.order)))
	_, newestFirst := k.newestFirst()
	items := append(q.Refs("s", k.Stored.Without(k.order, k.flag)),
		sqlb.Bit(noRow)+" AS _inc_first", "ROW_NUMBER() "+over(q.Keys("s", k.key), newestFirst...)+" AS _inc_place")
	for i, c := range k.order {
		items = append(items, q.Ref("g", c), q.Ref("s", c)+" AS "+q.Ref("", kept[i]))
	}
	lateWhere := func(condition string) string {
		return dialect.Subquery(fmt.Sprintf("SELECT %s\nFROM %s AS s\nJOIN %s AS g ON %s%s", commas(items...),
			k.verdicts(), q.Table(k.Sides[Tombstones].Table), k.joins(s)("g"), dialect.Where(isLate, k.older("g"), condition)))
	}
	const latest = "s._inc_place = 1"
	var fill []string
	if unfilled := k.compared.Without(k.compared.Without(k.Unfilled)); len(unfilled) > 0 {
		// The payload that a row already has, read again, brings its new columns.
		same := "NOT (" + dialect.Or(newer, k.below(q.Refs("s", k.order), q.Refs("g", kept))) + ")"
		fill = q.Merge(dialect.Merge{Into: k.Target, From: lateWhere(same), On: k.joins(s), Update: latest, Set: q.Assign(unfilled)})
	}
	late := lateWhere(newer)
	return Steps("late", slices.Concat(
		fill,
		q.Merge(dialect.Merge{
			Into: k.Target, From: late, On: k.joins(s),
			Update: dialect.And(latest, "s._inc_first = 0"), Set: q.Assign(k.compared),
			Insert: dialect.And(latest, "s._inc_first = 1"), Values: append(q.Assign(k.Stored.Without(k.flag)), k.setFlag("TRUE")...),
		}),
		q.Merge(dialect.Merge{Into: k.Sides[Tombstones], From: late, On: k.joins(s), Update: latest, Set: q.Assign(kept)}),
	)...)
}

// findMissing keeps the keys of the live rows that the run should have seen
// and did not. A rejected row still shows that its key is there.
func (k keyed) findMissing() (Step, error) {
	q := k.SQL
	read, err := k.selected()
	if err != nil {
		return Step{}, fmt.Errorf("Merge.DeleteMissing: %w", err)
	}
	if !k.nullSafe {
		read = read.And(func(alias string) string { return q.Match(alias, alias, k.key, false) })
	}
	step, _ := k.Stash("missing", fmt.Sprintf("SELECT %s\nFROM %s AS t\nLEFT JOIN (SELECT DISTINCT %s, 1 AS _inc_seen FROM %s AS s%s) AS s ON %s%s",
		q.List("t", k.key), q.Table(k.Target.Table), q.List("s", k.key), k.verdicts(), dialect.Where(k.Scope.On("s")), q.Match("t", "s", k.key, k.nullSafe),
		dialect.Where("s._inc_seen IS NULL", read.And(k.filter).And(k.unflagged()).On("t"))))
	return step, nil
}

func (k keyed) removeMissing(missing string) []Step {
	m := dialect.Merge{Into: k.Target, From: missing, On: k.joins(Summary{}), Delete: "TRUE"}
	if k.soft() {
		m.Delete, m.Update, m.Set = "", "TRUE", k.setFlag("TRUE")
	}
	return Steps("missing", k.SQL.Merge(m)...)
}
