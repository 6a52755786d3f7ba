package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
)

func constraintTests() []test {
	return []test{
		{"RowsThatStayKeepTheirChildren", rowsThatStayKeepTheirChildren},
		{"ReplacingRowsWithNoKeyNeverTakesChildren", replacingRowsWithNoKeyNeverTakesChildren},
		{"TableThatRefersToItselfLoadsInAnyOrder", tableThatRefersToItselfLoadsInAnyOrder},
		{"ReplacingRowsNeverTakesTheTablesOwnChildren", replacingRowsNeverTakesTheTablesOwnChildren},
		{"RepairRespectsConstraints", repairRespectsConstraints},
		{"RefreshLeavesTheRowsThatStay", refreshLeavesTheRowsThatStay},
		{"UniqueValuesChangeHands", uniqueValuesChangeHands},
		{"LongChainsOfValuesAndReferencesLoad", longChainsOfValuesAndReferencesLoad},
		{"RandomBatchesRespectConstraints", randomBatchesRespectConstraints},
	}
}

// needsConstraints skips a test unless the dialect reads constraints.
func needsConstraints(e *env) {
	if e.q.Constraints(e.table("t"), false) == "" || e.q.Traits.Commit != dialect.InTransaction {
		e.Skip("the dialect orders no writes by constraints")
	}
	e.db.SetMaxOpenConns(1)
	e.accepts("PRAGMA foreign_keys = ON") // SQLite enforces them only on a connection that asks
}

// referenceToT returns the name of the table t in a REFERENCES clause.
func referenceToT(e *env) string {
	if e.q.UntypedColumns() { // SQLite takes no schema there
		return e.q.Quote("t")
	}
	return e.q.Table(e.table("t"))
}

// createReferring makes a table whose REFERENCES clause names the table t, or skips the
// test if the engine has no such foreign key.
func createReferring(e *env, table, columns, column, action string) {
	statement := e.sql("CREATE TABLE {"+table+"} ("+columns+", FOREIGN KEY ("+column+") REFERENCES ") + referenceToT(e) + " (id) " + action + ")"
	if !e.accepts(statement) {
		e.Skipf("the engine refuses: %s", statement)
	}
}

// parentWithChildren loads the keys 1 and 2 into t, and gives each a child.
func parentWithChildren(e *env, action string) incremental.Model {
	needsConstraints(e)
	e.exec("CREATE TABLE {t} (id BIGINT PRIMARY KEY, n BIGINT, note VARCHAR(10))")
	createReferring(e, "child", "id BIGINT, parent BIGINT", "parent", action)
	e.create("s", []string{"id int", "n int"}, row{1, 1}, row{2, 2})
	m := mergeByID(e)
	e.load(m)
	e.exec("UPDATE {t} SET note = 'theirs'")
	e.insert("child", row{10, 1}, row{20, 2})
	return m
}

func rowsThatStayKeepTheirChildren(e *env) {
	id := []string{"id"}
	for _, action := range []string{"ON DELETE CASCADE", "ON DELETE SET NULL", "ON DELETE NO ACTION"} {
		e.sub(action, func(e *env) {
			m := parentWithChildren(e, action)
			for n, s := range []strategy.Strategy{strategy.Merge{Key: id}, strategy.Append{Key: id}, strategy.DeleteInsert{Key: id}} {
				e.replace("s", row{1, 10 + n}, row{2, 2}, row{3 + n, 0})
				m.Strategy = s
				e.load(m, incremental.FullRefresh())
				e.want("t", "", fmt.Sprint("1 ", 10+n, " theirs"), "2 2 theirs", fmt.Sprint(3+n, " 0 NULL"))
			}
			e.replace("s", row{1, 99})
			e.loads(m, counts{Updated: 1})
			e.want("t", "", "1 99 theirs", "2 2 theirs", "5 0 NULL")
			e.want("child", "", "10 1", "20 2")

			// A row that goes for good does to its children what their table asks.
			switch action {
			case "ON DELETE CASCADE":
				e.load(m, incremental.FullRefresh())
				e.want("child", "", "10 1")
			case "ON DELETE SET NULL":
				e.load(m, incremental.FullRefresh())
				e.want("child", "", "10 1", "20 NULL")
			default:
				e.fails(m, nil, "", incremental.FullRefresh())
			}
		})
	}
}

func replacingRowsWithNoKeyNeverTakesChildren(e *env) {
	for _, action := range []string{"ON DELETE CASCADE", "ON DELETE SET NULL"} {
		e.sub(action, func(e *env) {
			m := parentWithChildren(e, action)
			n := []string{"n"}
			for _, m.Strategy = range []strategy.Strategy{
				strategy.TruncateInsert{}, strategy.CreateReplace{}, strategy.DeleteInsert{Group: n}, strategy.InsertOverwrite{Partition: n},
			} {
				e.fails(m, nil, "child")
				e.want("child", "", "10 1", "20 2")
			}
			m.Strategy = strategy.Append{}
			e.fails(m, incremental.ErrProtected, "child", incremental.FullRefresh())

			e.exec("UPDATE {s} SET n = 3 WHERE id = 2")
			m.Strategy = strategy.TruncateInsert{}
			repairFails(e, m, incremental.ErrProtected)
			e.want("child", "", "10 1", "20 2")

			// Rows that nothing refers to may be replaced.
			e.exec("DELETE FROM {child} WHERE id = 20")
			e.replace("s", row{2, 2})
			m.Strategy = strategy.DeleteInsert{Group: n}
			e.loads(m, counts{Inserted: 1, Removed: 1})
			e.want("child", "", "10 1")
		})
	}
}

// createTree makes the target t (id, parent, desk), in which desk is unique.
func createTree(e *env, parent, action string) incremental.Model {
	needsConstraints(e)
	createReferring(e, "t", "id BIGINT PRIMARY KEY, parent BIGINT "+parent+", desk BIGINT NOT NULL UNIQUE", "parent", action)
	e.create("s", []string{"id int", "parent int", "desk int"})
	return tableModel(e, strategy.Merge{Key: []string{"id"}, DeleteMissing: true})
}

// becomes loads some rows as the whole source, after which the target must have just those.
func becomes(e *env, m incremental.Model, rows []row, options ...incremental.Option) {
	e.Helper()
	e.replace("s", rows...)
	e.load(m, options...)
	equal(e, "the rows", e.rows("t"), e.rows("s"))
}

func tableThatRefersToItselfLoadsInAnyOrder(e *env) {
	for _, null := range []string{"NULL", "NOT NULL"} {
		e.sub(null, func(e *env) {
			m := createTree(e, null, "ON DELETE CASCADE")
			root := func(id int) row {
				if null == "NULL" {
					return row{id, nil, id}
				}
				return row{id, id, id}
			}
			becomes(e, m, []row{root(1), root(2), {3, 1, 3}})
			e.replace("s", root(2), row{3, 2, 3})
			e.loads(m, counts{Updated: 1, Unchanged: 1, Removed: 1})
			equal(e, "the rows after a parent is deleted", e.rows("t"), e.rows("s"))

			// Children come before their parents, and two rows refer to each other.
			becomes(e, m, []row{root(2), {3, 6, 3}, {4, 5, 4}, {5, 6, 5}, {6, 7, 6}, {7, 6, 7}})
			// The new parent needs the desk of the old one, which cannot go while it has a child.
			becomes(e, m, []row{root(2), {3, 8, 3}, {8, 2, 6}})
			becomes(e, m, []row{{1, 9, 2}, {3, 1, 3}, {9, 3, 6}}, incremental.FullRefresh())
		})
	}
}

func replacingRowsNeverTakesTheTablesOwnChildren(e *env) {
	for _, action := range []string{"ON DELETE CASCADE", "ON DELETE SET NULL"} {
		e.sub(action, func(e *env) {
			m := createTree(e, "NULL", action)
			becomes(e, m, []row{{1, nil, 1}, {2, 1, 2}, {3, 2, 3}})
			m.Strategy = strategy.DeleteInsert{Group: []string{"desk"}}
			e.replace("s", row{2, nil, 2})
			e.fails(m, incremental.ErrProtected, "refer to them")

			// The children may be replaced with their parent.
			e.replace("s", row{2, nil, 2}, row{3, 1, 3})
			e.loads(m, counts{Inserted: 2, Removed: 2})
			e.want("t", "", "1 NULL 1", "2 NULL 2", "3 1 3")
		})
	}
}

func repairRespectsConstraints(e *env) {
	m := createTree(e, "NULL", "ON DELETE CASCADE")
	becomes(e, m, []row{{1, nil, 1}, {2, nil, 2}, {3, 1, 3}, {4, 3, 4}})
	e.replace("s", row{2, nil, 3}, row{3, 5, 1}, row{4, 3, 4}, row{5, 2, 2})
	_, err := e.runner.Reconcile(e.Context(), m, incremental.Repair())
	e.check(err)
	equal(e, "the rows", e.rows("t"), e.rows("s"))
}

func refreshLeavesTheRowsThatStay(e *env) {
	needsConstraints(e)
	e.exec("CREATE TABLE {t} (id BIGINT PRIMARY KEY, n BIGINT, note VARCHAR(10))")
	e.create("s", []string{"id int", "n int"}, row{1, 1}, row{2, 2}, row{3, 3})
	m := mergeByID(e)
	e.load(m)
	e.exec("UPDATE {t} SET note = 'theirs'")
	e.replace("s", row{1, 1}, row{2, 20}, row{4, 4})
	e.loads(m, counts{Inserted: 3, Removed: 3}, incremental.FullRefresh())
	e.want("t", "", "1 1 theirs", "2 20 theirs", "4 4 NULL")
}

func uniqueValuesChangeHands(e *env) {
	needsConstraints(e)
	e.exec("CREATE TABLE {t} (id BIGINT PRIMARY KEY, desk VARCHAR(10) NOT NULL, CONSTRAINT one_each UNIQUE (desk))")
	e.create("s", []string{"id int", "desk VARCHAR(10)"})
	m := tableModel(e, strategy.Merge{Key: []string{"id"}, DeleteMissing: true})
	start := []row{{1, "a"}, {2, "b"}}
	for _, rows := range [][]row{{{2, "b"}, {3, "a"}}, {{1, "c"}, {2, "a"}}, {{1, "b"}, {2, "c"}}} {
		becomes(e, m, start)
		becomes(e, m, rows)
	}
	becomes(e, m, start)
	e.replace("s", row{1, "b"}, row{2, "a"})
	if _, err := e.runner.Run(e.Context(), m); err == nil { // the engine checks after the statement
		e.want("t", "", "1 b", "2 a")
		return
	}
	e.fails(m, incremental.ErrData, "rows swap their values of the unique constraint")
}

func longChainsOfValuesAndReferencesLoad(e *env) {
	m := createTree(e, "NULL", "ON DELETE CASCADE")
	const n = 120
	chain := func(shift int) (rows []row) {
		for id := 1; id < n; id++ {
			rows = append(rows, row{id, id + 1, id + shift})
		}
		return append(rows, row{n, nil, n + shift})
	}
	becomes(e, m, chain(0))
	becomes(e, m, chain(1))
	becomes(e, m, chain(0))
	becomes(e, m, []row{{n + 1, nil, 1}})
}

// node is the payload of a row of a tree. A parent of 0 is NULL.
type node struct{ parent, desk int }

// drawTree changes a tree at random, into another that meets its constraints.
func drawTree(random *rand.Rand, old map[int]node) map[int]node {
	const keys = 8
	next, free := map[int]node{}, random.Perm(keys+1)
	var ids, moving []int
	for id := 1; id <= keys; id++ {
		if random.IntN(4) == 0 {
			continue
		}
		ids = append(ids, id)
		if was, ok := old[id]; ok && random.IntN(2) == 0 {
			next[id], free = was, slices.DeleteFunc(free, func(desk int) bool { return desk == was.desk })
		} else {
			moving = append(moving, id)
		}
	}
	for i, id := range moving {
		next[id] = node{old[id].parent, free[i]}
	}
	for _, id := range ids {
		if n := next[id]; !slices.Contains(ids, n.parent) || random.IntN(3) == 0 {
			next[id] = node{append([]int{0}, ids...)[random.IntN(len(ids)+1)], n.desk}
		}
	}
	return next
}

// swapsDesks reports whether some rows that stay pass their desks round in a circle.
func swapsDesks(old, next map[int]node) bool {
	holder := map[int]int{}
	for id, n := range old {
		holder[n.desk] = id
	}
	for start := range next {
		for id, steps := start, 0; steps < len(next); steps++ {
			n, stays := next[id]
			if from := holder[n.desk]; !stays || from == 0 || from == id {
				break
			} else if id = from; id == start {
				return true
			}
		}
	}
	return false
}

func randomBatchesRespectConstraints(e *env) {
	eachSeed(e, func(e *env, random *rand.Rand, loads int) {
		needsConstraints(e)
		createReferring(e, "t", "id BIGINT PRIMARY KEY, parent BIGINT, desk BIGINT NOT NULL UNIQUE, rev BIGINT", "parent", "ON DELETE CASCADE")
		createReferring(e, "child", "parent BIGINT", "parent", "ON DELETE CASCADE")
		e.create("s", []string{"id int", "parent int", "desk int", "rev int", "op text"})
		m := tableModel(e, strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("rev"), Tombstone: revision.Tombstone{Column: "op", Value: "D"}})
		m.Omit, m.AllowEmpty = []string{"op"}, true

		resolver, tree := revision.NewResolver[int, int, node](), map[int]node{}
		values := func(c revision.Change[int, int, node]) row {
			r := row{c.Key, c.Value.parent, c.Value.desk, c.Revision}
			if c.Value.parent == 0 {
				r[1] = nil
			}
			return r
		}
		for rev := range 8 * loads {
			next, refresh := drawTree(random, tree), random.IntN(4) == 0
			var batch []revision.Change[int, int, node]
			var rows []row
			for _, id := range random.Perm(9) {
				was, had := tree[id]
				now, has := next[id]
				if had != has || has && (was != now || refresh) {
					c := revision.Change[int, int, node]{Key: id, Revision: rev, Value: now, Deleted: !has}
					batch = append(batch, c)
					if has || !refresh { // a refresh learns of a delete by the row's absence
						rows = append(rows, append(values(c), map[bool]any{false: "D"}[has]))
					}
				}
			}
			e.replace("s", rows...)
			var options []incremental.Option
			if refresh {
				options = append(options, incremental.FullRefresh())
			}
			if swapsDesks(tree, next) {
				e.fails(m, incremental.ErrData, "rows swap their values", options...)
				continue
			}
			e.load(m, options...)
			resolver.Apply(batch)

			var want, survivors []string
			var added []row
			for c := range resolver.Rows() {
				want = append(want, values(c).line())
				if _, had := tree[c.Key]; had {
					survivors = append(survivors, fmt.Sprint(c.Key))
				} else {
					added = append(added, row{c.Key})
				}
			}
			e.want("t", "", want...)
			e.want("child", "", survivors...)
			e.insert("child", added...)
			tree = next
		}
	})
}
