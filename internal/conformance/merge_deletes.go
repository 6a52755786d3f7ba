package conformance

import (
	"github.com/incremental/incremental"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func mergeDeleteTests() []test {
	return []test{
		{"DeletesFollowRevisionOrder", deletesFollowRevisionOrder},
		{"DeleteOfAnUnseenKeyIsRemembered", thorough(deleteOfAnUnseenKeyIsRemembered)},
		{"SoftDeletesFlagTheRow", softDeletesFlagTheRow},
		{"SoftDeleteKeepsThePayloadFromBeforeIt", thorough(softDeleteKeepsThePayloadFromBeforeIt)},
		{"SoftDeletedRowsGetNewColumns", thorough(softDeletedRowsGetNewColumns)},
		{"TombstonesMatchTheirValue", thorough(tombstonesMatchTheirValue)},
		{"PrunedTombstonesHoldNothingBack", thorough(prunedTombstonesHoldNothingBack)},
		{"DeleteMissingReadsTheWholeSource", deleteMissingReadsTheWholeSource},
		{"DeleteMissingCanFlag", thorough(deleteMissingCanFlag)},
	}
}

func deletesFollowRevisionOrder(e *env) {
	m, _ := changes(e, row{1, 2, "a", nil}, row{1, 3, "b", nil}, row{2, 9, "c", nil})
	m.Select = watermark.HighWater{Column: "rev", Lookback: watermark.Units(100)}
	e.loads(m, counts{Inserted: 2, Superseded: 1})

	e.replace("s", row{1, 6, nil, "D"}, row{2, 5, nil, "D"})
	e.loads(m, counts{Deleted: 1, Stale: 1})
	e.replace("s", row{1, 4, "old", nil})
	e.loads(m, counts{Stale: 1})
	e.want("t", "", "2 9 c")

	e.replace("s", row{1, 7, "back", nil})
	report := e.loads(m, counts{Inserted: 1})
	e.want("t", "", "1 7 back", "2 9 c")
	equal(e, "the mark", report.Mark, watermark.Int(9))
}

// The target stays empty throughout, which must not be taken for a new start.
func deleteOfAnUnseenKeyIsRemembered(e *env) {
	m, _ := changes(e, row{1, 6, nil, "D"})
	e.loads(m, counts{Unchanged: 1})
	e.replace("s", row{1, 4, "old", nil})
	e.loads(m, counts{Stale: 1})
	e.want("t", "")
}

func softDeletesFlagTheRow(e *env) {
	m, merge := changes(e, row{1, 1, "a", nil}, row{2, 1, "b", nil})
	merge.Tombstone.Flag = "gone"
	m.Strategy = merge
	e.load(m)

	e.replace("s", row{1, 5, nil, "D"}, row{2, 5, nil, "D"}, row{3, 5, nil, "D"})
	e.loads(m, counts{Deleted: 2, Unchanged: 1})
	e.want("t", "id rev value gone", "1 5 a 1", "2 5 b 1")

	// A row from before the delete leaves the key deleted, with that last payload.
	e.replace("s", row{1, 3, "late", nil}, row{2, 6, "back", nil}, row{3, 2, "late", nil})
	e.loads(m, counts{Stale: 2, Inserted: 1})
	e.want("t", "id rev value gone", "1 5 late 1", "2 6 back 0", "3 5 late 1")
}

func softDeleteKeepsThePayloadFromBeforeIt(e *env) {
	m, merge := changes(e, row{1, 5, nil, "D"}, row{1, 5, "tied", nil}, row{1, 4, "before", nil}, row{1, 3, "older", nil})
	merge.Tombstone.Flag, merge.Revision = "gone", merge.Revision.OnTie(revision.TakeIncoming)
	m.Strategy = merge
	e.loads(m, counts{Unchanged: 1, Superseded: 3})
	e.want("t", "id rev value gone", "1 5 before 1")
}

func softDeletedRowsGetNewColumns(e *env) {
	m, merge := changes(e, row{1, 1, "a", nil}, row{1, 4, nil, "D"})
	merge.Tombstone.Flag = "gone"
	m.Strategy, m.OnSchemaChange = merge, incremental.AppendNewColumns
	e.load(m)
	m.Source = incremental.Query(e.sql(`SELECT s.*, 7 AS "extra" FROM {s} AS s`))
	e.loads(m, counts{Unchanged: 1, Superseded: 1})
	e.want("t", "id rev value extra gone", "1 4 a 7 1")
}

func tombstonesMatchTheirValue(e *env) {
	for _, c := range []struct {
		name, kind    string
		value         any
		deletes, live []any
	}{
		{"Text", "text", "D", []any{"D", "d", " D "}, []any{"U", "DD", "", nil}},
		{"AnyText", "text", nil, []any{"yes", "1"}, []any{"", "0", "false", "No", nil}},
		{"True", "bool", true, []any{1}, []any{0, nil}},
		{"False", "bool", false, []any{0}, []any{1, nil}},
		{"AnyBool", "bool", nil, []any{1}, []any{0, nil}},
		{"Integer", "int", 3, []any{3}, []any{0, 1, nil}},
		{"AnyTime", "time", nil, []any{"2026-01-01 09:00:00"}, []any{nil}},
	} {
		e.sub(c.name, func(e *env) {
			var stored, incoming []row
			for i, marker := range append(c.deletes, c.live...) {
				stored, incoming = append(stored, row{i}), append(incoming, row{i, marker})
			}
			e.create("t", []string{"id int"}, stored...)
			e.create("s", []string{"id int", "op " + c.kind}, incoming...)
			m := modelOf(e, strategy.Merge{Key: []string{"id"}, Tombstone: revision.Tombstone{Column: "op", Value: c.value}})
			e.loads(m, counts{Deleted: int64(len(c.deletes)), Unchanged: int64(len(c.live))})
			equal(e, "the rows left", e.rows("t"), []string{"0", "1", "2", "3", "4", "5", "6"}[len(c.deletes):len(stored)])
		})
	}
}

func prunedTombstonesHoldNothingBack(e *env) {
	m, _ := changes(e, row{1, 5, nil, "D"}, row{2, 6, nil, "D"}, row{3, 1, "c", nil})
	e.load(m)
	pruned, err := e.runner.PruneTombstones(e.Context(), m, watermark.Int(6))
	e.check(err)
	equal(e, "the tombstones pruned", pruned, 1)

	e.replace("s", row{1, 2, "a", nil}, row{2, 2, "b", nil})
	e.loads(m, counts{Inserted: 1, Stale: 1})
	e.want("t", "", "1 2 a", "3 1 c")
}

func deleteMissingReadsTheWholeSource(e *env) {
	columns := []string{"id int", "seq int"}
	e.create("t", columns, row{1, 1}, row{2, 2}, row{3, 3})
	e.create("s", columns, row{1, 1}, row{3, 4})
	m := modelOf(e, strategy.Merge{Key: []string{"id"}, DeleteMissing: true})
	m.Select = watermark.HighWater{Column: "seq"}
	e.loads(m, counts{Updated: 1, Unchanged: 1, Removed: 1})
	e.want("t", "", "1 1", "3 4")

	e.replace("s")
	e.fails(m, incremental.ErrData, "AllowEmpty")
	m.AllowEmpty = true
	e.loads(m, counts{Removed: 2})
	e.want("t", "")
}

func deleteMissingCanFlag(e *env) {
	e.create("s", []string{"id int", "rev int"}, row{1, 1}, row{2, 1})
	m := modelOf(e, strategy.Merge{
		Key: []string{"id"}, Revision: revision.Greatest("rev"), DeleteMissing: true, Tombstone: revision.Tombstone{Flag: "gone"},
	})
	e.load(m)
	e.replace("s", row{1, 1})
	e.loads(m, counts{Unchanged: 1, Removed: 1})
	e.loads(m, counts{Unchanged: 1})
	e.want("t", "id gone", "1 0", "2 1")

	e.insert("s", row{2, 1})
	e.loads(m, counts{Unchanged: 1, Inserted: 1})
	e.want("t", "id gone", "1 0", "2 0")
}
