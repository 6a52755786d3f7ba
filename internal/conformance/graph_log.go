package conformance

import (
	"fmt"
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/internal/commit"
	"github.com/incremental/incremental/internal/follow"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
)

func logTests() []test {
	return []test{
		{"EveryStrategyLogsWhatItChanges", everyStrategyLogsWhatItChanges},
		{"LatePayloadOfASoftDeleteIsLogged", latePayloadOfASoftDeleteIsLogged},
		{"WhatLeavesNoLogRecomputesEverything", whatLeavesNoLogRecomputesEverything},
		{"LogIsPrunedToTheSlowestFollower", logIsPrunedToTheSlowestFollower},
		{"LogGivesUpOnAFollowerAtItsLimit", logGivesUpOnAFollowerAtItsLimit},
		{"LogFollowsAWiderType", logFollowsAWiderType},
		{"FollowerIsStoredInFormat2", followerIsStoredInFormat2},
	}
}

func everyStrategyLogsWhatItChanges(e *env) {
	eachStrategyCase(e, func(e *env, c strategyCase) {
		m := c.start(e)
		e.load(m)
		equal(e, "the logs of a table with no follower", e.tables("_incremental_log"), nil)
		// Each row as a whole is in the slice of its rev, and of its id.
		var copies []incremental.Model
		for _, column := range []string{"id", "rev"} {
			copied := newFollower(e, "by_"+column, "SELECT * FROM {t}", strategy.DeleteInsert{Group: []string{column}}, on(e, "t", column))
			e.load(copied.Model)
			copies = append(copies, copied.Model)
		}
		_, swaps := c.strategy.(strategy.CreateReplace)
		followed := func(what string, sliced bool) {
			e.Helper()
			for _, copied := range copies {
				report, err := e.runner.Run(follow.AlwaysSlices(e.Context()), copied)
				if err != nil {
					e.Fatal(explain(err))
				}
				equal(e, "the rows after "+what, e.rows(copied.Target.Name), e.rows("t"))
				equal(e, fmt.Sprint("whether ", what, " recomputes everything: ", report), report.Following.Recomputed == everything, !sliced)
			}
		}
		c.advance(e)
		e.load(m)
		followed("a run", !swaps)
		e.exec("UPDATE {s} SET rev = rev + 10, n = n + 1 WHERE id = 5")
		e.exec("DELETE FROM {s} WHERE id = 6")
		_, err := e.runner.Reconcile(e.Context(), m, incremental.Repair())
		if _, history := c.strategy.(strategy.SCD2); !history { // which rejects another row at the same time
			e.check(err)
		}
		followed("a repair", true)
		e.exec("DELETE FROM {s} WHERE id = 3")
		e.load(m, incremental.FullRefresh())
		followed("a refresh", true)
	})
}

func latePayloadOfASoftDeleteIsLogged(e *env) {
	e.create("s", []string{"id int", "rev int", "grp int", "op text"}, row{1, 1, 1, nil}, row{2, 9, nil, "D"})
	m := modelOf(e, strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("rev"), Tombstone: revision.Tombstone{Column: "op", Value: "D", Flag: "gone"}})
	m.Omit = []string{"op"}
	e.load(m)
	sizes := newFollower(e, "sizes", "SELECT grp, COUNT(*) AS n, MAX(rev) AS rev FROM {t} GROUP BY grp", byKey("grp"), on(e, "t", "grp"))
	e.load(sizes.Model)
	for _, batch := range [][]row{{{1, 9, nil, "D"}, {1, 2, 2, nil}}, {{1, 3, 3, nil}}, {{2, 1, 4, nil}}, {{1, 10, nil, "D"}}} {
		e.replace("s", batch...)
		e.load(m)
		follows(e, sizes, inSlices, "")
	}
}

// silent is a strategy whose steps do not say what they do.
type silent struct{ strategy.Strategy }

func (s silent) Write(l strategy.Load, summary strategy.Summary) (strategy.Writes, error) {
	w, err := s.Strategy.Write(l, summary)
	for i := range w.Steps {
		w.Steps[i].Effects = nil
	}
	return w, err
}

func whatLeavesNoLogRecomputesEverything(e *env) {
	input, sums := smallGraph(e)
	// As a version of the library that keeps no log commits.
	unlogged := func() {
		e.exec("UPDATE {s} SET n = n + 1 WHERE id = 5")
		e.exec("UPDATE {t} SET n = n + 1 WHERE id = 5")
		e.execRaw(e.sql(`UPDATE {_incremental_state} SET "version" = "version" + 1, "token" = 'theirs' WHERE "target" = `) + e.q.String(commit.Key(e.q, input.Target)))
	}
	loadChanged := func(m incremental.Model) {
		e.exec("UPDATE {s} SET n = n + 1 WHERE id = 1")
		e.load(m)
	}
	for _, c := range []struct {
		reason string
		event  func()
	}{
		{"left no log", unlogged},
		{"left no log", func() { unlogged(); loadChanged(input) }},
		{"left no log", func() { unlogged(); e.check(e.runner.ResetMark(e.Context(), input)) }},
		{"anew", func() { e.exec("DROP TABLE {t}"); loadChanged(input) }},
		{"emptied", func() { e.replace("t"); e.exec("DELETE FROM {s} WHERE id = 3"); loadChanged(input) }},
		{"do not say", func() { loadChanged(modelOf(e, silent{input.Strategy})) }},
		{"made anew", func() {
			e.execRaw("DROP TABLE " + e.q.Table(e.table(e.tables("_incremental_log_")[0])))
			loadChanged(input)
		}},
	} {
		c.event()
		report := follows(e, sums, everything, c.reason)
		equal(e, "the changes", report.Following.Inputs, []incremental.InputChange{{Table: input.Target, Everything: true}})
		follows(e, sums, nothing, "")
		loadChanged(input)
		follows(e, sums, inSlices, "")
	}
}

func logIsPrunedToTheSlowestFollower(e *env) {
	input, sums := smallGraph(e)
	slow := newFollower(e, "slow", "SELECT id, n FROM {t}", byKey("id"), on(e, "t", "id"))
	e.load(slow.Model)
	change := func(id int) {
		e.exec(fmt.Sprint("UPDATE {s} SET n = n + 1 WHERE id = ", id))
		e.load(input)
		follows(e, sums, inSlices, "")
	}
	for id := 1; id <= 3; id++ {
		change(id)
		equal(e, "the rows logged", logRows(e), id)
	}
	for range 3 {
		follows(e, slow, inSlices, "")
		change(5)
		equal(e, "the rows logged", logRows(e), 1)
	}
}

func logGivesUpOnAFollowerAtItsLimit(e *env) {
	input, sums := smallGraph(e)
	abandoned := newFollower(e, "abandoned", "SELECT id, n FROM {t}", byKey("id"), on(e, "t", "id"))
	e.load(abandoned.Model)
	const limit = 3
	e.runner = e.newRunner(e.db, incremental.Config{LogRows: limit})
	change := func() {
		e.exec("UPDATE {s} SET n = n + 1 WHERE id = 5")
		e.load(input)
		if n := logRows(e); n > limit+1 {
			e.Fatalf("the log has %d rows", n)
		}
	}
	for range 2 * limit {
		change()
		follows(e, sums, inSlices, "")
	}
	follows(e, abandoned, everything, "fell behind")
	change()
	follows(e, abandoned, inSlices, "")

	for range 3 * limit {
		change()
	}
	equal(e, "the rows logged once no follower is left", logRows(e), 0)
	follows(e, sums, everything, "fell behind")
}

func logFollowsAWiderType(e *env) {
	if e.q.UntypedColumns() {
		e.Skip("a column holds any value")
	}
	e.create("s", []string{"id int", "grp DECIMAL(3,0)"}, row{1, 1}, row{2, 2})
	input := modelOf(e, strategy.Merge{Key: []string{"id"}})
	copied := newFollower(e, "copied", "SELECT id, grp FROM {t}", byKey("id"), on(e, "t", "grp"))
	input.OnSchemaChange, copied.OnSchemaChange = incremental.AppendNewColumns, incremental.AppendNewColumns
	e.load(input)
	e.load(copied.Model)
	e.recreate("s", []string{"id int", "grp DECIMAL(9,0)"}, row{1, 100000})
	change := func() {
		e.exec("UPDATE {s} SET grp = grp + 1 WHERE id = 1")
		e.load(input)
	}
	change()
	change()
	follows(e, copied, everything, "columns")
	change()
	follows(e, copied, inSlices, "")
}

func followerIsStoredInFormat2(e *env) {
	smallGraph(e)
	formats := map[string]string{}
	for _, r := range e.texts(e.sql(`SELECT "target", "format" FROM {_incremental_state}`)) {
		formats[strings.ToLower(r[0])] = r[1]
	}
	equal(e, "the formats", formats, map[string]string{"t": "1", "sums": "2", e.tables("_incremental_log_")[0]: "2"})
}
