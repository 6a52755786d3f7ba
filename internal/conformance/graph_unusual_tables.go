package conformance

import (
	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
)

// unusualTableTests follow tables that the user made, with collations, narrow types and side effects.
func unusualTableTests() []test {
	return []test{
		{"FollowerMatchesInItsInputsCollation", followerMatchesInItsInputsCollation},
		{"FollowerSpellsAKeyAsItsQueryDoes", followerSpellsAKeyAsItsQueryDoes},
		{"FollowerThatRoundsRecomputesEverything", followerThatRoundsRecomputesEverything},
		{"FollowerSeesAnUpdateCascade", followerSeesAnUpdateCascade},
		{"FollowerSeesSQLitesSideEffects", followerSeesSQLitesSideEffects},
		{"FollowedColumnMayChangeItsCase", followedColumnMayChangeItsCase},
	}
}

// needsCaseless returns a type of text that ignores letter case, or skips the test.
func needsCaseless(e *env) string {
	loose := caseless(e)
	if loose == "" {
		e.Skip("no collation ignores letter case")
	}
	return loose
}

func followerMatchesInItsInputsCollation(e *env) {
	loose := needsCaseless(e)
	e.create("t", []string{"id int", "code " + loose})
	e.create("names", []string{"id int", "code " + loose, "n int"})
	e.create("s", []string{"id int", "code text"}, row{1, "ab"}, row{2, "AB"}, row{3, "x"})
	e.create("raw_names", []string{"id int", "code text", "n int"}, row{1, "Ab", 1}, row{2, "x", 1})
	lines := modelOf(e, byKey("id"))
	names := incremental.Model{Target: e.table("names"), Source: e.from("raw_names"), Strategy: byKey("id")}

	const join = "SELECT l.id, l.code, p.n FROM {t} AS l JOIN {names} AS p ON l.code = p.code"
	byCode, inputs := strategy.DeleteInsert{Group: []string{"code"}}, []incremental.Input{on(e, "names", "code"), on(e, "t", "code")}
	e.create("exact", []string{"id int", "code text", "n int"})
	e.create("loose", []string{"id int", "code " + loose, "n int"})
	followers := []follower{
		newFollower(e, "made", join, byKey("id"), inputs...), newFollower(e, "grouped", join, byCode, inputs...),
		newFollower(e, "exact", join, byKey("id"), inputs...), newFollower(e, "loose", join, byCode, inputs...),
	}
	e.load(lines)
	e.load(names)
	if e.q.HidesCollations() {
		e.fails(followers[3].Model, incremental.ErrModel, "only through an index")
		e.exec("CREATE INDEX {by_code} ON loose (code)")
	}
	for _, change := range []string{
		"UPDATE {raw_names} SET n = 1", "UPDATE {raw_names} SET n = 2 WHERE id = 1", "UPDATE {s} SET id = 4 WHERE id = 2",
		"DELETE FROM {s} WHERE id = 4", "DELETE FROM {raw_names} WHERE id = 1",
	} {
		e.exec(change)
		e.load(lines)
		e.load(names)
		for _, f := range followers {
			follows(e, f, "", "")
		}
	}
}

func followerSpellsAKeyAsItsQueryDoes(e *env) {
	loose := needsCaseless(e)
	e.create("t", []string{"id int", "code " + loose})
	e.create("s", []string{"id int", "code text"}, row{1, "toys"}, row{2, "x"})
	input := modelOf(e, byKey("id"))
	const query = "SELECT code, MIN(id) AS id FROM {t} GROUP BY code"
	followers := []follower{
		newFollower(e, "keyed", query, byKey("code"), on(e, "t", "code")),
		newFollower(e, "grouped", query, strategy.DeleteInsert{Group: []string{"code"}}, on(e, "t", "code")),
		newFollower(e, "constrained", query, strategy.Merge{Key: []string{"code"}, DeleteMissing: true}, on(e, "t", "code")),
	}
	e.exec("CREATE TABLE {constrained} (code " + loose + " UNIQUE, id BIGINT UNIQUE)")
	for _, change := range []string{"code = code", "code = 'Toys'", "code = 'TOYS', id = 3"} {
		e.exec("UPDATE {s} SET " + change + " WHERE id = 1")
		e.load(input)
		for _, f := range followers {
			follows(e, f, "", "")
		}
	}
}

func followerThatRoundsRecomputesEverything(e *env) {
	if e.q.NativeNumbersOnly() {
		e.Skip("no column rounds")
	}
	e.create("s", []string{"id int", "price DECIMAL(5,2)"}, row{1, 1.25}, row{2, 2})
	e.create("rounded", []string{"id int", "price DECIMAL(5,0)"})
	input, rounded := modelOf(e, byKey("id")), newFollower(e, "rounded", "SELECT id, price FROM {t}", byKey("id"), on(e, "t", "price"))
	e.load(input)
	e.load(rounded.Model)
	e.exec("DELETE FROM {s} WHERE id = 1")
	e.load(input)
	rounded.query = e.sql("SELECT 2, 2")
	follows(e, rounded, everything, "rounds")
}

// changesUnnamedRows checks a follower of a table t of (id, code, boss), whose second batch
// changes a row that it does not have.
func changesUnnamedRows(e *env, reason string, batch row) {
	e.create("s", []string{"id int", "code int", "boss int"}, row{1, 10, nil}, row{2, 20, 10})
	input, copied := mergeByID(e), newFollower(e, "copied", "SELECT id, code, boss FROM {t}", byKey("id"), on(e, "t", "id"))
	input.AllowDropped = true
	e.load(input)
	e.load(copied.Model)
	e.replace("s", batch)
	e.load(input)
	follows(e, copied, everything, reason)
}

func followerSeesAnUpdateCascade(e *env) {
	needsConstraints(e)
	if e.q.Traits.DDL != dialect.DDLRollsBack || !e.accepts(e.sql("CREATE TABLE {t} (id BIGINT PRIMARY KEY, code BIGINT UNIQUE, boss BIGINT REFERENCES ")+
		referenceToT(e)+" (code) ON UPDATE CASCADE)") {
		e.Skip("no update cascades within a table")
	}
	changesUnnamedRows(e, "cascaded", row{1, 11, nil})
}

func followerSeesSQLitesSideEffects(e *env) {
	if !e.q.UntypedColumns() {
		e.Skip("the engine is not SQLite")
	}
	e.sub("Trigger", func(e *env) {
		e.exec("CREATE TABLE {t} (id INTEGER, code INTEGER, boss INTEGER)")
		e.exec("CREATE TRIGGER {cascade} AFTER UPDATE OF code ON t BEGIN UPDATE t SET boss = NEW.code WHERE boss = OLD.code; END")
		changesUnnamedRows(e, "trigger", row{1, 11, nil})
	})
	e.sub("Replace", func(e *env) {
		e.exec("CREATE TABLE {t} (id INTEGER, code INTEGER UNIQUE ON CONFLICT REPLACE, boss INTEGER)")
		changesUnnamedRows(e, "conflict clause", row{3, 10, nil})
	})
}

func followedColumnMayChangeItsCase(e *env) {
	if e.q.Traits.Fold != dialect.FoldIgnore || e.slow() {
		e.Skip("the name would be another column's")
	}
	input, sums := smallGraph(e)
	e.exec(`ALTER TABLE {t} RENAME COLUMN "grp" TO "GRP"`)
	follows(e, sums, everything, "")
	e.exec("UPDATE {s} SET n = 0 WHERE id = 1")
	e.load(input)
	follows(e, sums, inSlices, "")
}
