package conformance

import (
	"github.com/incremental/incremental"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
)

func mergeUpdateTests() []test {
	return []test{
		{"UpdateListsLimitWhatIsWritten", thorough(updateListsLimitWhatIsWritten)},
		{"AdditiveExpressionsSurviveAReplay", additiveExpressionsSurviveAReplay},
		{"ExpressionsRefuseSeveralNewRevisions", thorough(expressionsRefuseSeveralNewRevisions)},
		{"ExpressionsCanSetTheTargetsOwnColumns", thorough(expressionsCanSetTheTargetsOwnColumns)},
		{"FilterCannotDuplicateAKey", filterCannotDuplicateAKey},
		{"TrustedFilterSkipsItsCheck", thorough(trustedFilterSkipsItsCheck)},
	}
}

func updateListsLimitWhatIsWritten(e *env) {
	for name, merge := range map[string]strategy.Merge{"Update": {Update: []string{"status"}}, "Preserve": {Preserve: []string{"opened"}}} {
		e.sub(name, func(e *env) {
			e.create("s", []string{"id int", "rev int", "status text", "opened text"}, row{1, 1, "a", "may"}, row{2, 1, "b", "may"})
			merge.Key, merge.Revision = []string{"id"}, revision.Greatest("rev")
			m := modelOf(e, merge)
			e.load(m)
			e.replace("s", row{1, 2, "A", "june"}, row{2, 1, "b", "june"}, row{3, 1, "c", "june"})
			e.loads(m, counts{Updated: 1, Unchanged: 1, Inserted: 1})
			e.want("t", "", "1 2 A may", "2 1 b may", "3 1 c june")
			e.loads(m, counts{Unchanged: 3})
		})
	}
}

// runningTotals returns a model that adds up the totals of "s".
func runningTotals(e *env, rows ...row) incremental.Model {
	e.create("s", []string{"id int", "rev int", "total int"}, rows...)
	return modelOf(e, strategy.Merge{
		Key: []string{"id"}, Revision: revision.Greatest("rev"),
		Set: map[string]string{"total": e.sql(`t."total" + s."total" -- adds up`)},
	})
}

func additiveExpressionsSurviveAReplay(e *env) {
	m := runningTotals(e, row{1, 1, 10})
	e.load(m)
	e.insert("s", row{1, 2, 5}, row{1, 2, 5}, row{2, 1, 7})
	e.loads(m, counts{Updated: 1, Inserted: 1, Superseded: 2})
	e.loads(m, counts{Unchanged: 2, Superseded: 2})
	e.want("t", "", "1 2 15", "2 1 7")
}

func expressionsRefuseSeveralNewRevisions(e *env) {
	m := runningTotals(e, row{1, 1, 10})
	e.load(m)
	e.insert("s", row{1, 2, 5}, row{1, 3, 1})
	e.fails(m, incremental.ErrData, "(id=1) the key has several new revisions")
	e.fails(m, incremental.ErrData, "(id=1) the key has several new revisions", incremental.FullRefresh())
}

func expressionsCanSetTheTargetsOwnColumns(e *env) {
	e.create("t", []string{"id int", "rev int", "edits int"}, row{1, 1, 0}, row{2, 1, 0})
	e.create("s", []string{"id int", "rev int"}, row{1, 2}, row{2, 1}, row{3, 1})
	m := modelOf(e, strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("rev"), Set: map[string]string{"edits": e.sql(`t."edits" + 1`)}})
	e.loads(m, counts{Updated: 1, Unchanged: 1, Inserted: 1})
	e.settled(m)
	e.want("t", "", "1 2 1", "2 1 0", "3 1 NULL")
}

// recentDays returns a merge that looks for keys only from day 8 on, where key 1 is not.
func recentDays(e *env) strategy.Merge {
	columns := []string{"id int", "d int", "value text"}
	e.create("t", columns, row{1, 1, "old"}, row{2, 8, "old"})
	e.create("s", columns, row{1, 9, "new"}, row{2, 9, "new"}, row{3, 9, "new"})
	return strategy.Merge{Key: []string{"id"}, Filter: e.sql(`t."d" >= 8 OR t."d" IS NULL`)}
}

func filterCannotDuplicateAKey(e *env) {
	m := modelOf(e, recentDays(e))
	e.fails(m, incremental.ErrData, "(id=1) the key is stored outside Merge.Filter")
	e.exec(`DELETE FROM {s} WHERE "id" = 1`)
	e.loads(m, counts{Updated: 1, Inserted: 1})
	e.want("t", "", "1 1 old", "2 9 new", "3 9 new")
}

func trustedFilterSkipsItsCheck(e *env) {
	merge := recentDays(e)
	merge.TrustFilter = true
	e.loads(modelOf(e, merge), counts{Updated: 1, Inserted: 2})
	e.loads(modelOf(e, merge), counts{Unchanged: 3})
	e.want("t", "", "1 1 old", "1 9 new", "2 9 new", "3 9 new")
}
