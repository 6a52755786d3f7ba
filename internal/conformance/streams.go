package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func streamTests() []test {
	return []test{
		{"RandomStreamsConverge", randomStreamsConverge},
		{"LateRowsFillAndLateDeletesEmpty", thorough(lateRowsFillAndLateDeletesEmpty)},
		{"AbsentListsOnlyPartialColumns", thorough(absentListsOnlyPartialColumns)},
		{"PartialRowsKeepWhatWasAdopted", thorough(partialRowsKeepWhatWasAdopted)},
		{"PartialColumnsAreManyAndOfEveryType", thorough(partialColumnsAreManyAndOfEveryType)},
		{"PartialRowsMeetNotNull", thorough(partialRowsMeetNotNull)},
		{"TruncateOutlastsAReplay", thorough(truncateOutlastsAReplay)},
		{"TruncateKeepsToItsScope", thorough(truncateKeepsToItsScope)},
		{"TruncateSparesItsOwnRevision", thorough(truncateSparesItsOwnRevision)},
		{"StreamIsPrunedAndReconciled", thorough(streamIsPrunedAndReconciled)},
		{"UnsoundStreamIsRefused", thorough(unsoundStreamIsRefused)},
	}
}

// streamed makes the source "s" of (id, rev, body, op), and returns a model that merges it
// into "t" with body as a partial column.
func streamed(e *env, rows ...row) (incremental.Model, strategy.Merge) {
	e.create("s", []string{"id int", "rev int", "body text", "op text"}, rows...)
	merge := strategy.Merge{
		Key: []string{"id"}, Revision: revision.Greatest("rev"), Partial: revision.Partial{Columns: []string{"body"}},
		Tombstone: revision.Tombstone{Column: "op", Value: "d"}, Truncate: revision.Tombstone{Column: "op", Value: "t"},
	}
	m := modelOf(e, merge)
	m.Omit = []string{"op"}
	return m, merge
}

// delivers loads some rows as the whole source.
func (e *env) delivers(m incremental.Model, want counts, rows ...row) {
	e.Helper()
	e.replace("s", rows...)
	e.loads(m, want)
}

func lateRowsFillAndLateDeletesEmpty(e *env) {
	m, _ := streamed(e)
	e.delivers(m, counts{Inserted: 1}, row{1, 9, nil, "u"})
	e.delivers(m, counts{Updated: 1}, row{1, 3, "old", "u"})
	e.want("t", "", "1 9 old")
	e.delivers(m, counts{Stale: 1}, row{1, 2, "older", "u"})
	e.delivers(m, counts{Updated: 1}, row{1, 5, nil, "d"})
	e.want("t", "", "1 9 NULL")
	e.delivers(m, counts{Stale: 1}, row{1, 4, "from before the delete", "u"})
	e.delivers(m, counts{Updated: 1}, row{1, 6, "new", "u"})
	e.delivers(m, counts{Unchanged: 1}, row{1, 9, nil, "u"})
	e.want("t", "", "1 9 new")

	e.replace("s", row{1, 9, "another", "u"})
	e.fails(m, incremental.ErrData, "same revision")
	equal(e, "the state's format", e.rows("_incremental_state", "format"), []string{"2"})
}

func absentListsOnlyPartialColumns(e *env) {
	e.create("s", []string{"id int", "rev int", "title text", "body text", "body_2 text", "without text"}, row{1, 1, "t", "a", "b", nil})
	m := modelOf(e, strategy.Merge{
		Key: []string{"id"}, Revision: revision.Greatest("rev"), Partial: revision.Partial{Columns: []string{"body", "body_2"}, Absent: "without"},
	})
	m.Omit = []string{"without"}
	e.load(m)
	e.delivers(m, counts{Updated: 1}, row{1, 2, "t", nil, nil, " BODY_2 ,"})
	e.want("t", "", "1 2 t NULL b")
	e.delivers(m, counts{Updated: 1}, row{1, 3, "t", "c", nil, ""})
	e.want("t", "", "1 3 t c NULL")
	for _, list := range []string{"title", "bodyx2", "body;body_2", `["body"]`} {
		e.replace("s", row{1, 4, nil, nil, nil, list})
		e.fails(m, incremental.ErrData, "not in Partial.Columns")
	}
}

func partialRowsKeepWhatWasAdopted(e *env) {
	m, _ := streamed(e)
	e.create("t", []string{"id int", "rev int", "body text"}, row{1, nil, "a"}, row{2, nil, "b"}, row{3, nil, "c"}, row{4, nil, "d"}, row{5, nil, "e"})
	e.delivers(m, counts{Updated: 4, Superseded: 1}, row{1, 9, nil, "u"}, row{2, 9, nil, "u"}, row{3, 9, nil, "u"}, row{4, 8, nil, "d"}, row{4, 9, nil, "u"})
	e.want("t", "", "1 9 a", "2 9 b", "3 9 c", "4 9 NULL", "5 NULL e")
	e.delivers(m, counts{Updated: 3}, row{1, 5, "late", "u"}, row{2, 5, nil, "d"}, row{3, 10, nil, "u"})
	e.want("t", "", "1 9 late", "2 9 NULL", "3 10 c", "4 9 NULL", "5 NULL e")
	e.delivers(m, counts{Unchanged: 1, Removed: 1}, row{nil, 2, nil, "t"})
	e.want("t", "", "1 9 late", "2 9 NULL", "3 10 NULL", "4 9 NULL")
}

func partialColumnsAreManyAndOfEveryType(e *env) {
	kinds := []string{"int", "text", "bool", "float", "money", "date", "time", "instant", e.q.Column("", dialect.Type{Class: dialect.JSON}).Type}
	values := row{7, "a", 1, 0.25, "1.50", "2026-01-02", "2026-01-02 09:00:00.000001", "2026-01-02 09:00:00", `"x"`}
	merge := strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("major", "minor")}
	definitions, whole := []string{"id int", "major int", "minor int"}, row{}
	for i := range 4 * len(kinds) {
		name := fmt.Sprint("c", i)
		definitions, whole = append(definitions, name+" "+kinds[i%len(kinds)]), append(whole, values[i%len(kinds)])
		merge.Partial.Columns = append(merge.Partial.Columns, name)
	}
	giving := func(id, minor, from, to int) row {
		return slices.Concat(row{id, 1, minor}, make(row, from), whole[from:to], make(row, len(whole)-to))
	}
	e.create("s", definitions)
	e.create("wanted", definitions)
	e.insert("wanted", giving(1, 9, 0, len(whole)), giving(2, 9, 0, len(whole)))
	m := modelOf(e, merge)
	e.delivers(m, counts{Inserted: 2, Superseded: 1}, giving(1, 1, 0, 20), giving(1, 2, 20, 30), giving(2, 9, 0, 5))
	e.delivers(m, counts{Updated: 2, Superseded: 2}, giving(1, 9, 0, 0), giving(1, 3, 30, len(whole)), giving(2, 1, 5, 15), giving(2, 2, 15, len(whole)))
	e.want("t", "", e.rows("wanted")...)
	e.loads(m, counts{Unchanged: 1, Stale: 1, Superseded: 2})
}

func partialRowsMeetNotNull(e *env) {
	m, _ := streamed(e)
	text := e.column("body text").Type
	if !accepts(e, `CREATE TABLE {t} ("id" BIGINT PRIMARY KEY, "rev" BIGINT, "body" `+text+` NOT NULL)`) {
		e.Skip("the engine has no such constraints")
	}
	m.Checks = []incremental.Check{incremental.NotNull("body")}
	e.delivers(m, counts{Inserted: 1, Superseded: 1}, row{1, 1, "a", "c"}, row{1, 2, nil, "u"})
	e.delivers(m, counts{Updated: 1}, row{1, 3, nil, "u"})
	e.want("t", "", "1 3 a")
}

func truncateOutlastsAReplay(e *env) {
	m, _ := streamed(e)
	m.Select = watermark.HighWater{Column: "rev", Lookback: watermark.Units(100)}
	before := []row{{1, 1, "a", "c"}, {2, 2, "b", "c"}}
	e.delivers(m, counts{Inserted: 2}, before...)
	e.delivers(m, counts{Unchanged: 1, Removed: 2}, row{nil, 3, nil, "T"})
	e.want("t", "")
	e.delivers(m, counts{Stale: 2, Inserted: 1}, append(before, row{3, 4, "c", "c"})...)
	e.want("t", "", "3 4 c")

	e.replace("s", row{nil, nil, nil, "t"})
	m.Select = nil
	e.fails(m, incremental.ErrData, "is NULL")
	e.replace("s", row{nil, 9, nil, "t"})
	m.Checks = []incremental.Check{incremental.MaxRemoved(0.5)}
	e.fails(m, incremental.ErrCheck, "")
}

func truncateKeepsToItsScope(e *env) {
	_, merge := streamed(e)
	e.recreate("s", []string{"shop int", "id int", "rev int", "body text", "op text"}, row{1, 1, 1, "a", "c"}, row{2, 1, 1, "b", "c"})
	load := func(shop int64, want counts) {
		e.Helper()
		m := modelOf(e, merge)
		m.Omit, m.Scope = []string{"op"}, map[string]watermark.Value{"shop": watermark.Int(shop)}
		m.Source = incremental.Query(e.sql(`SELECT * FROM {s} WHERE "shop" = ` + watermark.Int(shop).String()))
		e.loads(m, want)
	}
	load(1, counts{Inserted: 1})
	load(2, counts{Inserted: 1})
	e.replace("s", row{1, nil, 5, nil, "t"}, row{2, 1, 2, nil, "u"}, row{2, 2, 3, "c", "c"})
	load(1, counts{Unchanged: 1, Removed: 1})
	load(2, counts{Updated: 1, Inserted: 1})
	e.want("t", "", "2 1 2 b", "2 2 3 c")
}

func truncateSparesItsOwnRevision(e *env) {
	m, merge := streamed(e)
	for _, merge.Tombstone.Flag = range []string{"", "gone"} {
		m.Strategy, m.Target = merge, e.table("t"+merge.Tombstone.Flag)
		e.delivers(m, counts{Inserted: 3}, row{1, 1, "a", "c"}, row{2, 5, "b", "c"}, row{3, 1, "c", "c"})
		e.delivers(m, counts{Unchanged: 1, Updated: 1, Removed: 1}, row{nil, 5, nil, "t"}, row{3, 5, nil, "u"})
		e.delivers(m, counts{Inserted: 1}, row{1, 5, nil, "u"})
		e.want(m.Target.Name, "id rev body", "1 5 NULL", "2 5 b", "3 5 NULL")
	}
}

func streamIsPrunedAndReconciled(e *env) {
	m, _ := streamed(e, row{1, 1, "a", "c"}, row{nil, 2, nil, "t"}, row{2, 3, nil, "d"}, row{2, 4, "b", "c"}, row{2, 5, nil, "u"}, row{3, 6, nil, "d"})
	e.load(m)
	e.exec(`UPDATE {t} SET "body" = 'damaged'`)
	drift, err := e.runner.Reconcile(e.Context(), m, incremental.Repair())
	e.check(err)
	equal(e, "the drift", []int64{drift.Missing.Count, drift.Extra.Count, drift.Differing.Count}, []int64{0, 0, 1})
	e.want("t", "", "2 5 b")

	remembered := func() (roles []string) {
		for _, table := range sideTables(e) {
			if len(e.rows(table)) > 0 {
				roles = append(roles, strings.Split(table, "_")[2])
			}
		}
		slices.Sort(roles)
		return roles
	}
	equal(e, "what is remembered", remembered(), []string{"deletes", "parts", "tombstones", "truncates"})
	pruned, err := e.runner.PruneTombstones(e.Context(), m, watermark.Int(7))
	e.check(err)
	equal(e, "the deletes that were pruned", pruned, 1)
	equal(e, "what is remembered afterwards", remembered(), nil)
}

func unsoundStreamIsRefused(e *env) {
	m, sound := streamed(e, row{1, 1, "a", "c"})
	for mention, spoil := range map[string]func(*strategy.Merge){
		"add a Revision":       func(s *strategy.Merge) { s.Revision = revision.Policy{} },
		"Tombstone.Flag":       func(s *strategy.Merge) { s.Truncate.Flag = "gone" },
		"DeleteMissing":        func(s *strategy.Merge) { s.DeleteMissing = true },
		"is a key":             func(s *strategy.Merge) { s.Partial.Columns = []string{"id"} },
		"does not copy":        func(s *strategy.Merge) { s.Preserve = []string{"body"} },
		"Merge.Partial.Absent": func(s *strategy.Merge) { s.Partial.Absent = "body" },
		"that Absent may list": func(s *strategy.Merge) { s.Partial = revision.Partial{Absent: "op"} },
	} {
		merge := sound
		spoil(&merge)
		m.Strategy = merge
		e.fails(m, incremental.ErrModel, mention)
	}
}
