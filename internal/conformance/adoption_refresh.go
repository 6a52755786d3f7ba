package conformance

import (
	"errors"
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func adoptionAndRefreshTests() []test {
	return []test{
		{"ForeignTableIsAdopted", foreignTableIsAdopted},
		{"AdoptedTableSeedsTheLedger", adoptedTableSeedsTheLedger},
		{"DroppedOrEmptiedTargetLoadsAnew", droppedOrEmptiedTargetLoadsAnew},
		{"RefreshKeepsViewsGrantsAndIndexes", refreshKeepsViewsGrantsAndIndexes},
		{"RefreshOfALedgerIsOneCommit", refreshOfALedgerIsOneCommit},
		{"ProtectedModelRefusesARefresh", protectedModelRefusesARefresh},
		{"ChangedQueryIsReported", changedQueryIsReported},
		{"ChangedKeyOrCursorNeedsARefresh", changedKeyOrCursorNeedsARefresh},
		{"PolicyRebuildsOnlyFromTheWholeSource", policyRebuildsOnlyFromTheWholeSource},
		{"RefreshOfNothingNeedsNoPermission", refreshOfNothingNeedsNoPermission},
		{"DroppingARevisionOrAHistoryNeedsARefresh", droppingARevisionOrAHistoryNeedsARefresh},
		{"DroppingTheFlagOfSoftDeletesNeedsARefresh", droppingTheFlagOfSoftDeletesNeedsARefresh},
		{"FailedRefreshKeepsTheTombstones", failedRefreshKeepsTheTombstones},
		{"MarkInTheTargetMovesOnlyByARun", markInTheTargetMovesOnlyByARun},
	}
}

func foreignTableIsAdopted(e *env) {
	m := sequenced(e, row{1, 1, "below the mark"}, row{2, 5, "b"}, row{3, 6, "c"})
	e.create("t", []string{"id int", "seq int", "value text"}, row{2, 5, "b"}, row{9, 2, "only here"}, row{9, 3, "twice"}, row{nil, 3, "no key"})
	err := e.failure(m, incremental.ErrData, "id=9")
	equal(e, "whether the NULL key is named", strings.Contains(err.Error(), "id=NULL"), true)

	e.exec("DELETE FROM {t} WHERE seq = 3")
	report := e.loads(m, counts{Inserted: 1, Unchanged: 1})
	wantMode(e, report, incremental.ModeIncremental, "adopted")
	e.want("t", "", "2 5 b", "3 6 c", "9 2 only here")
	equal(e, "the mark", report.Mark, watermark.Int(6))
	equal(e, "whether the lack of an index is reported", warningOf(report, incremental.WarnNoIndex) != "", e.q.Traits.Indexes)
}

func adoptedTableSeedsTheLedger(e *env) {
	m, _ := dailyIntervals(e, row{2, inMarch(3, 9)}, row{3, inMarch(3, 20)}, row{4, inMarch(4, 9)})
	e.create("t", []string{"id int", "ts time"}, row{1, inMarch(1, 9)}, row{2, inMarch(3, 9)})
	e.now = march(4, 12)
	equal(e, "the range", e.load(m).Range, marchDays(3, 5))
	equal(e, "the next range", e.load(m).Range, marchDays(4, 5))
	e.want("t", "id", "1", "2", "3", "4")
}

func droppedOrEmptiedTargetLoadsAnew(e *env) {
	m := sequenced(e, row{1, 1, "a"}, row{2, 2, "b"})
	wantMode(e, e.load(m), incremental.ModeInitial, "does not exist")
	e.replace("t")
	wantMode(e, e.loads(m, counts{Inserted: 2}), incremental.ModeInitial, "emptied")
	e.exec("DROP TABLE {t}")
	wantMode(e, e.loads(m, counts{Inserted: 2}), incremental.ModeInitial, "dropped")
	e.want("t", "", "1 1 a", "2 2 b")
}

// indexNames lists the indexes of a table, with one entry for each of their columns.
func indexNames(e *env, table string) (names []string) {
	if query := e.q.Indexes(e.table(table)); query != "" {
		for _, r := range e.texts(query) {
			names = append(names, r[0])
		}
	}
	return names
}

// addDependants gives "t" an index on a column, and the view "v" of id and it.
func addDependants(e *env, column string) {
	c, _ := e.columns("t").Find(column)
	if e.q.Traits.Indexes {
		table := "{t}"
		if e.q.Traits.Dynamic {
			table = "t"
		}
		e.exec("CREATE INDEX theirs ON " + table + " (" + e.q.Ref("", c) + ")")
	}
	e.exec("CREATE VIEW {v} AS SELECT id, " + column + " FROM {t}")
}

func refreshKeepsViewsGrantsAndIndexes(e *env) {
	m := sequenced(e, row{1, 7, "a"})
	e.load(m)
	addDependants(e, "seq")
	indexes := indexNames(e, "t")
	// Not every engine has grants, or a PUBLIC to give them to.
	grants := func() [][]string { return nil }
	if _, err := e.db.ExecContext(e.Context(), e.sql("GRANT SELECT ON {t} TO PUBLIC")); err == nil {
		grants = func() [][]string {
			return e.texts("SELECT privilege_type FROM information_schema.table_privileges WHERE table_name = 't' AND grantee LIKE '%PUBLIC%' AND table_schema = " + e.q.String(e.Schema))
		}
	}
	granted := grants()

	e.recreate("s", []string{"id int", "seq int", "note text"}, row{2, 3, "b"})
	report := e.loads(m, counts{Inserted: 1, Removed: 1}, incremental.FullRefresh())
	wantMode(e, report, incremental.ModeFullRefresh, "asked for")
	equal(e, "the columns", e.columns("t").Names(), []string{"id", "seq", "note"})
	equal(e, "the mark", report.Mark, watermark.Int(3))
	equal(e, "the view", e.texts(e.sql("SELECT * FROM {v}")), [][]string{{"2", "3"}})
	equal(e, "the indexes", indexNames(e, "t"), indexes)
	equal(e, "the grants", grants(), granted)
}

func refreshOfALedgerIsOneCommit(e *env) {
	m, _ := dailyIntervals(e, row{1, inMarch(1, 9)}, row{2, inMarch(2, 9)})
	e.now = march(3, 12)
	e.load(m)
	e.replace("s")
	e.fails(m, incremental.ErrData, "AllowEmpty", incremental.FullRefresh())
	e.insert("s", row{3, inMarch(2, 9)})
	equal(e, "the commits", e.loads(m, counts{Inserted: 1, Removed: 2}, incremental.FullRefresh()).Commits, 1)
	equal(e, "the gaps", statusOf(e, m).Gaps, nil)

	// The first day is empty, which must not look like another emptying.
	e.replace("t")
	report := e.loads(m, counts{Inserted: 1})
	wantMode(e, report, incremental.ModeInitial, "emptied")
	equal(e, "the commits of a new start", report.Commits, 3)
}

func protectedModelRefusesARefresh(e *env) {
	m := sequenced(e, row{1, 1, "a"})
	m.Refresh, m.OnSchemaChange = incremental.RefreshNever, incremental.RebuildOnChange
	e.load(m)
	history := incremental.Model{Target: e.table("h"), Source: e.from("s"), Strategy: strategy.SCD2{Key: []string{"id"}}}
	e.load(history)

	e.recreate("s", []string{"id int", "seq int"}, row{2, 2})
	e.fails(m, incremental.ErrProtected, "RefreshNever", incremental.FullRefresh())
	e.fails(m, incremental.ErrProtected, "the schema policy")
	e.fails(history, incremental.ErrProtected, "keeps history", incremental.FullRefresh())
	history.Refresh = incremental.RefreshAllowed
	e.load(history, incremental.FullRefresh())
	e.want("h", "id", "2")
}

func changedQueryIsReported(e *env) {
	m := sequenced(e, row{1, 1, "a"}, row{2, 2, "B"})
	m.StrictSource = true
	m.Source = incremental.Query(e.sql("SELECT id, seq, value FROM {s}"))
	e.load(m)
	m.Source = incremental.Query(e.sql("SELECT id, seq,\n\tvalue FROM {s}\n"))
	equal(e, "the warning for new white space", warningOf(e.load(m), incremental.WarnRedefined), "")

	e.insert("s", row{3, 3, "c"})
	m.Source = incremental.Query(e.sql("SELECT id, seq, UPPER(value) AS value FROM {s}"))
	e.fails(m, incremental.ErrSchema, "StrictSource")
	m.StrictSource = false
	equal(e, "whether the change is reported", warningOf(e.load(m), incremental.WarnRedefined) != "", true)
	e.want("t", "value", "a", "B", "C")
}

func changedKeyOrCursorNeedsARefresh(e *env) {
	m := sequenced(e, row{1, 1, "a"})
	m.Strategy = strategy.Merge{Key: []string{"id"}}
	e.load(m)
	moved := m
	moved.Select = watermark.HighWater{Column: "id"}
	e.fails(moved, incremental.ErrSchema, "the selector changed")

	// The index that the first run made on id would refuse these rows.
	e.insert("s", row{1, 2, "b"})
	m.Strategy = strategy.Merge{Key: []string{"id", "seq"}}
	e.fails(m, incremental.ErrSchema, "the key changed from (id) to (id, seq)")
	e.load(m, incremental.FullRefresh())
	equal(e, "the warnings", e.loads(m, counts{Unchanged: 1}).Warnings, nil)
	e.want("t", "", "1 1 a", "1 2 b")

	// And the old rows would be refused by an index on this key.
	e.replace("s", row{1, 2, "b"})
	m.Strategy = strategy.Merge{Key: []string{"id"}}
	e.load(m, incremental.FullRefresh())
	equal(e, "the warnings", e.loads(m, counts{Unchanged: 1}).Warnings, nil)
	if e.q.Traits.Indexes && e.q.Traits.DDL == dialect.DDLRollsBack {
		equal(e, "the indexed columns", len(indexNames(e, "t")), 1)
	}
}

func policyRebuildsOnlyFromTheWholeSource(e *env) {
	m := sequenced(e, row{1, 1, "a"}, row{2, 3, "b"})
	e.create("t", []string{"id int", "seq int"}, row{1, 1}, row{2, 3})
	m.OnSchemaChange = incremental.RebuildOnChange
	named := m
	named.Select, named.Strategy = nil, strategy.InsertOverwrite{Partition: []string{"id"}, Values: [][]watermark.Value{{watermark.Int(2)}}}
	e.fails(named, incremental.ErrSchema, `"value" is new`)

	e.check(e.runner.SetMark(e.Context(), m, watermark.Int(3)))
	wantMode(e, e.load(m), incremental.ModeFullRefresh, "the schema policy")
	e.want("t", "", "1 1 a", "2 3 b")
}

func refreshOfNothingNeedsNoPermission(e *env) {
	m, _ := dailyIntervals(e, row{1, inMarch(1, 9)}, row{2, inMarch(2, 9)})
	m.Refresh, e.now = incremental.RefreshNever, march(2, 12)
	e.loads(m, counts{Inserted: 2}, incremental.FullRefresh())
}

func droppingARevisionOrAHistoryNeedsARefresh(e *env) {
	m, key := sequenced(e, row{1, 1, "a"}), []string{"id"}
	merge := m.Strategy
	e.load(m)
	m.Strategy = strategy.Merge{Key: key}
	e.fails(m, incremental.ErrSchema, "the revision (seq) was removed")

	m.Target, m.Strategy = e.table("h"), strategy.SCD2{Key: key, Time: "seq"}
	e.load(m)
	m.Strategy = merge
	e.fails(m, incremental.ErrSchema, "holds a history")
	e.fails(m, incremental.ErrProtected, "holds a history", incremental.FullRefresh())
}

func droppingTheFlagOfSoftDeletesNeedsARefresh(e *env) {
	hard, merge := changes(e, row{1, 1, "a", nil}, row{2, 1, "b", nil})
	soft := hard
	merge.Tombstone.Flag = "gone"
	soft.Strategy = merge
	e.load(soft)
	e.insert("s", row{1, 2, nil, "D"})
	e.load(soft)
	e.fails(hard, incremental.ErrSchema, "no longer maintains")
	e.load(hard, incremental.FullRefresh())
	e.settled(hard)
	e.want("t", "id", "2")
}

func failedRefreshKeepsTheTombstones(e *env) {
	m, merge := changes(e, row{1, 5, "a", "D"}, row{2, 1, "b", nil})
	e.load(m)
	rekeyed := m
	merge.Key = []string{"id", "value"}
	rekeyed.Strategy = merge
	e.replace("s", row{2, 1, nil, nil})
	e.fails(rekeyed, incremental.ErrData, "NULL", incremental.FullRefresh())
	e.replace("s", row{1, 3, "old", nil})
	e.loads(m, counts{Stale: 1})
}

func markInTheTargetMovesOnlyByARun(e *env) {
	m := sequenced(e, row{1, 1, "a"})
	m.Select = watermark.HighWater{Column: "seq", FromTarget: true}
	e.load(m)
	e.insert("s", row{2, 2, "b"}, row{3, 3, "c"})
	e.fails(m, incremental.ErrModel, "FromTarget", incremental.Window(watermark.Int(3), watermark.Int(4)))
	equal(e, "whether a reset is refused", errors.Is(e.runner.ResetMark(e.Context(), m), incremental.ErrModel), true)
}
